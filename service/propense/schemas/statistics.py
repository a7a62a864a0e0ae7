"""The one paired interval, for any two things measured on the same rows."""

import math

import numpy as np

from propense.schemas.arrays import Floats, Keys
from propense.schemas.intervals import Interval


def paired_interval(differences: Floats, keys: Keys, level: float = 0.95) -> Interval:
    """The mean of per-row differences, with a two-sided interval.

    Rows that share a key are not independent, so the error comes from each group's total. That is what a
    bootstrap over groups converges to, without its noise or its cost.
    """
    mean = float(differences.mean()) if len(differences) else 0.0
    totals = np.bincount(np.unique(keys, return_inverse=True)[1], weights=differences - mean)
    groups = len(totals)
    if groups < 2:
        return Interval(mean=mean, low=None, high=None)
    error = math.sqrt(float(totals @ totals) * groups / (groups - 1)) / len(differences)
    reach = student_reach(level, groups - 1) * error
    return Interval(mean=mean, low=mean - reach, high=mean + reach)


def student_reach(level: float, freedom: int) -> float:
    """The t for which Student's distribution holds `level` between -t and t."""
    # With t = sqrt(freedom) tan(angle), the angle's density is a power of its cosine on a finite range.
    angles = np.linspace(0, min(math.pi / 2, 10 / math.sqrt(freedom)), 4097)
    mass = np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(level * mass[-1], mass, angles[1:]))
