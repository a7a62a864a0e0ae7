"""Optimisers that use no gradient: simulated annealing, and hill climbing, its case at temperature zero."""

from collections.abc import Iterator
from typing import Final

import numpy as np

from propense.learning.engine.objective import Objective
from propense.learning.engine.program import Array

# The step holds its size when a third of the iterations succeed, and shrinks as successes get rarer.
_SHRINK: Final = 0.95
_RECOVER: Final = _SHRINK**-2
_FINAL_TEMPERATURE_SHARE: Final = 1e-3


class RandomSearch:
    """Each iteration tries a random change of all weights and, if that is refused, its opposite."""

    def __init__(
        self,
        objective: Objective,
        start: Array,
        *,
        first_step: float,
        temperature: float,
        epochs: int,
        rng: np.random.Generator,
    ) -> None:
        self._objective, self._rng = objective, rng
        self._step = self._largest_step = first_step
        # A walk settles about half a temperature per weight above the minimum.
        self._temperature = 2 * temperature / len(start)
        self._cooling = _FINAL_TEMPERATURE_SHARE ** (1 / epochs)
        self._position, self._height = start, objective.value(start)
        self._lowest = self._height
        self.weights = start
        """The best seen, from which an annealing walk may have moved on."""
        self.loss: float | None = self._lowest
        self.rows_seen = 0

    def epoch(self) -> Iterator[float]:
        change = self._step * self._rng.standard_normal(len(self._position), np.float32)
        # Metropolis' rule: a rise is accepted with probability exp(-rise / temperature).
        ceiling = self._height + self._temperature * self._rng.standard_exponential()
        accepted = self._try(self._position + change, ceiling) or self._try(self._position - change, ceiling)
        self._step = min(self._step * (_RECOVER if accepted else _SHRINK), self._largest_step)
        self._temperature *= self._cooling
        self.rows_seen = self._objective.rows_seen
        yield 1.0

    def _try(self, weights: Array, ceiling: float) -> bool:
        height = self._objective.value(weights)
        if not height < ceiling:
            return False
        self._position, self._height = weights, height
        if height < self._lowest:
            self.weights, self.loss, self._lowest = weights, height, height
        return True
