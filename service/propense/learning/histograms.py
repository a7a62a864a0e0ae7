"""Chooses the bins of bounded histograms, and counts many columns into them at once."""

from collections.abc import Sequence
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from propense.schemas.arrays import FIRST_LEVEL_CODE, MISSING_CODE, UNKNOWN_CODE, Floats

NUMBER_BINS: Final = 10
CATEGORY_BINS: Final = 20
MIN_LEVEL_ROWS: Final = 5
EDGE_SAMPLE_ROWS: Final = 50_000

_COMPARISONS_AT_ONCE: Final = 1 << 20

Counts: TypeAlias = NDArray[np.int64]


def number_edges(values: Floats, noise: float = 0) -> list[float]:
    """Deciles, as nearly as ties allow, with a bin on either side for values far outside the range.

    No edge parts two values that differ only by the relative `noise`.
    """
    known = values[~np.isnan(values)]
    if not len(known):
        return []
    sample = (
        np.random.default_rng(0).choice(known, EDGE_SAMPLE_ROWS) if len(known) > EDGE_SAMPLE_ROWS else known
    )
    distinct, counts = np.unique(sample, return_counts=True)
    low, high = float(known.min()), float(known.max())
    margin = 0.01 * ((high - low) or abs(low) or 1)
    apart = np.diff(distinct) > noise * np.minimum(np.abs(distinct[1:]), high - low)
    cuts, below = (distinct[:-1] + distinct[1:]) / 2, np.cumsum(counts)[:-1] / counts.sum()
    return [low - margin, *_evenly(cuts[apart], below[apart], NUMBER_BINS), high + margin]


def category_edges(level_counts: Counts) -> list[float]:
    """Levels come the most frequent first, so neighbours can share a bin. The rare ones share the last."""
    rare = np.flatnonzero(level_counts < MIN_LEVEL_ROWS)
    ends = np.arange(rare[0] if len(rare) else max(len(level_counts) - 1, 0))
    below = np.cumsum(level_counts)[ends] / max(level_counts.sum(), 1)
    return [
        MISSING_CODE + 0.5,
        UNKNOWN_CODE + 0.5,
        *_evenly(ends + FIRST_LEVEL_CODE + 0.5, below, CATEGORY_BINS),
    ]


def _evenly(cuts: Floats, below: Floats, bins: int) -> list[float]:
    """The cuts that come nearest to making bins of equal size, given the share of rows below each."""
    if len(cuts) >= bins:
        cuts = cuts[np.unique([np.abs(below - share / bins).argmin() for share in range(1, bins)])]
    return list(map(float, cuts))


class Counter:
    """Counts the columns of a matrix, each by its own edges, into one vector: per column, NaNs then bins.

    Comparing with every edge and counting bits has no branches, and beats a binary search several times over.
    """

    def __init__(self, edges: Sequence[Sequence[float]]) -> None:
        lengths = np.array([len(own) for own in edges], np.intp)
        self._edges = np.full((len(edges), lengths.max(initial=0) + 1, 1), np.inf)
        self._edges[:, 0] = -np.inf
        for padded, own in zip(self._edges, edges, strict=True):
            padded[1 : len(own) + 1, 0] = own
        self._used = np.arange(self._edges.shape[1] + 1) < lengths[:, None] + 2
        self._chunk = max(64, _COMPARISONS_AT_ONCE // max(self._edges.size, 1))

    def count(self, matrix: NDArray[Any]) -> Counts:
        columns, edges, _ = self._edges.shape
        above = np.zeros((columns, edges + 2), np.int64)
        above[:, 0] = len(matrix)
        for start in range(0, len(matrix) if columns else 0, self._chunk):
            values = np.ascontiguousarray(matrix[start : start + self._chunk].T, np.float64)
            bits = np.packbits(values[:, None, :] > self._edges, axis=2)
            above[:, 1:-1] += np.bitwise_count(bits).sum(axis=2, dtype=np.int32)
        return np.asarray((above[:, :-1] - above[:, 1:])[self._used])
