"""When to stop, which weights to keep, and whether the run has diverged."""

import math
from dataclasses import dataclass
from typing import Final

import numpy as np

from propense.errors import DivergedError
from propense.learning.engine.program import Array
from propense.schemas.engine import StoppedBy, TrainingSettings

# In multiples of (the starting loss + 1): a run may recover from a spike, but must not end on one.
_HOPELESS: Final = 1e6
_WORSE_THAN_UNTRAINED: Final = 3.0
# These stand still whenever their trials fail, which says nothing about convergence.
_RANDOM_SEARCHES: Final = ("hill_climbing", "annealing")


@dataclass(frozen=True, slots=True)
class EpochLosses:
    """Mean losses per row, summed over the outputs."""

    epoch: int
    train_loss: float
    validation_loss: float | None


class Referee:
    """Sees the weights and losses after each measured epoch."""

    def __init__(self, settings: TrainingSettings, start: Array, start_loss: float, min_epochs: int) -> None:
        self._settings = settings
        self._start_loss = start_loss
        self._min_epochs = min_epochs
        self._last_weights = start
        self._lowest_train_loss, self._last_gain_epoch = math.inf, 0
        self._best_weights, self._best = start, EpochLosses(0, start_loss, None)

    def judge(self, weights: Array, losses: EpochLosses) -> StoppedBy | None:
        finite = np.isfinite(weights).all() and math.isfinite(
            losses.train_loss + (losses.validation_loss or 0)
        )
        if not (finite and losses.train_loss <= _HOPELESS * (self._start_loss + 1)):
            raise self._diverged(losses)
        previous, self._last_weights = self._last_weights, weights.copy()
        if self._is_best(losses):
            self._best_weights, self._best = self._last_weights, losses
        if losses.train_loss < self._lowest_train_loss - self._settings.tolerance:
            self._lowest_train_loss, self._last_gain_epoch = losses.train_loss, losses.epoch
        if not self._settings.early_stopping or losses.epoch < self._min_epochs:
            return None
        return self._reason_to_stop(losses.epoch, float(np.abs(weights - previous).max()))

    def verdict(self) -> tuple[Array, EpochLosses]:
        """The weights to keep, and their losses."""
        if (
            self._best.train_loss > _WORSE_THAN_UNTRAINED * (self._start_loss + 1)
            and not self._counts_mistakes
        ):
            raise self._diverged(self._best)
        return self._best_weights, self._best

    @property
    def _counts_mistakes(self) -> bool:
        return self._settings.optimizer == "perceptron"

    def _is_best(self, losses: EpochLosses) -> bool:
        if not self._settings.early_stopping or self._best.epoch == 0:
            return True
        if losses.validation_loss is None or self._best.validation_loss is None:
            # The perceptron never settles on classes that overlap, so its best weights are pocketed.
            return not self._counts_mistakes or losses.train_loss <= self._best.train_loss
        return (losses.validation_loss, losses.train_loss) < (
            self._best.validation_loss,
            self._best.train_loss,
        )

    def _reason_to_stop(self, epoch: int, largest_move: float) -> StoppedBy | None:
        settings = self._settings
        if largest_move <= settings.weight_tolerance and settings.optimizer not in _RANDOM_SEARCHES:
            return "converged_weights"
        if self._best.validation_loss is not None and epoch - self._best.epoch >= settings.patience:
            return "validation"
        if epoch - self._last_gain_epoch >= settings.patience:
            return "converged_error"
        return None

    def _diverged(self, losses: EpochLosses) -> DivergedError:
        settings = self._settings
        outcome = "numbers that are not finite"
        if math.isfinite(losses.train_loss) and losses.train_loss > self._start_loss:
            outcome = f"a loss of {losses.train_loss:.3g}, from {self._start_loss:.3g} at the start"
        return DivergedError(
            f"Training diverged: by epoch {losses.epoch}, {settings.optimizer} with learning_rate "
            f"{settings.learning_rate:g} had reached {outcome}. Lower that rate, or scale the inputs.",
            epoch=losses.epoch,
            learning_rate=settings.learning_rate,
        )
