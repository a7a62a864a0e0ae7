"""Explains any model through its scores alone. The same rows always get the same explanation."""

import itertools
import math
from collections.abc import Callable
from functools import lru_cache
from typing import Final, TypeAlias

import numpy as np

from propense.learning.metrics import average_answer
from propense.learning.row_losses import row_losses, total_loss
from propense.schemas.arrays import FIRST_LEVEL_CODE, MISSING_CODE, Floats, Indices, Rows, Scores, Targets
from propense.schemas.explain import Importance, TypicalRow
from propense.schemas.signature import InputColumn, Signature

Scorer: TypeAlias = Callable[[Rows], Scores]

IMPORTANCE_BUDGET: Final = 30_000
MIN_IMPORTANCE_ROWS: Final = 50
MAX_IMPORTANCE_ROWS: Final = 3_000
MAX_SHUFFLES: Final = 5
CONTRIBUTION_BUDGET: Final = 512
MAX_ORDERS: Final = 24

_CELLS_AT_ONCE: Final = 1 << 20


def permutation_importance(
    score: Scorer, signature: Signature, rows: Rows, targets: Targets
) -> list[Importance]:
    """The rise in loss when each column is shuffled, the largest first. Give it held-out rows.

    It scores about 30,000 rows in all, but at least 50 for each column. Few rows are shuffled up to 5 times.
    """
    if not len(rows):
        return []
    random, outputs = np.random.default_rng(0), signature.outputs
    size = min(
        max(IMPORTANCE_BUDGET // (len(signature.inputs) + 1), MIN_IMPORTANCE_ROWS), MAX_IMPORTANCE_ROWS
    )
    chosen = random.choice(len(rows), min(size, len(rows)), replace=False)
    shuffles = min(size // len(chosen), MAX_SHUFFLES)
    donors = np.concatenate([random.permutation(chosen) for _ in range(shuffles)])
    chosen = np.tile(chosen, shuffles)
    sample, other, actual = rows.take(chosen), rows.take(donors), targets[chosen]
    average = average_answer(outputs, actual)

    def loss() -> float:
        return total_loss(outputs, row_losses(outputs, score(sample), actual, average))

    intact, rises = loss(), []
    for block, shuffled in ((sample.numbers, other.numbers), (sample.codes, other.codes)):
        for column, replacement in zip(block.T, shuffled.T, strict=True):
            original, column[:] = column.copy(), replacement
            rises.append(loss() - intact)
            column[:] = original
    total = sum(max(rise, 0) for rise in rises) or 1
    importances = [
        Importance(column=column.name, importance=rise, share=max(rise, 0) / total)
        for column, rise in zip(signature.numeric + signature.categorical, rises, strict=True)
    ]
    return sorted(importances, key=lambda own: -own.importance)


def typical_row(signature: Signature, rows: Rows) -> TypicalRow:
    numbers = [_median(values[~np.isnan(values)]) for values in rows.numbers.T]
    codes = [_commonest_level(np.bincount(values)[FIRST_LEVEL_CODE:]) for values in rows.codes.T]
    values = {own.name: _as_json(own, value) for own, value in zip(signature.numeric, numbers, strict=True)}
    for column, code in zip(signature.categorical, codes, strict=True):
        values[column.name] = None if code == MISSING_CODE else column.levels[code - FIRST_LEVEL_CODE]
    record = {column.name: values[column.name] for column in signature.inputs}
    return TypicalRow(numbers=numbers, codes=codes, record=record)


def _median(values: Floats) -> float | None:
    """A value that occurs, so that a boolean or a count stays whole."""
    return float(np.quantile(values, 0.5, method="lower")) if len(values) else None


def _commonest_level(counts: Indices) -> int:
    return FIRST_LEVEL_CODE + int(counts.argmax()) if len(counts) else MISSING_CODE


def _as_json(column: InputColumn, value: float | None) -> bool | float | str | None:
    if value is None:
        return None
    if column.type == "boolean":
        return bool(value)
    if column.type == "date":
        return str(np.datetime64(round(value * 86_400), "s")).removesuffix("T00:00:00")
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def contributions(
    score: Scorer, signature: Signature, typical: TypicalRow, rows: Rows
) -> tuple[Floats, Floats]:
    """The typical row's scores, and how far each input moves each row's scores away from them.

    These are Shapley values: the typical row is turned into the given one a column at a time, in several
    orders and their reverses, and each column is credited with its mean step. So they add up to the score
    minus the baseline, and a column at its typical value gets 0. They are exact for up to four differing
    columns. A row costs 512 scored rows at most, or two per column where there are more than 256.
    """
    start = Rows(np.array([typical.numbers], np.float64), np.array([typical.codes], np.int32))
    baseline = score(start)[0]
    moves = np.zeros((len(rows), len(signature.inputs), len(baseline)))
    for index, end in enumerate(score(rows) if len(rows) else ()):
        row = rows.take(slice(index, index + 1))
        differing = _differing(start, row)
        if len(differing):
            moves[index, differing] = _mean_steps(score, start, row, differing, (baseline, end))
    position = {column.name: index for index, column in enumerate(signature.numeric + signature.categorical)}
    return baseline, moves[:, [position[column.name] for column in signature.inputs]]


def _differing(start: Rows, row: Rows) -> Indices:
    """Columns, counted through the numbers and then the codes."""
    same = (start.numbers == row.numbers) | (np.isnan(start.numbers) & np.isnan(row.numbers))
    return np.flatnonzero(np.append(~same, start.codes != row.codes))


def _mean_steps(
    score: Scorer, start: Rows, row: Rows, differing: Indices, ends: tuple[Floats, Floats]
) -> Floats:
    turns, split = _turns(len(differing)), start.numbers.shape[1]
    orders, width, inner = len(turns), split + start.codes.shape[1], len(differing) - 1
    path = np.empty((orders, inner + 2, len(ends[0])))
    path[:, 0], path[:, -1] = ends
    chunk = max(1, _CELLS_AT_ONCE // width)
    for first in range(0, orders * inner, chunk):
        order, turn = np.divmod(np.arange(first, min(first + chunk, orders * inner)), inner)
        changed = np.zeros((len(order), width), bool)
        changed[:, differing] = turns[order] <= turn[:, None]
        numbers = np.where(changed[:, :split], row.numbers, start.numbers)
        path[order, turn + 1] = score(Rows(numbers, np.where(changed[:, split:], row.codes, start.codes)))
    return np.asarray(np.take_along_axis(np.diff(path, axis=1), turns[:, :, None], axis=1).mean(axis=0))


@lru_cache(maxsize=256)
def _turns(columns: int) -> Indices:
    """[orders, columns]: at which step each column changes."""
    if columns <= MAX_ORDERS and math.factorial(columns) <= MAX_ORDERS:
        return np.array(list(itertools.permutations(range(columns))))
    pairs = max(1, min(CONTRIBUTION_BUDGET // columns, MAX_ORDERS) // 2)
    forward = np.random.default_rng(0).permuted(np.tile(np.arange(columns), (pairs, 1)), axis=1)
    return np.concatenate([forward, columns - 1 - forward])
