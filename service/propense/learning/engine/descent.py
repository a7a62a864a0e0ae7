"""Gradient descent by case, mini-batch or full batch, under any update rule."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import chain, count
from typing import Final

import numpy as np

from propense.learning.engine.backpropagation import Batches, Dropout, Wiring
from propense.learning.engine.examples import Block, Examples
from propense.learning.engine.losses import Loss
from propense.learning.engine.network import Network
from propense.learning.engine.objective import Objective
from propense.learning.engine.program import Array, Program, buffer, run
from propense.learning.engine.updates import MAX_WINDOW, update_rule
from propense.schemas.arrays import Floats, Indices
from propense.schemas.engine import TrainingSettings

_WARM_UP: Final = 0.1
# Rows times weights between two looks at the clock: about a tenth of a second.
_STRETCH_WORK: Final = 10**9
# An update costs about as much as this many rows do.
_UPDATE_ROWS: Final = 16
_MAX_STRETCH: Final = 4096
_SAMPLES_PER_HORIZON: Final = 8
_MIN_WINDOWS: Final = 16


def batch_rows(settings: TrainingSettings, rows: int) -> int:
    return rows if settings.batch_size == "full" else min(settings.batch_size, rows)


def steps_per_epoch(settings: TrainingSettings, rows: int) -> int:
    return math.ceil(rows / batch_rows(settings, rows))


def warm_up_then_cosine(steps: Indices, total: int) -> Floats:
    warm = math.ceil(_WARM_UP * total)
    cooled = (steps - warm) / (total - warm + 1)
    return np.where(steps <= warm, steps / warm, (1 + np.cos(np.pi * cooled)) / 2)


class Descent:
    def __init__(
        self,
        network: Network,
        loss: Loss,
        start: Array,
        examples: Examples,
        settings: TrainingSettings,
        *,
        epochs: int,
        dropout: float,
        rng: np.random.Generator,
    ) -> None:
        self._examples, self._settings = examples, settings
        self._shuffler = rng if settings.shuffle else None
        self._batch = batch_rows(settings, len(examples))
        self._total_steps = epochs * steps_per_epoch(settings, len(examples))
        self._current, self._gradient = buffer(len(start)), buffer(len(start))
        self._current[...] = start
        self._rule = update_rule(network, self._current, self._gradient, settings)
        self._decays = network.decay_mask()
        self._kept = buffer(len(start))
        self._update: Program = self._rule.program
        if settings.weight_decay:
            self._update = [partial(np.multiply, self._current, self._kept, self._current), *self._update]
        self._coefficients = chain.from_iterable(self._plan_windows())

        self._scale = self._rule.coefficients[0, ...]
        dropping = Dropout(dropout, rng.spawn(1)[0]) if dropout else None
        self._batches = Batches(Wiring(network, loss, self._current, self._gradient, self._scale, dropping))
        self._whole = (
            Objective(network, loss, examples, dropout=dropping) if settings.batch_size == "full" else None
        )

        self._horizon = settings.averaging * self._total_steps
        self._averaged_share = 0.0
        stretch = min(_STRETCH_WORK // (max(self._batch, _UPDATE_ROWS) * network.parameters), _MAX_STRETCH)
        if self._horizon:
            stretch = min(stretch, int(self._horizon / _SAMPLES_PER_HORIZON))
        self._stretch_rows = self._batch * max(1, stretch)

        self.weights = start.copy() if self._horizon else self._current
        self.loss: float | None = None
        self.rows_seen = 0

    def epoch(self) -> Iterator[float]:
        if self._whole is not None:
            self._step_on_all_rows(self._whole)
            yield 1.0
            return
        before = self.rows_seen
        for block, positions in self._examples.blocks(self._batch, self._shuffler):
            for start in range(0, len(positions), self._stretch_rows):
                self._step_through(block, positions[start : start + self._stretch_rows])
                yield (self.rows_seen - before) / len(self._examples)

    def _step_through(self, block: Block, positions: Indices) -> None:
        whole = len(positions) - len(positions) % self._batch
        if whole:
            self._steps(block, positions[:whole].reshape(-1, self._batch))
        if whole < len(positions):
            self._steps(block, positions[None, whole:])
        self._record(len(positions))

    def _steps(self, block: Block, batches: Indices) -> None:
        """The hot loop."""
        batch = self._batches[batches.shape[1]]
        load, coefficients = batch.load, self._rule.coefficients
        program = batch.forward + batch.backward + self._update
        for positions, planned in zip(batches, self._coefficients, strict=False):
            coefficients[...] = planned
            load(block, positions)
            for call in program:
                call()

    def _step_on_all_rows(self, objective: Objective) -> None:
        self._rule.coefficients[...] = next(self._coefficients)
        _, mean_gradient = objective.value_and_gradient(self._current)
        np.multiply(mean_gradient, self._scale * self._batch, self._gradient)
        run(self._update)
        self._record(self._batch)

    def _plan_windows(self) -> Iterator[Array]:
        """Each step's coefficients, a window at a time. The weights decay at a window's mean rate."""
        settings = self._settings
        size = min(MAX_WINDOW, math.ceil(self._total_steps / _MIN_WINDOWS))
        for first in count(1, size):
            steps = np.arange(first, first + size)
            cosine = settings.schedule == "cosine"
            schedule = warm_up_then_cosine(steps, self._total_steps) if cosine else np.ones(size)
            if settings.weight_decay:
                shrink = settings.learning_rate * settings.weight_decay * float(schedule.mean())
                self._kept[...] = 1 - shrink * self._decays
            scale, *others = self._rule.plan(steps, schedule)
            # A short last batch is divided by the full size too, so that its rows count no more than others.
            yield np.array([scale / self._batch, *others], np.float32).T.copy()

    def _record(self, rows: int) -> None:
        """Counts the rows, and moves the average, which owes nothing to the starting weights."""
        self.rows_seen += rows
        if self._horizon:
            fresh = -math.expm1(-rows / self._batch / self._horizon)
            self._averaged_share += fresh * (1 - self._averaged_share)
            self.weights += fresh / self._averaged_share * (self._current - self.weights)
