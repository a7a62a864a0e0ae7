"""Reads a stored table, or the rows of it that a `where` selects."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from propense.errors import InvalidInputError
from propense.schemas.columns import Column
from propense.schemas.where import Where
from propense.schemas.wording import hint, quoted
from propense.tables.cells import EXACT_WHOLE, as_text
from propense.tables.filters import predicate
from propense.tables.raw import ROW, unread_name

__all__ = ["ROW", "StoredTable"]

_ROWS_PER_READ = 100_000


class StoredTable:
    """Its frames hold the columns asked for, `ROW`, and the text of those columns' unread cells."""

    def __init__(self, path: Path, columns: Sequence[Column], where: Where | None = None) -> None:
        self._scan = pl.scan_parquet(path, glob=False)
        self.columns = columns
        self._columns = {column.name: column for column in columns}
        self._predicates = [
            predicate(self.column(name), self.schema[name], condition)
            for name, condition in (where or {}).items()
        ]

    @cached_property
    def schema(self) -> pl.Schema:
        return self._scan.collect_schema()

    def column(self, name: str) -> Column:
        if name not in self._columns:
            raise InvalidInputError(
                f"The dataset has no column {quoted(name)}. {hint(name, self._columns)}", column=name
            )
        return self._columns[name]

    def count(self) -> int:
        return int(self._filtered(self._scan).select(pl.len()).collect().item())

    def read(self, names: Sequence[str]) -> pl.DataFrame:
        return self._select(self._scan, names).collect()

    def batches(self, names: Sequence[str], size: int) -> Iterator[pl.DataFrame]:
        """None is empty, and none has more than `size` rows."""
        step = size * max(1, min(_ROWS_PER_READ, 5_000_000 // max(1, len(names))) // size)
        for start in range(0, self._scan.select(pl.len()).collect().item(), step):
            yield from self._select(self._scan.slice(start, step), names, start).collect().iter_slices(size)

    def page(self, offset: int, limit: int) -> list[dict[str, Any]]:
        """Rows for JSON: dates in ISO form, whole numbers as integers, and gaps as None."""
        frame = self._filtered(self._scan).slice(min(offset, 2**31), limit).collect().to_dict()
        columns = [_json_values(frame[name]) for name in self._columns]
        return [dict(zip(self._columns, row, strict=True)) for row in zip(*columns, strict=True)]

    def value_counts(self, name: str, offset: int, limit: int) -> tuple[list[tuple[Any, int]], int]:
        """A page of a column's values in ascending order with their counts, and the number of values."""
        values = pl.selectors.by_name(self.column(name).name).as_expr().alias("value")
        counts = self._filtered(self._scan).select(values).drop_nulls().group_by("value").len().collect()
        page = counts.sort("value").slice(offset, limit)
        return list(zip(_json_values(page["value"]), page["len"], strict=True)), len(counts)

    def _filtered(self, scan: pl.LazyFrame) -> pl.LazyFrame:
        return scan.filter(self._predicates) if self._predicates else scan

    def _select(self, scan: pl.LazyFrame, names: Sequence[str], first_row: int = 0) -> pl.LazyFrame:
        wanted = [self.column(name).name for name in dict.fromkeys(names)]
        wanted += [name for name in map(unread_name, wanted) if name in self.schema]
        rows = self._filtered(scan.with_row_index(ROW, first_row))
        return rows.select(pl.selectors.by_name(wanted), pl.col(ROW).cast(pl.Int64))


def _json_values(values: pl.Series) -> list[Any]:
    if values.dtype.is_temporal():
        return as_text(values).to_list()
    items = values.to_list()
    if values.dtype.is_float():
        return [int(x) if x is not None and x.is_integer() and abs(x) < EXACT_WHOLE else x for x in items]
    return items
