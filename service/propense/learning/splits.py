"""Divides rows between training, validation and testing."""

from typing import Any, Final, Literal

import numpy as np

from propense.errors import InvalidInputError
from propense.learning.dealing import TEST, TRAIN, VALIDATION, Groups, deal
from propense.schemas.arrays import Floats, Indices, Keys, Sides, Targets
from propense.schemas.signature import Outputs
from propense.schemas.splits import SplitSettings, SplitSummary
from propense.schemas.wording import listed

MIN_ROWS_TO_SPLIT: Final = 20


def split_rows(
    keys: Keys,
    outputs: Outputs,
    targets: Targets,
    settings: SplitSettings,
    times: Floats | None = None,
    test_after: float | None = None,
) -> tuple[Sides, SplitSummary]:
    """Splits by `times` where they are given, else by key. Row order never changes a row's side.

    A table of fewer than 20 rows is not split. Keys that hash a row's content, not a group or an id, should
    pass through `repeats.separate_chance_repeats` first. `test_after` moves a time split's test side later,
    past the times that an earlier version was fitted on.
    """
    if not len(keys):
        raise InvalidInputError("There are no rows to train on. Check `where` and the target columns.")
    groups = Groups(keys)
    if times is not None:
        _refuse_missing_times(times, settings)
    if settings.test == settings.validation == 0:
        return _summarise("none", np.full(len(keys), TRAIN), groups)
    if len(keys) < MIN_ROWS_TO_SPLIT:
        note = (
            f"With fewer than {MIN_ROWS_TO_SPLIT} rows, all {len(keys)} were used for training, "
            "so there are no validation or test metrics."
        )
        return _summarise("none", np.full(len(keys), TRAIN), groups, notes=[note])
    if times is None:
        return _split_by_key(groups, outputs, targets, settings)
    train_until, validation_until = _time_cuts(times, settings, test_after)
    side = np.select([times <= train_until, times <= validation_until], [TRAIN, VALIDATION], TEST)
    cuts = {"train_until": train_until, "validation_until": validation_until, "test_until": times.max()}
    return _summarise("time", side, groups, notes=_late_classes(outputs, targets[side == TRAIN]), **cuts)


def _summarise(
    method: Literal["hash", "stratified", "time", "none"], side: Indices, groups: Groups, **more: Any
) -> tuple[Sides, SplitSummary]:
    train, validation, test = (np.flatnonzero(side == which) for which in (TRAIN, VALIDATION, TEST))
    summary = SplitSummary(
        method=method,
        train=len(train),
        validation=len(validation),
        test=len(test),
        groups=len(groups),
        **more,
    )
    return Sides(train, validation, test), summary


def _split_by_key(
    groups: Groups, outputs: Outputs, targets: Targets, settings: SplitSettings
) -> tuple[Sides, SplitSummary]:
    side, stratified = deal(groups, outputs, targets, settings)
    if (side == TRAIN).all():
        kind = f"values of {settings.group_by!r}" if settings.group_by else "distinct ids or rows"
        raise InvalidInputError(
            f"No rows can be held out: the {len(groups.of_row)} rows have only {len(groups)} {kind}, and "
            "training needs all of them to see every class. Choose a group_by or id column with more values, "
            "or set split.test and split.validation to 0.",
            option="split",
        )
    notes = [
        f"There are no {name} rows: the rows form only {len(groups)} groups, and training needs the rest."
        for name, which, share in (
            ("validation", VALIDATION, settings.validation),
            ("test", TEST, settings.test),
        )
        if share and not (side == which).any()
    ]
    return _summarise("stratified" if stratified else "hash", side[groups.of_row], groups, notes=notes)


def _refuse_missing_times(times: Floats, settings: SplitSettings) -> None:
    if missing := np.count_nonzero(~np.isfinite(times)):
        raise InvalidInputError(
            f"The time column {settings.time!r} is empty in {missing} of {len(times)} rows, so they cannot "
            "be put in order. Fill them in, leave them out with `where`, or split by group.",
            column=settings.time,
        )


def _time_cuts(times: Floats, settings: SplitSettings, test_after: float | None) -> tuple[float, float]:
    """The last time that trains and the last before the test rows, each as near its share as ties allow."""
    distinct, counts = np.unique(times, return_counts=True)
    needed = 1 + (settings.validation > 0) + (settings.test > 0)
    if len(distinct) < needed:
        raise InvalidInputError(
            f"A split by {settings.time!r} needs {needed} distinct times, one for each side, but there are "
            f"only {len(distinct)}. Add rows from other times, set a share to 0, or split by group.",
            column=settings.time,
        )
    reached = np.cumsum(counts) / len(times)

    def cut_before(end: int, share: float, earliest: int) -> int:
        if not share:
            return end
        return earliest + int(np.abs(reached[earliest:end] - (reached[end] - share)).argmin())

    before_test = cut_before(len(distinct) - 1, settings.test, earliest=int(settings.validation > 0))
    if test_after is not None and distinct[before_test] < test_after < distinct[-1]:
        before_test = int(np.searchsorted(distinct, test_after, side="right")) - 1
    return float(distinct[cut_before(before_test, settings.validation, 0)]), float(distinct[before_test])


def _late_classes(outputs: Outputs, train_targets: Targets) -> list[str]:
    """Time order is never broken for a class's sake: that would leak the future into training."""
    if not outputs.are_classes:
        return []
    counts = np.bincount(train_targets, minlength=len(outputs.names))
    if np.count_nonzero(counts) < 2:
        raise InvalidInputError(
            f"In the oldest rows, which train, {outputs.columns[0]!r} is always "
            f"{outputs.names[counts.argmax()]!r}. Hold out a smaller share, or do not split by time.",
            column=outputs.columns[0],
        )
    late = [outputs.names[index] for index in np.flatnonzero(counts == 0)]
    if not late:
        return []
    return [f"Only a refit learns the classes that first occur after the training period: {listed(late)}."]
