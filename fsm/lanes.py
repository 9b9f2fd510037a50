"""Vectors of 32 lanes for numba kernels.

LLVM's auto-vectoriser does not keep a recurrence in registers, so kernels name their vectors themselves. The
code emitted here is portable LLVM IR, which each processor lowers to what it has: AVX-512, AVX2 or NEON.
These functions can be called from kernels only. Arrays must be C-contiguous, and indices are not checked.
"""

from collections.abc import Callable
from typing import Any, cast

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import models, register_model

LANES = 32

_INDEX = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        self.ir = ir.VectorType(ir.IntType(element.bitwidth), LANES)
        super().__init__(f"Vector({element})")


register_model(Vector)(lambda manager, vector: models.PrimitiveModel(manager, vector, vector.ir))


def _intrinsic(define: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], numba.extending.intrinsic(define))


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), Vector(array_type.dtype).ir.as_pointer())


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The 32 elements from a flat index on."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=1)

    return Vector(array.dtype)(array, types.intp), emit


@_intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=1)

    return types.void(array, types.intp, Vector(array.dtype)), emit


@_intrinsic
def splat(_: Any, like: Any, value: Any) -> Any:
    """The value in every lane, as the element type of the array `like`."""
    result = Vector(like.dtype)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        first = builder.insert_element(result.ir(ir.Undefined), values[1], _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))

    return result(like, like.dtype), emit


@_intrinsic
def look_up(_: Any, table: Any, codes: Any, like: Any) -> Any:
    """`table[codes[lane]]` for bytes, widened to the element type of the array `like`."""
    result = Vector(like.dtype)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        found = table.ir(ir.Undefined)
        for lane in map(_INDEX, range(LANES)):  # LLVM recognises this as one byte shuffle
            entry = builder.extract_element(values[0], builder.extract_element(values[1], lane))
            found = builder.insert_element(found, entry, lane)
        return builder.sext(found, result.ir)

    return result(table, codes, like), emit


@_intrinsic
def add(_: Any, left: Any, right: Any) -> Any:
    return left(left, left), lambda context, builder, _, values: builder.add(*values)


@_intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        name = f"llvm.smax.v{LANES}i{left.element.bitwidth}"
        function = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(left.ir, [left.ir] * 2), name
        )
        return builder.call(function, values)

    return left(left, left), emit


@_intrinsic
def where_greater(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.select(builder.icmp_signed(">", *values[:2]), *values[2:])

    return then(left, left, then, then), emit


def _comparison(relation: str) -> Callable[..., Any]:
    @_intrinsic
    def compare(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
            return builder.bitcast(builder.icmp_signed(relation, *values), ir.IntType(LANES))

        return types.uint32(left, left), emit

    return compare


greater = _comparison(">")  # a bit per lane
equal = _comparison("==")


@_intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, _, values: builder.ctpop(values[0])
