"""The units' functions, each beside its derivative."""

from collections.abc import Callable
from functools import partial
from typing import Final, NamedTuple

import numpy as np

from propense.learning.engine.program import ONE, ZERO, Array, Program

# Below this many values one slow call beats two fast ones.
_FEW_VALUES: Final = 4096


class UnitFunction(NamedTuple):
    """Both parts take the same two buffers, `values` and `spare`."""

    forward: Callable[[Array, Array], Program]
    """Replaces `values` by the function of them."""
    slope: Callable[[Array, Array], Program]
    """Run after `forward`, leaves the derivative in `spare`."""


def _one_plus_exp_of_minus(values: Array, out: Array) -> Program:
    """May overflow to infinity, which the division that follows turns into the right limit."""
    return [partial(np.negative, values, out), partial(np.exp, out, out), partial(np.add, out, ONE, out)]


def _logistic(values: Array, spare: Array) -> Program:
    return [*_one_plus_exp_of_minus(values, values), partial(np.divide, ONE, values, values)]


def _logistic_slope(values: Array, spare: Array) -> Program:
    return [partial(np.subtract, ONE, values, spare), partial(np.multiply, spare, values, spare)]


def _tanh(values: Array, spare: Array) -> Program:
    return [partial(np.tanh, values, values)]


def _tanh_slope(values: Array, spare: Array) -> Program:
    return [partial(np.square, values, spare), partial(np.subtract, ONE, spare, spare)]


def _relu(values: Array, spare: Array) -> Program:
    # numpy vectorises the maximum of two arrays, but not of an array and a scalar.
    return [partial(np.maximum, values, np.zeros(values.shape, np.float32), out=values)]


def _relu_slope(values: Array, spare: Array) -> Program:
    if values.size < _FEW_VALUES:
        return [partial(np.sign, values, spare)]
    active = np.empty(values.shape, np.bool_)
    return [partial(np.greater, values, ZERO, active), partial(np.copyto, spare, active.view(np.uint8))]


def _silu(values: Array, spare: Array) -> Program:
    return [*_one_plus_exp_of_minus(values, spare), partial(np.divide, values, spare, values)]


def _silu_slope(values: Array, spare: Array) -> Program:
    """silu + (1 - silu) * logistic, where `spare` still holds the logistic's denominator."""
    rest = np.empty_like(values)
    return [
        partial(np.subtract, ONE, values, rest),
        partial(np.divide, rest, spare, spare),
        partial(np.add, spare, values, spare),
    ]


UNIT_FUNCTIONS: Final = {
    "logistic": UnitFunction(_logistic, _logistic_slope),
    "tanh": UnitFunction(_tanh, _tanh_slope),
    "relu": UnitFunction(_relu, _relu_slope),
    "silu": UnitFunction(_silu, _silu_slope),
}
