"""What the output units learn: classes as 0/1 or -1/+1, and numbers on a common scale."""

from typing import Literal

import numpy as np

from propense.learning.engine.losses import Loss, choose_loss
from propense.learning.engine.program import Array
from propense.learning.model import output_units
from propense.schemas.arrays import Floats, Targets
from propense.schemas.engine import NetworkSettings, TrainingSettings
from propense.schemas.model import Link, OutputSpec
from propense.schemas.signature import Outputs, Task

_KINDS: dict[Task, Literal["numbers", "classes", "flags"]] = {
    "regression": "numbers",
    "binary": "flags",
    "multiclass": "classes",
    "multilabel": "flags",
}


def unit_targets(outputs: Outputs, targets: Targets) -> Targets:
    """[rows, units]"""
    return outputs.as_matrix(targets)[:, -output_units(outputs) :]


def standardised(outputs: Outputs, targets: Targets) -> Array:
    """[rows, units], centred and of total variance 1."""
    answers = unit_targets(outputs, targets).astype(np.float64)
    answers -= answers.mean(axis=0)
    if outputs.task == "regression":
        answers /= _or_one(answers.std(axis=0))
    return (answers / _or_one(np.sqrt(answers.var(axis=0).sum()))).astype(np.float32)


def _or_one(spread: Floats) -> Floats:
    return np.where(spread > 1e-100, spread, 1)


class TargetCoding:
    def __init__(
        self, outputs: Outputs, train: Targets, network: NetworkSettings, training: TrainingSettings
    ) -> None:
        self._outputs, self._signed = outputs, network.output == "tanh"
        self.loss: Loss = choose_loss(network, training, _KINDS[outputs.task])
        link: Link = "linear"
        if self.loss.kind == "softmax":
            link = "softmax"
        elif self.loss.kind == "sigmoid" or network.output != "linear":
            link = "logistic"
        # tanh(x) from -1 to 1 is the logistic function of 2x from 0 to 1.
        self.spec = OutputSpec(link=link, gain=2 if self._signed else 1, shift=[0] * output_units(outputs))
        if outputs.task == "regression":
            linear = link == "linear"
            center = train.mean(axis=0) if linear else train.min(axis=0)
            spread = _or_one(train.std(axis=0) if linear else np.ptp(train, axis=0))
            self.spec = self.spec.model_copy(update={"center": center.tolist(), "spread": spread.tolist()})

    def code(self, targets: Targets) -> Targets:
        coded = unit_targets(self._outputs, targets)
        if self._outputs.task == "regression":
            coded = (coded - self.spec.center) / self.spec.spread
        return 2.0 * coded - 1 if self._signed else coded

    def prior(self, targets: Targets) -> Floats:
        """The raw outputs that answer the average of these targets."""
        total: Floats = self.code(targets).sum(axis=0, dtype=np.float64)
        if self.spec.link == "linear":
            return total / len(targets)
        if self._signed:
            total = (total + len(targets)) / 2
        odds = (total + 0.5) / (1 + len(targets) - (0 if self.spec.link == "softmax" else total + 0.5))
        return np.log(odds) / self.spec.gain
