"""Reads values of any type as the numbers, booleans or dates that a model expects."""

from typing import Final

import numpy as np
import polars as pl

from propense.schemas.arrays import Floats
from propense.schemas.signature import InputColumn
from propense.schemas.wording import quoted
from propense.tables import dates, numbers
from propense.tables.cells import GAPS, as_text, blank_out, is_among, read_booleans, trim

LARGEST: Final = 1e30
"""Past this, the engine's float32 arithmetic would overflow."""

Reasons = dict[int, str]
"""By row, why its value cannot be used."""

NOT_A_SHARE: Final = (
    "has a percent sign, and this column has held fractions without one; write it as they were (0.5 for 50%)"
)
_EXPECTED = {"number": "a number", "date": "a date such as 2024-01-31", "boolean": "true or false"}
_TWO_WAY = {
    "number": "has two readings; send a JSON number, add a decimal place, or set the decimal option",
    "date": "has two readings; write it as year-month-day, or set the date_order option",
}


def to_floats(values: pl.Series, column: InputColumn) -> tuple[Floats, Reasons]:
    """A gap, and a value that cannot be used, is NaN."""
    floats, reasons = _native(values, column), Reasons()
    if floats is None:
        read, reasons = read_alone(trim(as_text(values)), column)
        floats = _days(read) if column.type == "date" else read.cast(pl.Float64).to_numpy()
    if column.type != "date" and column.spelling.missing:
        floats = np.where(np.isin(floats, numbers.marker_values(column.spelling.missing)), np.nan, floats)
    if any(text.lower().lstrip("+-") in ("inf", "infinity") for text in column.spelling.strays):
        floats = np.where(np.isinf(floats), np.nan, floats)
    if column.type == "boolean":
        bad, why = (floats != 0) & (floats != 1) & ~np.isnan(floats), "is not true or false"
    else:
        bad, why = np.abs(floats) > LARGEST, f"is not a finite number within ±{LARGEST:g}"
    if bad.any():
        reasons |= {row: f"{floats[row]:g} {why}" for row in np.flatnonzero(bad).tolist()}
        floats = np.where(bad, np.nan, floats)
    return floats, reasons


def _native(values: pl.Series, column: InputColumn) -> Floats | None:
    """The quick way, for values that need no interpreting."""
    dtype = values.dtype
    if column.type == "date":
        return _days(values) if dtype == pl.Date or dtype == pl.Datetime else None
    if dtype == pl.Float64:
        return values.to_numpy()
    if dtype.is_numeric() or (dtype == pl.Boolean and (column.type == "boolean" or column.spelling.labels)):
        return values.cast(pl.Float64).to_numpy()
    if dtype == pl.String and column.spelling.decimal != ",":
        plain = values.cast(pl.Float64, strict=False)
        if plain.null_count() == values.null_count():
            return plain.to_numpy()
    return None


def _days(moments: pl.Series) -> Floats:
    dtype = moments.dtype
    per_day = (
        dates.DAY * {"ms": 1e-3, "us": 1, "ns": 1e3}[dtype.time_unit] if isinstance(dtype, pl.Datetime) else 1
    )
    days: Floats = moments.to_physical().cast(pl.Float64).to_numpy() / per_day
    return days


def both_readings(texts: pl.Series, column: InputColumn) -> pl.DataFrame:
    """Trimmed texts by a decimal point and a decimal comma, or with the day first and the month first."""
    if column.type == "date":
        return dates.both_readings(texts, year_first=column.spelling.date_order == "ymd")
    if column.spelling.scale == "share":
        texts = blank_out(texts, _are_percents(texts))
    return numbers.both_readings(texts)


def _are_percents(texts: pl.Series) -> pl.Series:
    return texts.str.contains("[0-9] *%$").fill_null(False)


def read_alone(texts: pl.Series, column: InputColumn) -> tuple[pl.Series, Reasons]:
    """Reads each trimmed text as the training file spelled it or in its canonical form, if that is clear."""
    texts = blank_out(texts, is_among(texts, [*GAPS, *column.spelling.missing]))
    reasons = Reasons()
    if column.type == "boolean":
        values = read_booleans(texts)
    else:
        first, second = both_readings(texts, column)
        choice = column.spelling.date_order if column.type == "date" else column.spelling.decimal
        values = second.fill_null(first) if choice in (",", "mdy") else first.fill_null(second)
        unclear = (first != second).fill_null(False)
        if unclear.any():
            unclear &= _is_unclear(texts, column)
            values = blank_out(values, unclear)
            reasons = _explain(texts, unclear, _TWO_WAY[column.type])
        if column.spelling.labels and values.null_count() > texts.null_count():
            values = values.fill_null(read_booleans(texts).cast(pl.Float64))
    if values.null_count() > texts.null_count():
        unread = values.is_null() & texts.is_not_null() & ~is_among(texts, column.spelling.strays)
        if column.spelling.scale == "share":
            reasons |= _explain(texts, unread & _are_percents(texts), NOT_A_SHARE)
        reasons = _explain(texts, unread, f"is not {_EXPECTED[column.type]}") | reasons
    return values, reasons


def _is_unclear(texts: pl.Series, column: InputColumn) -> pl.Series | bool:
    """Of the texts with two readings. `1.234` is canonical, and `1,234` is clear if training had commas."""
    if column.type == "date":
        return column.spelling.date_order is None
    if column.spelling.decimal == ",":
        return texts.str.contains(".", literal=True)
    return False if column.spelling.has_commas else texts.str.contains(",", literal=True)


def _explain(texts: pl.Series, mask: pl.Series, why: str) -> Reasons:
    return {
        row: f"{quoted(text)} {why}" for row, text in zip(mask.arg_true(), texts.filter(mask), strict=True)
    }
