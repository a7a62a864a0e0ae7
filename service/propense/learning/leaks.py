"""Finds inputs that give a target away. The rules look for certainty, which honest predictors seldom reach.

For classes, flags, and whether a number is at its commonest value (no spend, say), an input is named if:

- it alone removes 90% of the errors of guessing; or
- one of its values, or its being filled in or empty, all but settles the target, on too many rows for chance.

For numbers, `numeric_leaks` has further rules. All are tried on a sample of about 5,000 rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

import numpy as np

from propense.learning.numeric_leaks import numeric_leaks
from propense.schemas.arrays import FIRST_LEVEL_CODE, MISSING_CODE, Floats, Indices, Mask, Rows, Targets
from propense.schemas.gate import Leak
from propense.schemas.signature import InputColumn, Outputs, Signature

SAMPLE_ROWS: Final = 5_000
SAMPLE_CELLS: Final = 2_000_000
MIN_SAMPLE_ROWS: Final = 1_000
RARE_LABEL_ROWS: Final = 100
MAX_RARE_LABELS: Final = 30
NUMBER_CELLS: Final = 32
MIN_CELL_ROWS: Final = 5
MIN_ERRORS: Final = 10
ERRORS_LEFT: Final = 0.1
EXCEPTIONS: Final = 0.01
"""A value settles a target if it leaves at most this part of the exceptions that chance would."""
TWO_WAY_EVIDENCE: Final = 25
LEVEL_EVIDENCE: Final = 60
"""Log likelihood ratios. One level of many needs more: a small island may well hold only one species."""


@dataclass(frozen=True)
class _Labels:
    """The targets as yes-or-no facts about the sample's rows."""

    matrix: Mask
    columns: list[str]
    values: list[tuple[str, str]]
    """Per label, in words: what the target is where the label holds, and where it does not."""
    exclusive: bool


@dataclass(frozen=True)
class _View:
    """One way to sort the sample's rows into cells by an input."""

    cells: Indices
    names: list[str] | None
    """Per cell, in words: what the input is. None for a number's ranges, which may be pure by nature."""


def find_leaks(signature: Signature, rows: Rows, targets: Targets) -> list[Leak]:
    """At most one leak per input, in the inputs' order."""
    chosen = _sample(signature, targets)
    sample, actual = rows.take(chosen), targets[chosen]
    labels = _labels(signature.outputs, actual)
    views = {
        column.name: list(viewer(column, values))
        for viewer, columns, block in (
            (_number_views, signature.numeric, sample.numbers),
            (_category_views, signature.categorical, sample.codes),
        )
        for column, values in zip(columns, block.T, strict=True)
    }
    found = list(_label_leaks(views, labels))
    if signature.outputs.task == "regression":
        cells = {name: own[0].cells for name, own in views.items()}
        found = [*numeric_leaks(signature, sample.numbers, cells, actual), *found]
    first = {leak.column: leak for leak in reversed(found)}
    return [first[column.name] for column in signature.inputs if column.name in first]


def _sample(signature: Signature, targets: Targets) -> Indices:
    """Random rows, and more of the rarest labels' rows: a leak shows only where its label does."""
    size = min(max(SAMPLE_CELLS // max(len(signature.inputs), 1), MIN_SAMPLE_ROWS), SAMPLE_ROWS)
    if len(targets) <= size:
        return np.arange(len(targets))
    random, outputs = np.random.default_rng(0), signature.outputs
    parts = [random.choice(len(targets), size, replace=False)]
    counts = np.bincount(targets) if outputs.are_classes else np.count_nonzero(targets, axis=0)
    rare = np.flatnonzero((counts > 0) & (counts * size < RARE_LABEL_ROWS * len(targets)))
    for label in rare[np.argsort(counts[rare], kind="stable")][:MAX_RARE_LABELS]:
        holders = np.flatnonzero(targets == label if outputs.are_classes else targets[:, label])
        parts.append(random.choice(holders, min(len(holders), RARE_LABEL_ROWS), replace=False))
    return np.unique(np.concatenate(parts))


def _labels(outputs: Outputs, targets: Targets) -> _Labels:
    if outputs.are_classes:
        values = [(repr(name), f"not {name!r}") for name in outputs.names]
        return _Labels(outputs.as_matrix(targets), outputs.columns * len(values), values, exclusive=True)
    if outputs.task == "multilabel":
        return _Labels(targets, outputs.names, [("yes", "no")] * len(outputs.names), exclusive=False)
    modes = [_mode(values) for values in targets.T]
    values = [(f"not {mode:g}", f"{mode:g}") for mode in modes]
    return _Labels(targets != modes, outputs.names, values, exclusive=False)


def _mode(values: Floats) -> float:
    distinct, counts = np.unique(values, return_counts=True)
    return float(distinct[counts.argmax()])


def _number_views(column: InputColumn, values: Floats) -> Iterator[_View]:
    empty = np.isnan(values)
    ordered = np.sort(values[~empty])
    distinct, counts = np.unique(ordered, return_counts=True)
    few = len(distinct) <= max(NUMBER_CELLS, len(ordered) // MIN_CELL_ROWS)
    edges = distinct if few else np.unique(ordered[np.arange(NUMBER_CELLS) * len(ordered) // NUMBER_CELLS])
    # A value that fills a whole range, such as 0, gets a cell to itself.
    heavy = distinct[counts * NUMBER_CELLS >= len(ordered)]
    edges = np.union1d(edges, np.nextafter(heavy, np.inf))
    yield _View(np.where(empty, 0, np.searchsorted(edges, values, side="right")), None)
    if empty.any():
        yield _View(empty.astype(np.intp), ["filled in", "empty"])
    if column.type != "date" and len(distinct) > 1 and counts.max() * 2 >= len(ordered):
        mode = distinct[counts.argmax()]
        spelled = str(bool(mode)).lower() if column.type == "boolean" else f"{mode:g}"
        yield _View((values == mode).astype(np.intp), [f"not {spelled}", spelled])


def _category_views(column: InputColumn, codes: Indices) -> Iterator[_View]:
    common = np.flatnonzero(np.bincount(codes, minlength=FIRST_LEVEL_CODE) >= MIN_CELL_ROWS)
    cell_of = np.zeros(codes.max(initial=0) + 1, np.intp)
    cell_of[common] = np.arange(1, len(common) + 1)
    names = [
        repr(column.levels[code - FIRST_LEVEL_CODE])
        if code >= FIRST_LEVEL_CODE
        else ("empty", "unknown")[code]
        for code in common
    ]
    yield _View(cell_of[codes], ["a rare value", *names])
    if (empty := codes == MISSING_CODE).any():
        yield _View(empty.astype(np.intp), ["filled in", "empty"])


def _label_leaks(views: dict[str, list[_View]], labels: _Labels) -> Iterator[Leak]:
    holder, label = np.nonzero(labels.matrix)
    width = labels.matrix.shape[1]
    for column, own in views.items():
        for view in own:
            sizes = np.bincount(view.cells)
            hits = np.bincount(view.cells[holder] * width + label, minlength=len(sizes) * width)
            table = hits.reshape(len(sizes), width)
            if leak := _predicts(column, table, sizes, labels) or _settles(
                column, view, table, sizes, labels
            ):
                yield leak
                break


def _predicts(column: str, table: Indices, sizes: Indices, labels: _Labels) -> Leak | None:
    rows, totals = int(sizes.sum()), table.sum(axis=0)
    # A cell of one row is always right about itself, so there must be more errors to remove than cells.
    cells = np.count_nonzero(sizes) - 1
    if labels.exclusive:
        guessed, left = np.array([rows - totals.max()]), np.array([rows - table.max(axis=1).sum()])
    else:
        guessed, left = (
            np.minimum(totals, rows - totals),
            np.minimum(table, sizes[:, None] - table).sum(axis=0),
        )
    plain = np.flatnonzero((guessed >= MIN_ERRORS + cells) & (left <= ERRORS_LEFT * guessed))
    if not len(plain):
        return None
    target, right = labels.columns[plain[0]], 1 - left[plain[0]] / rows
    told = repr(target) if labels.exclusive else f"whether {target!r} is {labels.values[plain[0]][0]}"
    reason = f"{column!r} alone tells {told} in {right:.1%} of the rows checked."
    return Leak(column=column, target=target, reason=reason)


def _settles(column: str, view: _View, table: Indices, sizes: Indices, labels: _Labels) -> Leak | None:
    if view.names is None:
        return None
    rows, size, totals = int(sizes.sum()), sizes[:, None], table.sum(axis=0)
    two_way = np.count_nonzero(sizes) == 2
    always = size - table <= EXCEPTIONS * size * (1 - totals / rows)
    # That one of many levels never meets one of many classes is ordinary.
    never = (table <= EXCEPTIONS * size * totals / rows) & (two_way or not labels.exclusive)
    cell, label = np.nonzero((always | never) & (size >= MIN_CELL_ROWS))
    hits, inside, total = table[cell, label], sizes[cell], totals[label]
    evidence = _entropy(total, rows) - _entropy(hits, inside) - _entropy(total - hits, rows - inside)
    if evidence.max(initial=0) < (TWO_WAY_EVIDENCE if two_way else LEVEL_EVIDENCE):
        return None
    best = int(evidence.argmax())
    holds = always[cell[best], label[best]]
    target, value = labels.columns[label[best]], labels.values[label[best]][0 if holds else 1]
    agreeing = hits[best] if holds else inside[best] - hits[best]
    reason = (
        f"Where {column!r} is {view.names[cell[best]]}, {target!r} is {value} "
        f"in {agreeing} of the {inside[best]} rows checked."
    )
    return Leak(column=column, target=target, reason=reason)


def _entropy(hits: Indices, rows: Indices | int) -> Floats:
    """Minus the log likelihood of so many hits in so many rows, at their own rate."""
    return np.asarray(-sum(part * np.log(part.clip(1) / np.maximum(rows, 1)) for part in (hits, rows - hits)))
