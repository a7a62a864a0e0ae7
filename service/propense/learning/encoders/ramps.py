"""Where a number's ramps go. They let a small network bend, or jump, wherever a tree could split."""

import heapq
from dataclasses import dataclass
from itertools import pairwise
from typing import Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from propense.schemas.arrays import Floats, Indices

Ramp: TypeAlias = tuple[float, float]

MAX_BINS: Final = 128
"""Over all columns, so that a wide table gets fewer each."""
MAX_CUTS: Final = 128
"""Over all columns."""
_MAX_CELLS: Final = 256
_LEAST_GAIN: Final = 6.0


def _ranks(count: int, parts: int) -> Indices:
    return np.linspace(0, count - 1, parts + 1).round().astype(np.intp)


@dataclass(frozen=True, slots=True)
class _Histogram:
    """A column's known values in cells: one for each distinct value if they are few, else by quantile."""

    ordered: Floats
    bounds: Indices
    """Where each cell starts in `ordered`, and the end."""
    sums: Floats
    """Running totals of the answers at the bounds."""
    is_discrete: bool

    @classmethod
    def of(cls, column: Floats, answers: NDArray[np.float32]) -> "_Histogram":
        known = np.flatnonzero(~np.isnan(column))
        order = known[np.argsort(column[known])]
        ordered = column[order]
        starts = np.flatnonzero(np.diff(ordered, prepend=-np.inf))
        is_discrete = len(starts) <= _MAX_CELLS
        if not is_discrete:
            starts = np.unique(np.searchsorted(ordered, ordered[_ranks(len(ordered), _MAX_CELLS)[:-1]]))
        sums = np.zeros((len(starts) + 1, answers.shape[1]))
        np.cumsum(np.add.reduceat(answers.take(order, 0), starts), axis=0, out=sums[1:])
        return cls(ordered, np.append(starts, len(ordered)), sums, is_discrete)

    @property
    def cells(self) -> int:
        return len(self.bounds) - 1

    def best_cut(self, start: int, stop: int) -> tuple[float, int]:
        """The most squared error that one cut between these cells removes, and the first cell after it."""
        left = self.bounds[start + 1 : stop] - self.bounds[start]
        share = left / (self.bounds[stop] - self.bounds[start])
        excess = self.sums[start + 1 : stop] - self.sums[start]
        excess -= share[:, None] * (self.sums[stop] - self.sums[start])
        gains = np.vecdot(excess, excess) / (left * (1 - share))
        best = int(gains.argmax())
        return float(gains[best]), start + 1 + best

    def ramps(self, bins: int, cuts: list[int]) -> list[Ramp]:
        """A cut is a step between two distinct values where they are few, else one more edge of a bin."""
        edges, places = self.ordered[_ranks(len(self.ordered), max(1, bins))], self.bounds[cuts]
        steps: list[Ramp] = []
        if self.is_discrete:
            steps += zip(self.ordered[places - 1].tolist(), self.ordered[places].tolist(), strict=True)
        else:
            edges = np.append(edges, self.ordered[places])
        distinct = sorted(set(edges.tolist()))
        return sorted({*(pairwise(distinct) if len(distinct) > 2 else ()), *steps})


def _find_cuts(histograms: dict[int, _Histogram]) -> dict[int, list[int]]:
    """The clearest changes in the answers along any one column, found as a tree would."""
    queue: list[tuple[float, int, int, int, int]] = []

    def consider(index: int, start: int, stop: int) -> None:
        if stop - start > 1:
            gain, cut = histograms[index].best_cut(start, stop)
            if gain > _LEAST_GAIN:
                heapq.heappush(queue, (-gain, index, start, cut, stop))

    for index, histogram in histograms.items():
        consider(index, 0, histogram.cells)
    cuts: dict[int, list[int]] = {index: [] for index in histograms}
    for _ in range(MAX_CUTS):
        if not queue:
            break
        _, index, start, cut, stop = heapq.heappop(queue)
        cuts[index].append(cut)
        consider(index, start, cut)
        consider(index, cut, stop)
    return cuts


def place_ramps(columns: list[Floats], answers: NDArray[np.float32], bins: int) -> list[list[Ramp]]:
    """Each column's ramps. `answers` is [rows, outputs], of total variance 1."""
    every = (_Histogram.of(column, answers) for column in columns)
    histograms = {index: histogram for index, histogram in enumerate(every) if histogram.cells > 2}
    bins, cuts = min(bins, MAX_BINS // max(1, len(histograms))), _find_cuts(histograms)
    return [histograms[at].ramps(bins, cuts[at]) if at in cuts else [] for at in range(len(columns))]
