"""Where a number's ramps go. They let a small network bend, or jump, wherever a tree could split."""

import heapq
from dataclasses import dataclass
from itertools import pairwise
from typing import Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from propense.schemas.arrays import Floats

Ramp: TypeAlias = tuple[float, float]

MAX_BINS: Final = 192
"""Over all columns, so that a wide table gets fewer each."""
MAX_STEPS: Final = 64
_MAX_STEP_VALUES: Final = 256
_LEAST_STEP_GAIN: Final = 12.0


def quantile_bins(ordered: Floats, bins: int) -> list[Ramp]:
    """`ordered` holds a column's known values, ascending."""
    if bins < 2 or not len(ordered):
        return []
    edges = np.unique(ordered[np.linspace(0, len(ordered) - 1, bins + 1).round().astype(np.intp)])
    return list(pairwise(edges.tolist())) if len(edges) > 2 else []


@dataclass(frozen=True, slots=True)
class _Histogram:
    """Running totals over a column's distinct values, from a leading zero."""

    values: Floats
    counts: Floats
    sums: Floats

    @classmethod
    def of(cls, column: Floats, answers: NDArray[np.float32]) -> "_Histogram":
        order = np.argsort(column)[: np.count_nonzero(~np.isnan(column))]
        ordered = column[order]
        starts = np.flatnonzero(np.diff(ordered, prepend=-np.inf))
        sums = np.zeros((len(starts) + 1, answers.shape[1]))
        np.cumsum(np.add.reduceat(answers.take(order, 0), starts), axis=0, out=sums[1:])
        return cls(ordered[starts], np.append(starts, len(order)).astype(np.float64), sums)

    def best_cut(self, start: int, stop: int) -> tuple[float, int]:
        """The most squared error that one cut between these values removes, and the first value after it."""
        total = self.counts[stop] - self.counts[start]
        left = self.counts[start + 1 : stop] - self.counts[start]
        excess = self.sums[start + 1 : stop] - self.sums[start]
        excess -= np.outer(left / total, self.sums[stop] - self.sums[start])
        gains = np.einsum("ij,ij->i", excess, excess) * total / (left * (total - left))
        best = int(gains.argmax())
        return float(gains[best]), start + 1 + best


def find_steps(columns: dict[int, Floats], answers: NDArray[np.float32]) -> dict[int, list[Ramp]]:
    """The clearest jumps in the answers ([rows, outputs], of total variance 1) along any one column."""
    histograms = {index: _Histogram.of(column, answers) for index, column in columns.items()}
    cuts: list[tuple[float, int, int, int, int]] = []

    def consider(index: int, start: int, stop: int) -> None:
        if stop - start > 1:
            gain, cut = histograms[index].best_cut(start, stop)
            if gain > _LEAST_STEP_GAIN:
                heapq.heappush(cuts, (-gain, index, start, cut, stop))

    for index, histogram in histograms.items():
        consider(index, 0, len(histogram.values))
    steps: dict[int, list[Ramp]] = {}
    for _ in range(MAX_STEPS):
        if not cuts:
            break
        _, index, start, cut, stop = heapq.heappop(cuts)
        below, above = histograms[index].values[cut - 1 : cut + 1].tolist()
        steps.setdefault(index, []).append((below, above))
        consider(index, start, cut)
        consider(index, cut, stop)
    return steps


def place_ramps(
    columns: list[Floats], ordered: list[Floats], answers: NDArray[np.float32], bins: int
) -> list[list[Ramp]]:
    """Each column's ramps. `ordered` holds the same columns sorted and without their gaps."""
    distinct = [int(np.count_nonzero(np.diff(values))) + 1 for values in ordered]
    bins = min(bins, MAX_BINS // max(1, sum(count > 2 for count in distinct)))
    stepped = {index: columns[index] for index, count in enumerate(distinct) if 2 < count <= _MAX_STEP_VALUES}
    steps = find_steps(stepped, answers)
    return [
        sorted({*quantile_bins(values, bins), *steps.get(index, [])}) for index, values in enumerate(ordered)
    ]
