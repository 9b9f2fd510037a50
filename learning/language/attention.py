"""Self-attention with rotary positions, on a CPU.

The small ESM-2 models have heads of only 16 to 32 dimensions. PyTorch's kernel is slow on those, and would
take longer than all the rest of the network. This one holds a query in each vector lane, so that the softmax
never reduces across lanes and its scores stay in the cache.
"""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from fsm.compiled import kernel

Singles = NDArray[np.float32]

# A tile of ROWS x LANES sums must fit the vector registers.
ROWS = 8
LANES = 32 if binding.get_host_cpu_features().get("avx512f") else 8


@kernel
def attend(projections: Singles, length: int, cos: Singles, sin: Singles) -> Singles:
    """From projections[token, (query, key, value), head, dimension] to result[token, head, dimension].

    Tokens from `length` on are padding, up to a multiple of LANES. Dimensions are a multiple of ROWS.
    """
    tokens, _, heads, size = projections.shape
    result = np.zeros((tokens, heads, size), np.float32)
    queries, keys = np.empty((tokens, size), np.float32), np.empty((tokens, size), np.float32)
    values = np.empty((size, tokens), np.float32)
    block, mixed = _aligned(size), _aligned(size)
    scores = _aligned(tokens)
    for head in range(heads):
        _rotate(projections, 0, head, cos, sin, np.float32(np.log2(np.e) / np.sqrt(size)), queries)
        _rotate(projections, 1, head, cos, sin, np.float32(1), keys)
        for token in range(length):
            for dimension in range(size):
                values[dimension, token] = projections[token, 2, head, dimension]
        for first in range(0, length, LANES):
            for lane in range(LANES):
                for dimension in range(size):
                    block[dimension, lane] = queries[np.uintp(first + lane), dimension]
            for row in range(0, length, ROWS):
                _multiply_tile(keys, block, scores, row, size)
            scales = _exponentiate(scores, length)
            for row in range(0, size, ROWS):
                _multiply_tile(values, scores, mixed, row, length)
            for lane in range(LANES):
                for dimension in range(size):
                    result[np.uintp(first + lane), head, dimension] = mixed[dimension, lane] * scales[lane]
    return result


@kernel
def _aligned(rows: int) -> Singles:
    """Rows of lanes that do not straddle cache lines."""
    buffer = np.empty(rows * LANES + 16, np.float32)
    skip = (16 - np.intp(buffer.ctypes.data) // 4 % 16) % 16
    return buffer[skip : skip + rows * LANES].reshape(rows, LANES)


@kernel
def _rotate(
    projections: Singles, part: int, head: int, cos: Singles, sin: Singles, scale: np.float32, result: Singles
) -> None:
    half = result.shape[1] // 2
    for token in range(len(result)):
        for low in range(half):
            high = np.uintp(low + half)
            x, y = projections[token, part, head, low] * scale, projections[token, part, head, high] * scale
            result[token, low] = x * cos[token, low] - y * sin[token, low]
            result[token, high] = y * cos[token, low] + x * sin[token, low]


@kernel
def _exponentiate(scores: Singles, length: int) -> Singles:
    """A softmax to base 2 down each lane, in place but for the last step: returns what to multiply by."""
    top, total = scores[0].copy(), np.zeros(LANES, np.float32)
    for row in range(length):
        for lane in range(len(top)):
            top[lane] = scores[row, lane] if scores[row, lane] > top[lane] else top[lane]
    for row in range(length):
        for lane in range(len(top)):
            weight = _exp2(scores[row, lane] - top[lane])
            scores[row, lane] = weight
            total[lane] += weight
    return np.reciprocal(total)


@kernel
def _exp2(x: np.float32) -> np.float32:
    """For x <= 0, within 4e-6 of its value, in arithmetic that vectorises as a call to libm does not."""
    x = x if x > np.float32(-60) else np.float32(-60)  # denormal products would be slow
    whole = np.floor(x)
    rest = x - whole
    power = np.float32(0.01353417) * rest + np.float32(0.05201146)
    power = (power * rest + np.float32(0.24144275)) * rest + np.float32(0.69300383)
    power = power * rest + np.float32(1.00000259)
    scale: np.float32 = np.int32((np.int32(whole) + 127) << 23).view(np.float32)  # 2 ** whole, from its bits
    return np.float32(power * scale)


def _define_multiply_tile(_: Any, left: Any, right: Any, result: Any, row: Any, depth: Any) -> Any:
    """`result[row : row + ROWS] = left[row : row + ROWS, :depth] @ right[:depth]`, summed in registers."""
    vector, index = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        left, right, result = (
            context.make_array(signature.args[n])(context, builder, arguments[n]) for n in range(3)
        )
        first, depth = arguments[3:]
        fused = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{LANES}f32"
        )

        def lanes_of(array: Any, row: Any) -> Any:
            return builder.gep(builder.bitcast(array.data, vector.as_pointer()), [row])

        rows = [builder.add(first, first.type(n)) for n in range(ROWS)]
        stride = builder.extract_value(left.shape, 1)
        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
        with cgutils.for_range(builder, depth) as loop:
            factors = builder.load(lanes_of(right, loop.index), align=4)
            for row, total in zip(rows, sums, strict=True):
                cell = builder.load(
                    builder.gep(left.data, [builder.add(builder.mul(row, stride), loop.index)])
                )
                cells = builder.insert_element(vector(None), cell, index(0))
                cells = builder.shuffle_vector(cells, cells, ir.VectorType(index, LANES)(None))
                builder.store(builder.call(fused, [cells, factors, builder.load(total)]), total)
        for row, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), lanes_of(result, row), align=4)

    return types.void(left, right, result, types.intp, types.intp), emit


_multiply_tile = intrinsic(_define_multiply_tile)
