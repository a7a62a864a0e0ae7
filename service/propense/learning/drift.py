"""Compares later rows and scores with those of training, through histograms that hold no customer's row."""

import math
from statistics import NormalDist
from typing import Final

import numpy as np

from propense.learning.histograms import Counter, Counts, category_edges, number_edges
from propense.schemas.arrays import FIRST_LEVEL_CODE, Floats, Rows, Scores
from propense.schemas.drift import (
    ColumnDrift,
    DriftReference,
    DriftReport,
    InputReference,
    ScoreDrift,
    ScoreReference,
)
from propense.schemas.signature import InputColumn, Signature
from propense.schemas.wording import listed

MIN_ROWS: Final = 50
PSI_ALARM: Final = 0.2
FALSE_ALARM_RATE: Final = 1e-4

_LEAST_SHARE: Final = 1e-4
_SCORE_NOISE: Final = 1e-5
_STEPS_PER_RANGE: Final = 1e5
_MAX_STEPS: Final = 1e8
_SCORES_AT_ONCE: Final = 1 << 16
_GAPS: Final = 0
_UNKNOWN: Final = 1


def make_reference(signature: Signature, rows: Rows, scores: Scores) -> DriftReference:
    """`scores` may be of other rows than `rows`, such as a sample of them or the held-out ones."""
    return DriftReference(
        numbers=list(map(_number_reference, signature.numeric, map(np.ascontiguousarray, rows.numbers.T))),
        categories=list(map(_category_reference, signature.categorical, rows.codes.T)),
        scores=list(map(_score_reference, signature.outputs.names, scores.T)),
        inputs=[column.name for column in signature.inputs],
    )


def _counted(edges: list[float], values: Floats) -> list[int]:
    return list(map(int, Counter([edges]).count(values[:, None])))


def _number_reference(column: InputColumn, values: Floats) -> InputReference:
    edges = number_edges(values)
    counts = _counted(edges, values)
    return InputReference(name=column.name, edges=edges, counts=counts, is_date=column.type == "date")


def _category_reference(column: InputColumn, codes: Counts) -> InputReference:
    levels = np.bincount(codes)[FIRST_LEVEL_CODE:]
    edges = category_edges(levels)
    # Good and Turing: new rows bring unseen levels about as often as these rows hold levels seen once.
    unknown = min(1, 2 * int(np.count_nonzero(levels == 1)) / len(codes))
    counts = _counted(edges, codes.astype(np.float64))
    return InputReference(name=column.name, edges=edges, counts=counts, usual_unknown=unknown)


def _score_reference(name: str, scores: Floats) -> ScoreReference:
    edges, mean = number_edges(scores, _SCORE_NOISE), float(scores.mean())
    step = max(float(np.ptp(scores)) or abs(mean) or 1, 1e-100) / _STEPS_PER_RANGE
    return ScoreReference(name=name, edges=edges, counts=_counted(edges, scores), mean=mean, step=step)


class Tally:
    """Turns rows and their scores into a vector of `size` counts. Vectors add up; the first entry is rows."""

    def __init__(self, reference: DriftReference) -> None:
        blocks = (reference.numbers, reference.categories, reference.scores)
        self._counters = [Counter([histogram.edges for histogram in block]) for block in blocks]
        self._means = np.array([score.mean for score in reference.scores])
        self._steps = np.array([score.step for score in reference.scores])
        self.size = 1 + len(self._means) + sum(len(own.counts) for block in blocks for own in block)

    def count(self, rows: Rows, scores: Scores) -> Counts:
        steps = np.zeros(len(self._means), np.int64)
        chunk = max(1, _SCORES_AT_ONCE // len(steps))
        for start in range(0, len(scores), chunk):
            away = (scores[start : start + chunk] - self._means) / self._steps
            steps += np.rint(away.clip(-_MAX_STEPS, _MAX_STEPS)).sum(axis=0).astype(np.int64)
        numbers, categories, outputs = self._counters
        bins = numbers.count(rows.numbers), categories.count(rows.codes), outputs.count(scores)
        return np.concatenate([[len(rows)], steps, *bins], dtype=np.int64)


def drift_report(reference: DriftReference, counts: Counts) -> DriftReport:
    """`counts` is a sum of `Tally.count` vectors, or `Tally.size` zeros where nothing was counted."""
    histograms = [*reference.numbers, *reference.categories, *reference.scores]
    lengths = [1, len(reference.scores), *(len(histogram.counts) for histogram in histograms)]
    (total,), steps, *parts = np.split(counts, np.cumsum(lengths)[:-1])
    rows, seen, level = int(total), iter(parts), FALSE_ALARM_RATE / len(histograms)
    by_name = {own.name: _number_drift(own, next(seen), level) for own in reference.numbers}
    by_name |= {own.name: _category_drift(own, next(seen), level) for own in reference.categories}
    columns = [by_name[name] for name in reference.inputs]
    scores = [
        _score_drift(own, next(seen), int(away), level)
        for own, away in zip(reference.scores, steps, strict=True)
    ]
    inputs = [column.name for column in columns if column.drifted and not column.moved_forward]
    outputs = [score.name for score in scores if score.drifted]
    return DriftReport(
        rows=rows,
        enough_rows=rows >= MIN_ROWS,
        drifted=bool(inputs or outputs),
        summary=_summary(rows, inputs, outputs, [column.name for column in columns if column.moved_forward]),
        columns=columns,
        scores=scores,
    )


def _summary(rows: int, inputs: list[str], outputs: list[str], later: list[str]) -> str:
    if rows < MIN_ROWS:
        return f"Too few rows to judge drift: there are {rows}, and it takes {MIN_ROWS}."
    sentences = [
        f"These inputs differ from the training data: {listed(inputs)}." if inputs else "",
        f"The scores have shifted for {listed(outputs)}." if outputs else "",
        "" if inputs or outputs else f"No drift in {rows} rows.",
        f"These dates have only moved forward: {listed(later)}." if later else "",
    ]
    return " ".join(filter(None, sentences))


def _rate(counts: Counts, index: int) -> float | None:
    return float(counts[index] / counts.sum()) if counts.any() else None


def _number_drift(reference: InputReference, seen: Counts, level: float) -> ColumnDrift:
    usual = np.array(reference.counts)
    psi, drifted = _compare(usual, seen, level)
    return ColumnDrift(
        name=reference.name,
        psi=psi,
        drifted=drifted,
        missing_rate=_rate(seen, _GAPS),
        reference_missing_rate=usual[_GAPS] / usual.sum(),
        moved_forward=drifted and reference.is_date and _is_only_later(usual, seen, level),
    )


def _is_only_later(usual: Counts, seen: Counts, level: float) -> bool:
    """The dates lie in later bins, and are missing no more or less often."""
    _, gaps_drifted = _compare(np.add.reduceat(usual, [0, 1]), np.add.reduceat(seen, [0, 1]), level)
    bins = np.arange(len(usual) - 1)
    if gaps_drifted or not usual[1:].any() or not seen[1:].any():
        return False
    return bool(np.average(bins, weights=seen[1:]) > np.average(bins, weights=usual[1:]))


def _category_drift(reference: InputReference, seen: Counts, level: float) -> ColumnDrift:
    # Codes are never NaN; a gap has a code of its own.
    usual, seen = np.array(reference.counts[1:]), seen[1:]
    share = reference.usual_unknown
    psi, drifted = _compare(_excuse_unknown(usual, share), _excuse_unknown(seen, share), level)
    return ColumnDrift(
        name=reference.name,
        psi=psi,
        drifted=drifted,
        missing_rate=_rate(seen, _GAPS),
        reference_missing_rate=usual[_GAPS] / usual.sum(),
        unknown_rate=_rate(seen, _UNKNOWN),
    )


def _excuse_unknown(counts: Counts, share: float) -> Counts:
    """Counts up to `share` of the rows as rare levels instead of unknown ones."""
    excused = counts.copy()
    moved = min(counts[_UNKNOWN], math.ceil(share * counts.sum()))
    excused[_UNKNOWN] -= moved
    excused[-1] += moved
    return excused


def _score_drift(reference: ScoreReference, seen: Counts, steps: int, level: float) -> ScoreDrift:
    psi, drifted = _compare(np.array(reference.counts), seen, level)
    shift = steps * reference.step / int(seen.sum()) if seen.any() else None
    mean = None if shift is None else reference.mean + shift
    return ScoreDrift(
        name=reference.name, psi=psi, drifted=drifted, mean=mean, reference_mean=reference.mean, shift=shift
    )


def _compare(usual: Counts, seen: Counts, level: float) -> tuple[float | None, bool]:
    """PSI, and whether it is large and also beyond the sampling noise of both sides, by a G-test."""
    if seen.sum() < MIN_ROWS:
        return None, False
    table = np.array([usual, seen])[:, usual + seen > 0]
    totals = table.sum(axis=1, keepdims=True)
    expected = totals * table.sum(axis=0) / table.sum()
    # An empty bin counts as half a row, or as the smaller part of one that was to be expected.
    filled = np.maximum(table, np.minimum(expected, 0.5))
    before, after = np.maximum(filled / totals, _LEAST_SHARE)
    psi = float((after - before) @ np.log(after / before))
    evidence = 2 * float((table * np.log(filled / expected)).sum())
    return psi, psi >= PSI_ALARM and evidence > _chi_square_limit(table.shape[1] - 1, level)


def _chi_square_limit(freedom: int, level: float) -> float:
    """Wilson and Hilferty's approximation, which errs on the high side this far into the tail."""
    variance = 2 / (9 * freedom)
    return freedom * (1 - variance - NormalDist().inv_cdf(level) * math.sqrt(variance)) ** 3
