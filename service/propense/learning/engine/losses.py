"""The losses, each beside its derivative with respect to the raw outputs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Final, Literal, NamedTuple

import numpy as np

from propense.learning.engine.activations import UNIT_FUNCTIONS
from propense.learning.engine.program import ZERO, Array, Call, Program, buffer, product, run, scalar
from propense.schemas.engine import NetworkSettings, OutputUnit, TrainingSettings

# Up to this many classes, a square matrix of ones sums them and spreads the sum faster than broadcasting.
_FEW_CLASSES: Final = 16
_SAFE_EXPONENT: Final = 40.0


class LossProgram(NamedTuple):
    forward: Program
    total: Callable[[], float]
    """The loss summed over rows and outputs. Valid between `forward` and `backward`."""
    backward: Program
    """Replaces the raw outputs by the derivative."""


@dataclass(frozen=True, slots=True)
class Loss:
    kind: Literal["softmax", "sigmoid", "squared", "huber"]
    output: OutputUnit = "linear"
    """The function between the raw outputs and a squared or Huber loss."""
    huber_delta: float = 1.0
    smoothing: float = 0.0
    threshold: bool = False
    """The perceptron's hard decisions, in place of the softmax or sigmoid. The loss counts mistakes."""

    def bind(self, raw: Array, targets: Array) -> LossProgram:
        """Both buffers are [outputs, rows]."""
        if self.kind in ("squared", "huber"):
            return _error(raw, targets, self.output, self.huber_delta if self.kind == "huber" else None)
        if self.threshold:
            return _mistakes(raw, targets, exclusive=self.kind == "softmax")
        return _softmax(raw, targets) if self.kind == "softmax" else _sigmoid(raw, targets)

    def smooth(self, targets: Array) -> Program:
        if not self.smoothing:
            return []
        classes = len(targets) if self.kind == "softmax" else 2
        return [
            partial(np.multiply, targets, scalar(1 - self.smoothing), targets),
            partial(np.add, targets, scalar(self.smoothing / classes), targets),
        ]


def choose_loss(
    network: NetworkSettings, training: TrainingSettings, targets: Literal["numbers", "classes", "flags"]
) -> Loss:
    """`classes` exclude each other and have an output each; `flags` are yes/no outputs, one or more."""
    if training.loss == "huber":
        return Loss("huber", network.output, training.huber_delta)
    if training.loss == "squared" or targets == "numbers" or network.output != "linear":
        return Loss("squared", network.output)
    return Loss(
        "softmax" if targets == "classes" else "sigmoid",
        smoothing=training.label_smoothing,
        threshold=training.optimizer == "perceptron",
    )


def _subtract_largest(raw: Array) -> Program:
    largest = buffer(raw.shape[1])
    return [partial(np.maximum.reduce, raw, 0, None, largest), partial(np.subtract, raw, largest, raw)]


def _keep_exp_in_range(raw: Array) -> Call:
    """Looking for extreme outputs costs a fifth of subtracting each row's largest, and they are rare."""
    flat, shift = raw.reshape(-1), _subtract_largest(raw)

    def keep_in_range() -> None:
        if flat.item(flat.argmax()) > _SAFE_EXPONENT or flat.item(flat.argmin()) < -_SAFE_EXPONENT:
            run(shift)

    def keep_one_row_in_range() -> None:
        largest = flat.item(flat.argmax())
        if abs(largest) > _SAFE_EXPONENT:
            np.subtract(raw, largest, raw)

    return keep_one_row_in_range if raw.shape[1] == 1 else keep_in_range


def _softmax(raw: Array, targets: Array) -> LossProgram:
    classes, rows = raw.shape
    ones = np.ones((classes if classes <= _FEW_CLASSES else 1, classes), np.float32)
    powers, sums = buffer(classes, rows), buffer(len(ones), rows)
    return LossProgram(
        [_keep_exp_in_range(raw), partial(np.exp, raw, powers), product(ones, powers, sums)],
        lambda: float((np.log(sums[0]) - (raw * targets).sum(axis=0)).sum()),
        [partial(np.divide, powers, sums, raw), partial(np.subtract, raw, targets, raw)],
    )


def _sigmoid(raw: Array, targets: Array) -> LossProgram:
    return LossProgram(
        [],
        lambda: float((np.maximum(raw, 0) - raw * targets + np.log(1 + np.exp(-np.abs(raw)))).sum()),
        [*UNIT_FUNCTIONS["logistic"].forward(raw, raw), partial(np.subtract, raw, targets, raw)],
    )


def _error(raw: Array, targets: Array, output: OutputUnit, huber_delta: float | None) -> LossProgram:
    """Half the squared error, which past `huber_delta` goes on as a straight line."""
    forward: Program = []
    backward: Program = []
    if output != "linear":
        function, slope = UNIT_FUNCTIONS[output], np.empty_like(raw)
        forward += function.forward(raw, slope) + function.slope(raw, slope)
        backward.append(partial(np.multiply, raw, slope, raw))
    if huber_delta is None:
        forward.append(partial(np.subtract, raw, targets, raw))
        return LossProgram(forward, lambda: float(np.square(raw).sum()) / 2, backward)
    error = np.empty_like(raw)
    forward += [
        partial(np.subtract, raw, targets, error),
        partial(np.minimum, error, scalar(huber_delta), out=raw),
        partial(np.maximum, raw, scalar(-huber_delta), out=raw),
    ]
    return LossProgram(forward, lambda: float((raw * (error - raw / 2)).sum()), backward)


def _mistakes(raw: Array, targets: Array, *, exclusive: bool) -> LossProgram:
    """A unit fires above zero or, where the classes exclude each other, when it is the highest."""
    fire: Program = [partial(np.greater, raw, ZERO, raw)]
    if exclusive:
        fire = [*_subtract_largest(raw), partial(np.equal, raw, ZERO, raw)]
    return LossProgram(
        [*fire, partial(np.subtract, raw, targets, raw)],
        lambda: float(np.count_nonzero(raw.any(axis=0) if exclusive else raw)),
        [],
    )
