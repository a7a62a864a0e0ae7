"""Numbers that a workbook or JSON holds as numbers. Unlike the texts beside them, they have one reading."""

import polars as pl

from propense.schemas.reading import ReadOptions
from propense.tables.cells import trim
from propense.tables.numbers import both_readings


def have_decimal_commas(texts: pl.Series, options: ReadOptions) -> bool:
    """If a column's texts have, its own numbers are spelled that way too, so that one mark reads all."""
    marked = trim(texts.filter(texts.str.contains("[0-9][.,][0-9]")).unique())
    if marked.is_empty():
        return False
    by_point, by_comma = both_readings(marked)
    if options.decimal:
        return options.decimal == "," and by_comma.count() > 0
    return by_comma.count() > by_point.count()


def with_commas(numbers: pl.Series) -> pl.Series:
    return numbers.str.replace(".", ",", literal=True)
