"""What follows from the order of one output's scores: AUC, average precision, gains and reliability."""

from typing import Final

import numpy as np

from propense.schemas.arrays import Floats, Indices, Mask
from propense.schemas.metrics import CalibrationPoint, GainsPoint

CALIBRATION_BINS: Final = 10
GAINS_POINTS: Final = 20


class Ranking:
    """Sorts values, never indices, which is several times faster. Tied scores share their rank."""

    def __init__(self, scores: Floats, flags: Mask) -> None:
        self.scores = np.sort(scores)
        self.positives = np.sort(scores[flags])

    def auc(self) -> float:
        below, through = _span(self.scores, self.positives)
        count = len(self.positives)
        wins = (int(below.sum()) + int(through.sum()) - count**2) / 2
        return wins / (count * (len(self.scores) - count))

    def average_precision(self) -> float:
        hits = len(self.positives) - np.searchsorted(self.positives, self.positives)
        taken = len(self.scores) - np.searchsorted(self.scores, self.positives)
        return float(np.mean(hits / taken))

    def gains(self) -> list[GainsPoint]:
        """Where a depth falls among tied scores, their positives count in proportion."""
        depths = np.arange(1, GAINS_POINTS + 1) / GAINS_POINTS
        left_out = (1 - depths) * len(self.scores)
        cutoffs = self.scores[left_out.astype(np.intp)]
        below, through = _span(self.scores, cutoffs)
        missed, reached = _span(self.positives, cutoffs)
        gains = 1 - (missed + (reached - missed) * (left_out - below) / (through - below)) / len(
            self.positives
        )
        return [
            GainsPoint(depth=depth, gain=gain, lift=gain / depth)
            for depth, gain in zip(depths.tolist(), gains.tolist(), strict=True)
        ]

    def calibration(self) -> list[CalibrationPoint]:
        starts = bin_starts(self.scores)
        hits = np.diff(np.searchsorted(self.positives, self.scores[starts]), append=len(self.positives))
        return calibration_points(self.scores, starts, hits.astype(np.float64))


def centred_ranks(values: Floats | Mask) -> Floats:
    """Ranks between -0.5 and 0.5, with a mean of 0. Tied values share their mean rank."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(((np.cumsum(counts) - counts / 2) / len(values) - 0.5)[inverse])


def bin_starts(ordered: Floats) -> Indices:
    """Where bins of about equal size begin. Equal scores share a bin."""
    even = np.arange(CALIBRATION_BINS) * len(ordered) // CALIBRATION_BINS
    return np.unique(np.searchsorted(ordered, ordered[even]))


def calibration_points(ordered: Floats, starts: Indices, actual_totals: Floats) -> list[CalibrationPoint]:
    sizes = np.diff(starts, append=len(ordered))
    bins = zip(np.add.reduceat(ordered, starts).tolist(), actual_totals.tolist(), sizes.tolist(), strict=True)
    return [
        CalibrationPoint(score=score / rows, actual=actual / rows, rows=rows) for score, actual, rows in bins
    ]


def _span(ordered: Floats, values: Floats) -> tuple[Indices, Indices]:
    """How many of `ordered` are below each value, and how many are not above it."""
    return np.searchsorted(ordered, values), np.searchsorted(ordered, values, side="right")
