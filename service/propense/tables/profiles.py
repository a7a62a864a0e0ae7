"""Describes a stored column: its final type, range, histogram and most frequent levels."""

from datetime import datetime, timedelta
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from propense.schemas.columns import Column, Histogram, Level
from propense.tables.cells import as_text
from propense.tables.dates import DAY, MOMENT
from propense.tables.identifiers import type_of_texts, type_of_whole_numbers
from propense.tables.levels import count_levels

_BINS = 20
_TOP_LEVELS = 20
_PERCENTS = (5, 25, 50, 75, 95)
_EPOCH = datetime(1970, 1, 1)


def profile(column: Column, values: pl.Series, *, type_is_fixed: bool) -> Column:
    present = values.alias("").drop_nulls()
    facts: dict[str, Any] = {"missing": values.null_count(), "type": column.type}
    if present.dtype == pl.String:
        distinct = present.unique()
        facts["distinct"] = distinct.len()
        if not type_is_fixed:
            facts["type"] = type_of_texts(column.name, present.len(), distinct)
    elif present.len() and present.dtype != pl.Boolean:
        ordered = np.sort(
            (present.cast(MOMENT).cast(pl.Int64) if column.type == "date" else present).to_numpy()
        )
        facts["distinct"] = 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1]))
        if not type_is_fixed and present.dtype == pl.Int64:
            facts["type"] = type_of_whole_numbers(column.name, ordered, facts["distinct"])
        if facts["type"] == "number":
            facts |= _spread(ordered)
            is_small = facts["quantiles"]["p5"] >= -1 and facts["quantiles"]["p95"] <= 1
            if is_small and present.dtype == pl.Float64 and not column.spelling.scale:
                facts["spelling"] = column.spelling.model_copy(update={"scale": "share"})
        elif facts["type"] == "date":
            facts |= _date_spread(ordered, has_times=present.dtype != pl.Date)
    if facts["type"] in ("category", "boolean"):
        levels = (
            _count_truths(present, column) if facts["type"] == "boolean" else count_levels(as_text(present))
        )
        facts["distinct"] = len(levels)
        facts["top"] = [Level(value=value, count=count) for value, count in levels[:_TOP_LEVELS]]
    return column.model_copy(update=facts)


def _count_truths(truths: pl.Series, column: Column) -> list[tuple[str, int]]:
    true = int(truths.sum())
    counts = zip(column.spelling.labels, (truths.len() - true, true), strict=True)
    return sorted(((label, count) for label, count in counts if count), key=lambda level: -level[1])


def _spread(ordered: NDArray[Any]) -> dict[str, Any]:
    low, high = ordered[0].item(), ordered[-1].item()
    if isinstance(low, int) and high - low < _BINS:
        edges = np.array([float(edge) for edge in range(low, high + 2)])
    else:
        # Weights, since the difference of two extreme numbers can overflow.
        shares = np.linspace(0, 1, _BINS + 1 if high > low else 2)
        edges = low * (1 - shares) + high * shares
    floats = ordered.astype(np.float64, copy=False)
    starts = np.maximum.accumulate(np.searchsorted(floats, edges[1:-1]))
    scale = max(1.0, abs(low), abs(high))
    return {
        "min": low,
        "max": high,
        "mean": float(floats.mean() if scale < 1e290 else (floats / scale).mean() * scale),
        "quantiles": {
            f"p{percent}": float(floats[round(percent / 100 * (len(floats) - 1))]) for percent in _PERCENTS
        },
        "histogram": Histogram(edges=edges.tolist(), counts=np.diff([0, *starts, len(floats)]).tolist()),
    }


def _date_spread(microseconds: NDArray[Any], *, has_times: bool) -> dict[str, Any]:
    unit = 1_000_000 if has_times else DAY

    def iso(units: float) -> str:
        since = timedelta(microseconds=round(units) * unit)
        moment = _EPOCH + max(min(since, datetime.max - _EPOCH), datetime.min - _EPOCH)
        return (moment if has_times else moment.date()).isoformat()

    spread = _spread(microseconds // unit)
    histogram: Histogram = spread["histogram"]
    return {name: iso(spread[name]) for name in ("min", "max", "mean")} | {
        "quantiles": {name: iso(value) for name, value in spread["quantiles"].items()},
        "histogram": Histogram(edges=[iso(float(edge)) for edge in histogram.edges], counts=histogram.counts),
    }
