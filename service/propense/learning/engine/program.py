"""Programs: lists of numpy calls whose operands and output buffers are bound in advance.

On a small network a step's time goes to calling numpy, not to arithmetic. So each part of the engine
builds its calls once, and a training step only runs the list, allocating nothing.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float32]
Call: TypeAlias = Callable[[], object]
Program: TypeAlias = list[Call]

# Numbers in a cache line.
_LINE: Final = 16
_LARGE_PRODUCT: Final = 8192


def run(program: Program) -> None:
    for call in program:
        call()


def scalar(value: float) -> Array:
    """numpy converts a Python number on every call, and takes a 0-d array as it is."""
    return np.array(value, np.float32)


def buffer(*shape: int, aligned_at: int = 0) -> Array:
    """Zeros whose element `aligned_at` starts a cache line. Vector loads that straddle two are slower."""
    size = math.prod(shape)
    memory = np.zeros(size + _LINE, np.float32)
    start = -(memory.ctypes.data // memory.itemsize + aligned_at) % _LINE
    return memory[start : start + size].reshape(shape)


def product(left: Array, right: Array, out: Array) -> Call:
    """`dot` has a third of `matmul`'s overhead, but first clears `out` and copies strided operands.

    `matmul` does not use BLAS for an outer product.
    """
    if left.shape[1] == 1 or (out.size < _LARGE_PRODUCT and left.flags.forc and right.flags.forc):
        return partial(left.dot, right, out)
    return partial(np.matmul, left, right, out)


ZERO = scalar(0)
ONE = scalar(1)
