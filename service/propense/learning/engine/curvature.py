"""Optimisers that learn the loss's curvature from successive gradients: conjugate gradient and L-BFGS."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from typing import ClassVar, Final

import numpy as np

from propense.learning.engine.line_search import Point, search_line
from propense.learning.engine.objective import Objective
from propense.learning.engine.program import Array

_MEMORY: Final = 10


class LineSearcher(ABC):
    """Searches along the proposed direction and, where that fails, straight downhill."""

    flatness: ClassVar[float]

    def __init__(self, objective: Objective, start: Array, first_step: float) -> None:
        self._objective = objective
        self._first_step = first_step
        self._point = Point(start, *objective.value_and_gradient(start))
        self._proposal: tuple[Array, float] | None = None
        self._at_minimum = False
        self.weights = start
        self.loss: float | None = self._point.loss
        self.rows_seen = 0

    def epoch(self) -> Iterator[float]:
        if not self._at_minimum:
            self._iterate()
        self.weights, self.loss = self._point.weights, self._point.loss
        self.rows_seen = self._objective.rows_seen
        yield 1.0

    def _iterate(self) -> None:
        old = self._point
        downhill = -old.gradient, self._first_step / max(float(np.linalg.norm(old.gradient)), 1.0)
        for direction, step in filter(None, (self._proposal, downhill)):
            if new := search_line(self._objective, old, direction, step, self.flatness):
                self._point, self._proposal = new, self._propose(old, new, direction)
                return
        self._at_minimum = True

    @abstractmethod
    def _propose(self, old: Point, new: Point, direction: Array) -> tuple[Array, float] | None:
        """The next direction, and the first step to try along it."""


class ConjugateGradient(LineSearcher):
    """Polak and Ribière's directions, which restart by themselves when progress stalls."""

    flatness = 0.2

    def _propose(self, old: Point, new: Point, direction: Array) -> tuple[Array, float] | None:
        size = float(old.gradient @ old.gradient)
        carried = float(new.gradient @ (new.gradient - old.gradient)) / size if size else 0.0
        following = max(carried, 0.0) * direction - new.gradient
        slope = float(new.gradient @ following)
        # The first trial expects to gain as much as the last step did.
        gained = float(old.gradient @ (new.weights - old.weights))
        return (following, gained / slope) if slope < 0 and gained < 0 else None


class Lbfgs(LineSearcher):
    """Nocedal's two-loop recursion over the last few steps."""

    flatness = 0.9

    def __init__(self, objective: Objective, start: Array, first_step: float) -> None:
        super().__init__(objective, start, first_step)
        self._history: deque[tuple[Array, Array, float]] = deque(maxlen=_MEMORY)

    def _propose(self, old: Point, new: Point, direction: Array) -> tuple[Array, float] | None:
        move, change = new.weights - old.weights, new.gradient - old.gradient
        curvature, size = float(move @ change), float(change @ change)
        if not (curvature > 0 and size > 0):
            self._history.clear()
            return None
        self._history.append((move, change, curvature))
        following, shares = -new.gradient, []
        for past_move, past_change, past_curvature in reversed(self._history):
            shares.append(float(past_move.dot(following)) / past_curvature)
            following -= shares[-1] * past_change
        following *= curvature / size
        for past_move, past_change, past_curvature in self._history:
            following += (shares.pop() - float(past_change.dot(following)) / past_curvature) * past_move
        return following, 1.0
