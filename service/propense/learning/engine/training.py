"""Trains one network.

    shape, settings = resolve_settings(asked_network, asked_training, task, preset_network, preset_training)
    network = Network(inputs=20, hidden=(64,), outputs=3, activation=shape.activation)
    loss = choose_loss(shape, settings, "classes")
    examples = Examples.encoded_by(encode, rows)      # or Examples.of(features, targets)
    rng = np.random.default_rng([settings.seed, member])
    start = network.random_weights(rng, shape.initial_range, prior)     # or network.from_lists(...)
    trained = train(
        network, loss, start, examples.subset(fitting), settings,
        validation=examples.subset(fold), dropout=shape.dropout, rng=rng, report=report,
    )
    raw = Ensemble(network, np.stack([trained.weights])).forward(features)     # [members, outputs, rows]

Targets are [rows, outputs] for every loss: classes one-hot, and -1/+1 for tanh outputs. The raw outputs
are before `loss.output`, the softmax or the sigmoid. Only `network` and `ensemble` are needed to serve.
"""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Final, Protocol, TypeAlias

import numpy as np

from propense.learning.engine.curvature import ConjugateGradient, Lbfgs
from propense.learning.engine.descent import Descent, steps_per_epoch
from propense.learning.engine.examples import Examples
from propense.learning.engine.losses import Loss
from propense.learning.engine.network import Network
from propense.learning.engine.objective import Objective
from propense.learning.engine.program import Array
from propense.learning.engine.random_search import RandomSearch
from propense.learning.engine.stopping import EpochLosses, Referee
from propense.schemas.engine import WHOLE_BATCH_OPTIMIZERS, StoppedBy, TrainingSettings

_TRAIN_LOSS_ROWS: Final = 1024
_TRAINED_PER_MEASURED_ROW: Final = 32
_MIN_MEASUREMENTS: Final = 100
_MEASUREMENTS_PER_PATIENCE: Final = 5
_REPORT_SECONDS: Final = 0.2

Report: TypeAlias = Callable[[float, EpochLosses | None], None]
"""Gets the progress from 0 to 1: with losses after an epoch, and with None during a long one."""


class Method(Protocol):
    weights: Array
    """The answer so far."""
    loss: float | None
    """Its training loss, if the method knows it."""
    rows_seen: int

    def epoch(self) -> Iterator[float]:
        """Runs one epoch, now and then yielding the share of it that is done."""


@dataclass(frozen=True, slots=True)
class Trained:
    weights: Array
    best: EpochLosses
    """The epoch that the weights are from."""
    epochs: int
    stopped_by: StoppedBy
    samples: int
    seconds: float


@np.errstate(all="ignore")
def train(
    network: Network,
    loss: Loss,
    start: Array,
    examples: Examples,
    settings: TrainingSettings,
    *,
    validation: Examples | None = None,
    dropout: float = 0.0,
    rng: np.random.Generator | None = None,
    report: Report = lambda progress, losses: None,
) -> Trained:
    """`settings` come from `resolve_settings`. Raises DivergedError, and whatever `report` raises."""
    rng = rng or np.random.default_rng(settings.seed)
    min_epochs = math.ceil(settings.min_steps / steps_per_epoch(settings, len(examples)))
    epochs = max(settings.epochs, min_epochs)
    if settings.optimizer == "annealing":
        # A walk that is still hot finds nothing better for long spells, and that is no convergence.
        min_epochs = max(min_epochs, epochs * 3 // 4)
    clock = _Clock(settings.max_seconds, epochs, report)
    gauge = _Gauge(network, loss, examples, validation, rng)
    interval = min(gauge.affordable_interval, _longest_interval(settings, epochs))
    if settings.optimizer in WHOLE_BATCH_OPTIMIZERS:
        objective = Objective(network, loss, examples, penalty=settings.weight_decay)
        method = _whole_batch_method(objective, start, settings, epochs, rng)
    else:
        method = Descent(network, loss, start, examples, settings, epochs=epochs, dropout=dropout, rng=rng)
    referee = Referee(settings, start, gauge.train_loss(method), min_epochs)

    epoch, stopped_by = 0, None
    while stopped_by is None:
        in_time = all(clock.tick(epoch + share) for share in method.epoch())
        epoch += 1
        if epoch % interval and epoch < epochs and in_time:
            continue
        losses = gauge.measure(method, epoch)
        stopped_by = referee.judge(method.weights, losses)
        report(clock.progress, losses)
        if not in_time:
            stopped_by = "time"
        elif epoch == epochs:
            stopped_by = "epochs"
    return Trained(*referee.verdict(), epoch, stopped_by, method.rows_seen, clock.elapsed())


def _longest_interval(settings: TrainingSettings, epochs: int) -> int:
    """Epochs from one measurement to the next: more than one only in a run of many short ones."""
    longest = epochs // _MIN_MEASUREMENTS
    if settings.early_stopping:
        # One iteration of these can go from the best validation loss to overfitting.
        if settings.optimizer in ("lbfgs", "conjugate_gradient"):
            return 1
        longest = min(longest, settings.patience // _MEASUREMENTS_PER_PATIENCE)
    return max(1, longest)


def _whole_batch_method(
    objective: Objective, start: Array, settings: TrainingSettings, epochs: int, rng: np.random.Generator
) -> Method:
    if settings.optimizer == "lbfgs":
        return Lbfgs(objective, start, settings.learning_rate)
    if settings.optimizer == "conjugate_gradient":
        return ConjugateGradient(objective, start, settings.learning_rate)
    temperature = settings.temperature if settings.optimizer == "annealing" else 0.0
    return RandomSearch(
        objective, start, first_step=settings.learning_rate, temperature=temperature, epochs=epochs, rng=rng
    )


class _Gauge:
    """Measures the losses: training loss on a fixed sample, which keeps that work out of every step."""

    def __init__(
        self,
        network: Network,
        loss: Loss,
        examples: Examples,
        validation: Examples | None,
        rng: np.random.Generator,
    ) -> None:
        loss, sample = replace(loss, smoothing=0.0), examples
        if len(examples) > _TRAIN_LOSS_ROWS:
            sample = examples.subset(rng.choice(len(examples), _TRAIN_LOSS_ROWS, replace=False))
        self._sample = Objective(network, loss, sample.held())
        self._validation = Objective(network, loss, validation) if validation else None
        measured = len(sample) + len(validation or ())
        self.affordable_interval = math.ceil(_TRAINED_PER_MEASURED_ROW * measured / len(examples))

    def train_loss(self, method: Method) -> float:
        return self._sample.value(method.weights) if method.loss is None else method.loss

    def measure(self, method: Method, epoch: int) -> EpochLosses:
        validation_loss = self._validation.value(method.weights) if self._validation else None
        return EpochLosses(epoch, self.train_loss(method), validation_loss)


class _Clock:
    """Keeps the time budget, and reports progress during long epochs."""

    def __init__(self, budget: float | None, epochs: int, report: Report) -> None:
        self.progress = 0.0
        self._budget, self._epochs, self._report = budget or math.inf, epochs, report
        self._started, self._reported = time.perf_counter(), 0.0

    def elapsed(self) -> float:
        return time.perf_counter() - self._started

    def tick(self, epochs_done: float) -> bool:
        """Whether to go on."""
        elapsed = self.elapsed()
        self.progress = min(1.0, max(epochs_done / self._epochs, elapsed / self._budget))
        if elapsed - self._reported >= _REPORT_SECONDS:
            self._reported = elapsed
            self._report(self.progress, None)
        return elapsed < self._budget or epochs_done == self._epochs
