"""Fits an `EncoderSpec` to the training rows."""

from collections.abc import Sequence
from typing import Final

import numpy as np
from numpy.typing import NDArray

from propense.learning.encoders.calendar import PARTS, recurring_parts
from propense.learning.encoders.components import fit_projection
from propense.learning.encoders.encoder import Encoder
from propense.learning.encoders.ramps import MAX_BINS, MAX_CUTS, place_ramps
from propense.schemas.arrays import FIRST_LEVEL_CODE, MISSING_CODE, Floats, Indices, Rows
from propense.schemas.encoding import (
    CalendarPart,
    CategoryCoding,
    EncoderSpec,
    InputSettings,
    NumberCoding,
    Scaling,
)
from propense.schemas.signature import Signature

MAX_LEVEL_FEATURES: Final = 2000
"""Over all categories, so that many large ones keep fewer levels each."""
_FEW_LEVELS: Final = 32
_LEAST_LEVEL_ROWS: Final = 5
_LEAST_SPREAD: Final = 1e-100


def sample_of(index: Indices, size: int) -> Indices:
    """At most `size` of the rows, in their order, and the same ones each time."""
    if len(index) <= size:
        return index
    return index[np.sort(np.random.default_rng(0).choice(len(index), size, replace=False))]


def most_features(settings: InputSettings, numeric: int, levels: Sequence[int]) -> int:
    """The width to expect of columns that have no gaps and are not dates."""
    ramps = min(settings.bins * numeric, MAX_BINS) + MAX_CUTS if settings.bins and numeric else 0
    most = _most_levels(settings, levels)
    return numeric + ramps + sum(min(count, most + 1) for count in levels)


def plan_encoder(
    signature: Signature,
    rows: Rows,
    train: Indices,
    sample: Indices,
    answers: NDArray[np.float32],
    settings: InputSettings,
) -> EncoderSpec:
    """Ranges and counts come from all of `train`; the rest from its `sample`, whose targets are `answers`."""
    levels = [len(column.levels) for column in signature.categorical]
    most = _most_levels(settings, levels)
    spec = EncoderSpec(
        scaling=settings.scaling,
        numbers=_plan_numbers(signature, rows, train, sample, answers, settings),
        categories=[_plan_category(rows.codes[train, at], count, most) for at, count in enumerate(levels)],
    )
    if settings.pca is None:
        return spec
    projection = fit_projection(Encoder(spec).encode(rows.take(sample)), settings.pca)
    return spec.model_copy(update={"projection": projection})


def _most_levels(settings: InputSettings, levels: Sequence[int]) -> int:
    most = settings.max_levels
    while most > _FEW_LEVELS and sum(min(count, most) for count in levels) > MAX_LEVEL_FEATURES:
        most = most * 9 // 10
    return most


def _plan_category(codes: NDArray[np.int32], levels: int, most: int) -> CategoryCoding:
    counts = np.bincount(codes, minlength=FIRST_LEVEL_CODE + levels)
    per_level = counts[FIRST_LEVEL_CODE:]
    if levels > _FEW_LEVELS:
        levels = int(np.count_nonzero(per_level >= _LEAST_LEVEL_ROWS))
    kept = per_level[: min(levels, most)]
    missing = counts[MISSING_CODE]
    return CategoryCoding(
        shares=(kept / len(codes)).tolist(),
        pooled=(len(codes) - missing - kept.sum()) / len(codes),
        missing=missing / len(codes),
    )


def _plan_numbers(
    signature: Signature,
    rows: Rows,
    train: Indices,
    sample: Indices,
    answers: NDArray[np.float32],
    settings: InputSettings,
) -> list[NumberCoding]:
    sources: list[tuple[int, CalendarPart | None]] = [(at, None) for at in range(len(signature.numeric))]
    for at, column in enumerate(signature.numeric):
        if column.type == "date":
            sources += [(at, part) for part in recurring_parts(rows.numbers[sample, at])]

    def read(index: Indices, at: int, part: CalendarPart | None) -> Floats:
        values = rows.numbers[:, at].take(index)
        return PARTS[part](values) if part else values

    codings = [_plan_number(read(train, *source), *source, settings.scaling) for source in sources]
    if not settings.bins:
        return codings
    ramps = place_ramps([read(sample, *source) for source in sources], answers, settings.bins)
    return [coding.model_copy(update={"ramps": own}) for coding, own in zip(codings, ramps, strict=True)]


def _ordered(values: Floats) -> Floats:
    ordered = np.sort(values)
    return ordered[: np.searchsorted(ordered, np.nan)]


def _plan_number(values: Floats, column: int, part: CalendarPart | None, scaling: Scaling) -> NumberCoding:
    known = _ordered(values)
    flagged = part is None and 0 < len(known) < len(values)
    if not len(known):
        known = np.zeros(1)
    center, spread = _center_and_spread(known, scaling)
    return NumberCoding(
        column=column,
        part=part,
        center=center,
        spread=spread if spread > _LEAST_SPREAD else 1,
        low=known[0],
        high=known[-1],
        fill=_median(known),
        flagged=flagged,
    )


def _median(ordered: Floats) -> float:
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def _center_and_spread(ordered: Floats, scaling: Scaling) -> tuple[float, float]:
    low, high = float(ordered[0]), float(ordered[-1])
    match scaling:
        case "none":
            return 0, 1
        case "minmax":
            return (low + high) / 2, (high - low) / 2
        case "unit":
            return low, high - low
        case "standard":
            return float(ordered.mean()), float(ordered.std()) if high > low else 0
        case "robust":
            median = _median(ordered)
            spread = float(ordered[len(ordered) * 3 // 4] - ordered[len(ordered) // 4])
            if spread == 0 and high > low:
                spread = float(np.median(np.abs(ordered[ordered != median] - median)))
            return median, spread
