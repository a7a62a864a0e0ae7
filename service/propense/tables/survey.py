"""Counts what kinds of value each column holds, over all its rows, in bounded memory."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Final

import polars as pl

from propense.tables import dates, numbers
from propense.tables.cells import EXACT_WHOLE, GAPS, PADDING, TRUTHS, as_text, is_among
from propense.tables.raw import RawTable, read_ahead

EXAMPLES: Final = 32
_JUDGED_AT_ONCE: Final = 300_000
_CODE = r"^(?:0[0-9]+|\+[0-9]{8,}|-?[0-9]{19,})$"
_ROUNDED = r"^[1-9](?:[.,][0-9]+)?E\+(?:1[1-9]|[2-9][0-9])$"


class Kind(Enum):
    """A value can be of several kinds."""

    PADDED = auto()
    GAP = auto()
    """A word such as `NA`."""
    VALUE = auto()
    """Neither blank, nor a gap, nor named by `missing`."""
    TRUTH = auto()
    WORD = auto()
    """A value that is neither a number nor a date."""
    NUMBER = auto()
    CODE = auto()
    """Digits that a number would not keep: `00501`, `+4930123456`."""
    LONG = auto()
    """A whole number that only an integer holds exactly."""
    ROUNDED = auto()
    """A long number as a spreadsheet shortens it: `1.23457E+15`."""
    WITH_COMMA = auto()
    SIGNED = auto()
    """With a currency or percent sign."""
    ONLY_POINT = auto()
    ONLY_COMMA = auto()
    TWO_WAY_NUMBER = auto()
    FRACTION_BY_POINT = auto()
    FRACTION_BY_COMMA = auto()
    COMPACT_DATE = auto()
    DATE = auto()
    ONLY_DMY = auto()
    ONLY_MDY = auto()
    TWO_WAY_DATE = auto()
    TIMED = auto()
    ZONED = auto()
    SHORT_YEAR = auto()


@dataclass
class Tally:
    count: int = 0
    examples: Counter[str] = field(default_factory=Counter)
    """All the distinct values with their counts, unless there are `EXAMPLES` or more."""

    @property
    def is_varied(self) -> bool:
        return len(self.examples) >= EXAMPLES

    @property
    def first(self) -> str:
        return next(iter(self.examples))


Survey = defaultdict[Kind, Tally]
_Kinds = Iterator[tuple[Kind, pl.DataFrame]]


def count_misfits(survey: Survey, content: str) -> int:
    """The values that are not a number, a date or a boolean, whichever `content` says."""
    fitting = {
        "number": [Kind.NUMBER],
        "date": [Kind.DATE, Kind.COMPACT_DATE],
        "boolean": [Kind.TRUTH],
        "category": [Kind.VALUE],
    }
    return survey[Kind.VALUE].count - sum(survey[kind].count for kind in fitting[content])


def survey_table(table: RawTable, markers: Sequence[str], year_first: list[int]) -> tuple[int, list[Survey]]:
    """The number of rows, and a survey of each column. `year_first` lists those with dates in that order."""
    surveys = [Survey(Tally) for _ in table.names]
    rows = 0
    waiting: list[pl.DataFrame] = []
    for batch in read_ahead(table.batches()):
        # A short first look lets most columns of measurements take the quick way from then on.
        for part in (batch,) if rows else (batch.head(500), batch.slice(500)):
            waiting += _distinct_values(part, surveys)
            # Judging has a fixed cost, and most batches repeat the values of those before.
            if not rows or sum(map(len, waiting)) >= _JUDGED_AT_ONCE:
                _judge(waiting, surveys, markers, year_first)
                waiting = []
        rows += batch.height
    _judge(waiting, surveys, markers, year_first)
    return rows, surveys


def _distinct_values(batch: pl.DataFrame, surveys: list[Survey]) -> list[pl.DataFrame]:
    """Of all columns in one frame, so that judging a wide table costs no more than a long one."""
    columns = [
        _without_measurements(as_text(cells), survey) for cells, survey in zip(batch, surveys, strict=False)
    ]
    counts = [
        (position, cells.alias("raw").value_counts()) for position, cells in enumerate(columns) if cells.len()
    ]
    if not counts:
        return []
    positions = pl.Series("column", [position for position, _ in counts])
    sizes = pl.Series([frame.height for _, frame in counts])
    distinct = pl.concat([frame for _, frame in counts]).hstack([positions.repeat_by(sizes).explode()])
    # A copy, since polars' texts are views that would keep the whole batch in memory.
    return [distinct.with_columns(pl.col("raw") + "")]


def _judge(
    counted: list[pl.DataFrame], surveys: list[Survey], markers: Sequence[str], year_first: list[int]
) -> None:
    if not counted:
        return
    distinct = counted[0]
    if len(counted) > 1:
        distinct = pl.concat(counted).group_by("column", "raw", maintain_order=True).sum()
    for kind, values in _classify(distinct.drop_nulls("raw"), markers, year_first):
        if values.is_empty():
            continue
        tallies = values.group_by("column").agg(
            pl.col("count").sum().alias("total"), pl.col("text", "count").head(EXAMPLES)
        )
        for position, total, texts, text_counts in tallies.iter_rows():
            tally = surveys[position][kind]
            tally.count += total
            if not tally.is_varied:
                for text, count in sorted(zip(texts, text_counts, strict=True)):
                    tally.examples[text] += count


def _without_measurements(cells: pl.Series, survey: Survey) -> pl.Series:
    """Once a column has shown many fractions with a point, more plain numbers only add to the count."""
    if not (survey[Kind.FRACTION_BY_POINT].is_varied and survey[Kind.ONLY_POINT].is_varied):
        return cells
    plain = cells.cast(pl.Float64, strict=False).is_finite()
    count = int(plain.sum())
    for kind in (Kind.VALUE, Kind.NUMBER, Kind.ONLY_POINT):
        survey[kind].count += count
    return (
        cells.clear() if count + cells.null_count() == cells.len() else cells.filter(~plain.fill_null(False))
    )


def _classify(distinct: pl.DataFrame, markers: Sequence[str], year_first: list[int]) -> _Kinds:
    text = pl.col("text")
    distinct = distinct.with_columns(text=pl.col("raw").str.strip_chars(PADDING))
    yield Kind.PADDED, distinct.filter((text != pl.col("raw")) | (text == ""))
    distinct = distinct.filter(~is_among(distinct["text"], ["", *markers]))
    is_gap = is_among(distinct["text"], GAPS)
    yield Kind.GAP, distinct.filter(is_gap)
    values = distinct.filter(~is_gap)
    yield Kind.VALUE, values
    yield Kind.TRUTH, values.filter(is_among(values["text"], TRUTHS))

    values = values.hstack(numbers.both_readings(values["text"]))
    is_read = pl.col("first").is_not_null() | pl.col("second").is_not_null()
    yield from _number_kinds(values.filter(is_read))

    others = values.filter(~is_read).drop("first", "second")
    may_be_date = others["text"].str.contains(dates.LOOKS_LIKE)
    yield Kind.WORD, others.filter(~may_be_date)
    is_year_first = others["column"].is_in(year_first)
    for choice in (False, True):
        if (part := others.filter(may_be_date & (is_year_first == choice))).height:
            part = part.hstack(dates.both_readings(part["text"], year_first=choice))
            yield Kind.WORD, part.filter(~is_read)
            yield from _date_kinds(part.filter(is_read))


def _one_way_and_two_way(values: pl.DataFrame, first: Kind, second: Kind, both: Kind) -> _Kinds:
    yield first, values.filter(pl.col("second").is_null())
    yield second, values.filter(pl.col("first").is_null())
    yield both, values.filter(pl.col("first") != pl.col("second"))


def _number_kinds(values: pl.DataFrame) -> _Kinds:
    text, by_point, by_comma = pl.col("text"), pl.col("first"), pl.col("second")
    is_integer = text.cast(pl.Int64, strict=False).is_not_null()
    is_long = is_integer & (by_point.abs() >= EXACT_WHOLE)
    yield Kind.NUMBER, values
    yield Kind.CODE, values.filter(text.str.contains(_CODE) & (~is_long | text.str.contains("^[0+]")))
    yield Kind.LONG, values.filter(is_long)
    yield Kind.ROUNDED, values.filter(text.str.contains(_ROUNDED))
    yield Kind.WITH_COMMA, values.filter(text.str.contains(",", literal=True))
    yield Kind.COMPACT_DATE, values.filter(text.str.contains(dates.COMPACT))
    yield Kind.SIGNED, values.filter(text.str.contains(numbers.SIGN))
    yield from _one_way_and_two_way(values, Kind.ONLY_POINT, Kind.ONLY_COMMA, Kind.TWO_WAY_NUMBER)
    for kind, number in ((Kind.FRACTION_BY_POINT, by_point), (Kind.FRACTION_BY_COMMA, by_comma)):
        is_vast = (number.abs() >= EXACT_WHOLE) & ~text.str.contains("^[-+]?[0-9]+$")
        yield kind, values.filter((number != number.floor()) | is_vast)


def _date_kinds(values: pl.DataFrame) -> _Kinds:
    yield Kind.DATE, values
    yield from _one_way_and_two_way(values, Kind.ONLY_DMY, Kind.ONLY_MDY, Kind.TWO_WAY_DATE)
    yield Kind.TIMED, values.filter(pl.coalesce("first", "second").cast(pl.Int64) % dates.DAY != 0)
    yield Kind.ZONED, values.filter(pl.col("text").str.contains(dates.ZONED))
    yield Kind.SHORT_YEAR, values.filter(pl.col("text").str.contains(dates.SHORT_YEAR))
