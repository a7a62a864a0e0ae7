"""The loss of each row: what metrics, the promotion gate and importances all compare."""

from typing import Final

import numpy as np

from propense.schemas.arrays import Floats, Mask, Scores, Targets
from propense.schemas.signature import Outputs

_LEAST_PROBABILITY: Final = float(np.finfo(np.float64).eps)


def surprise(probabilities: Floats) -> Floats:
    """Minus the log, kept finite for a probability of 0."""
    return -np.log(np.clip(probabilities, _LEAST_PROBABILITY, 1))


def flag_losses(scores: Floats, flags: Mask) -> Floats:
    return surprise(np.where(flags, scores, 1 - scores))


def row_losses(outputs: Outputs, scores: Scores, targets: Targets, average: Floats) -> Floats:
    """Log loss, or squared error for numbers.

    Several numeric targets are put on one scale, on which answering `average` has a mean loss of 1 for
    each, so that the one with the largest units does not decide alone.
    """
    if outputs.are_classes:
        return surprise(scores[np.arange(len(targets)), targets])
    total = np.zeros(len(targets))
    for score, target, usual in zip(scores.T, targets.T, average, strict=True):
        if outputs.task == "multilabel":
            total += flag_losses(score, target)
        elif len(average) == 1:
            total += (score - target) ** 2
        elif not np.allclose(target, usual, rtol=1e-12, atol=1e-100):
            total += (score - target) ** 2 / np.mean((usual - target) ** 2)
    return total / len(average)


def total_loss(outputs: Outputs, losses: Floats) -> float:
    """The mean of the rows' losses, or its root for numbers."""
    return float(np.sqrt(losses.mean()) if outputs.task == "regression" else losses.mean())
