"""Programs: lists of numpy calls whose operands and output buffers are bound in advance.

On a small network a step's time goes to calling numpy, not to arithmetic. So each part of the engine
builds its calls once, and a training step only runs the list, allocating nothing.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float32]
Call: TypeAlias = Callable[[], object]
Program: TypeAlias = list[Call]


def run(program: Program) -> None:
    for call in program:
        call()


def scalar(value: float) -> Array:
    """numpy converts a Python number on every call, and takes a 0-d array as it is."""
    return np.array(value, np.float32)


def buffer(*shape: int) -> Array:
    return np.zeros(shape, np.float32)


def product(left: Array, right: Array, out: Array) -> Call:
    """The `dot` method has a third of `matmul`'s overhead, but copies operands that are not contiguous."""
    if left.flags.forc and right.flags.forc:
        return partial(left.dot, right, out)
    return partial(np.matmul, left, right, out)


ZERO = scalar(0)
ONE = scalar(1)
