"""How kernels are compiled, and the array types that they exchange."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.uint8]
Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

wide = cast(Callable[[Any], int], np.int64)  # in a kernel, `int` would keep a narrow or literal type

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile once per installation, and release the GIL: parallel work comes from threads."""
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
