"""Update rules: how one batch's gradient changes the weights.

A rule is a program over fixed buffers. What varies from step to step is in its few `coefficients`,
which it plans for a window of steps at a time. The first is always the factor on the gradient.
"""

import math
from functools import partial
from typing import Final, Protocol

import numpy as np

from propense.learning.engine.network import Network
from propense.learning.engine.program import Array, Call, Program, buffer, product, scalar
from propense.schemas.arrays import Floats, Indices
from propense.schemas.engine import TrainingSettings

MAX_WINDOW: Final = 128
_EPSILON: Final = 1e-8
# Four vectors of this length stay in the cache through all of an update's passes.
_SLICE: Final = 49_152
# The quintic of Keller Jordan's Muon, which pushes every singular value towards 1.
_NEWTON_SCHULZ: Final = (3.4445, -4.7750, 2.0315)
_NEWTON_SCHULZ_STEPS: Final = 3


class UpdateRule(Protocol):
    coefficients: Array
    program: Program

    def plan(self, steps: Indices, schedule: Floats) -> list[Floats]:
        """Each coefficient for the next `steps`, counted from 1. `schedule` is their share of the rate."""


def _flush_tiny(values: Array) -> None:
    """An idle weight's momentum decays into the denormal numbers, which are slow. Rounding zeroes it."""
    values += 1e-15
    values -= 1e-15


class Backprop:
    """The generalised delta rule: change = momentum * last change - rate * gradient."""

    def __init__(self, weights: Array, gradient: Array, settings: TrainingSettings) -> None:
        self.coefficients = buffer(1)
        self._rate = settings.learning_rate
        self._change = change = buffer(len(weights))
        self.program: Program = [partial(np.add, weights, gradient, weights)]
        if settings.momentum:
            self.program = [
                partial(np.multiply, change, scalar(settings.momentum), change),
                partial(np.add, change, gradient, change),
                partial(np.add, weights, change, weights),
            ]

    def plan(self, steps: Indices, schedule: Floats) -> list[Floats]:
        _flush_tiny(self._change)
        return [-self._rate * schedule]


class Adam:
    """Adam in eight passes over the weights, where the textbook form takes thirteen.

    The moments are plain sums, and their constant factors go into the step size. Within a window the
    gradient is scaled up by 1 / sqrt(beta2) a step, which stands in for decaying the second moment;
    between windows both moments are scaled back. Epsilon is a floor under the second moment.
    """

    def __init__(
        self, weights: Array, gradient: Array, settings: TrainingSettings, coefficients: Array | None = None
    ) -> None:
        self.coefficients = buffer(2) if coefficients is None else coefficients
        self.growth = 1.0
        """How far the last planned window scales the gradient up."""
        self._growths = settings.beta2 ** (np.arange(1, MAX_WINDOW + 1) / -2)
        self._settings = settings
        self._first, self._second = buffer(len(weights)), buffer(len(weights))
        carry, step_size = scalar(settings.momentum / math.sqrt(settings.beta2)), self.coefficients[1, ...]
        self.program: Program = []
        for start in range(0, len(weights), _SLICE):
            part = slice(start, start + _SLICE)
            first, second, work = self._first[part], self._second[part], gradient[part]
            self.program += [
                partial(np.multiply, first, carry, first),
                partial(np.add, first, work, first),
                partial(np.square, work, work),
                partial(np.add, second, work, second),
                partial(np.sqrt, second, work),
                partial(np.divide, first, work, work),
                partial(np.multiply, work, step_size, work),
                partial(np.subtract, weights[part], work, weights[part]),
            ]

    def plan(self, steps: Indices, schedule: Floats) -> list[Floats]:
        beta1, beta2 = self._settings.momentum, self._settings.beta2
        self._first /= self.growth
        _flush_tiny(self._first)
        self._second /= self.growth**2
        np.maximum(self._second, _EPSILON**2 / (1 - beta2), out=self._second)
        growth = self._growths[: len(steps)]
        self.growth = float(growth[-1])
        unbiased = (1 - beta1) / (1 - beta1**steps) * np.sqrt((1 - beta2**steps) / (1 - beta2))
        return [growth, self._settings.learning_rate * schedule * unbiased]


class Muon:
    """Hidden layers step along their orthogonalised Nesterov momentum. Adam trains the rest."""

    def __init__(self, network: Network, weights: Array, gradient: Array, settings: TrainingSettings) -> None:
        self.coefficients = buffer(3)
        self._rate = settings.learning_rate
        layers = network.layers(weights)[:-1]
        end = sum(layer.size for layer in layers)
        for_adam = settings.model_copy(update={"learning_rate": settings.adam_learning_rate})
        self._adam = Adam(weights[end:], gradient[end:], for_adam, self.coefficients)
        self._momentum = momentum = buffer(end)
        # The gradient arrives with Adam's growing scale, which orthogonalising removes.
        carry, work, ahead = (
            scalar(settings.momentum / math.sqrt(settings.beta2)),
            gradient[:end],
            buffer(end),
        )
        self.program: Program = [
            *self._adam.program,
            partial(np.multiply, momentum, carry, momentum),
            partial(np.add, momentum, work, momentum),
            partial(np.multiply, momentum, scalar(settings.momentum), ahead),
            partial(np.add, work, ahead, work),
        ]
        for layer, direction in zip(layers, network.layers(gradient), strict=False):
            self.program += _orthogonal_step(layer, direction, self.coefficients[2, ...])

    def plan(self, steps: Indices, schedule: Floats) -> list[Floats]:
        self._momentum /= self._adam.growth
        _flush_tiny(self._momentum)
        return [*self._adam.plan(steps, schedule), self._rate * schedule]


def _orthogonal_step(layer: Array, direction: Array, rate: Array) -> Program:
    units, reads = layer.shape
    side = min(units, reads)
    gram, factor, spare = buffer(side, side), buffer(side, side), buffer(units, reads)
    linear, cubic, quintic = _NEWTON_SCHULZ
    diagonal = factor.reshape(-1)[:: side + 1]
    program: Program = [_normalise(direction)]
    for _ in range(_NEWTON_SCHULZ_STEPS):
        wide = direction if units <= reads else direction.T
        program += [
            product(wide, wide.T, gram),
            product(gram, gram.T, factor),
            partial(np.multiply, factor, scalar(quintic), factor),
            partial(np.multiply, gram, scalar(cubic), gram),
            partial(np.add, factor, gram, factor),
            partial(np.add, diagonal, scalar(linear), diagonal),
            product(factor, direction, spare) if units <= reads else product(direction, factor, spare),
        ]
        direction, spare = spare, direction
    if units > reads:
        # A tall matrix has too few singular values to give each unit a step of length one.
        program.append(partial(np.multiply, direction, scalar(math.sqrt(units / reads)), direction))
    return [
        *program,
        partial(np.multiply, direction, rate, direction),
        partial(np.subtract, layer, direction, layer),
    ]


def _normalise(matrix: Array) -> Call:
    flat = matrix.reshape(-1)
    return lambda: np.multiply(flat, 1 / (math.sqrt(flat.dot(flat)) + _EPSILON), flat)


def update_rule(network: Network, weights: Array, gradient: Array, settings: TrainingSettings) -> UpdateRule:
    if settings.optimizer == "muon":
        return Muon(network, weights, gradient, settings)
    if settings.optimizer == "adam":
        return Adam(weights, gradient, settings)
    # The perceptron rule is the delta rule on threshold units, which the loss provides.
    return Backprop(weights, gradient, settings)
