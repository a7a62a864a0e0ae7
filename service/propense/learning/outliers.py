"""Finds numeric targets that are most likely errors. One of them would outweigh every other row."""

from typing import Final

import numpy as np

from propense.learning.encoders.encoder import Features
from propense.schemas.arrays import Floats, Mask

_LEAST_TAIL_ROWS: Final = 15
_TAIL_QUANTILES: Final = (0.7, 0.9)
_LEAST_GROWTH: Final = 1.5
_GROWTH_STEPS: Final = 5
_LEAST_EXPLAINED_ROWS: Final = 3


def fences(targets: Floats) -> tuple[Floats, Floats]:
    """Per target, the lowest and highest value that its own tails make plausible."""
    middle = np.median(targets, axis=0)
    away = (targets - middle).T
    return middle - [_reach(-column) for column in away], middle + [_reach(column) for column in away]


def _reach(away: Floats) -> float:
    """Carries the tail's rate of growth outwards, so that a skewed target keeps its large values."""
    tail = away[away > 0]
    if len(tail) < _LEAST_TAIL_ROWS:
        return np.inf
    near, far = np.quantile(tail, _TAIL_QUANTILES)
    return float(far * min(max(far / near, _LEAST_GROWTH), 100) ** _GROWTH_STEPS)


def stand_apart(suspects: Features, others: Features) -> bool:
    """Whether the suspects' inputs differ so clearly from the others' that they are a real segment."""
    count = suspects.shape[1]
    if count < _LEAST_EXPLAINED_ROWS:
        return False
    gap = np.abs(suspects.mean(axis=1) - others.mean(axis=1))
    spread = np.sqrt(others.var(axis=1) + suspects.var(axis=1))
    return bool((gap > spread * max(1, 5 / np.sqrt(count)) + 1e-3).any())


def outside(targets: Floats, low: Floats, high: Floats) -> Mask:
    return np.asarray(((targets < low) | (targets > high)).any(axis=1))
