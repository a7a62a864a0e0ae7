"""A stored table's columns: their types, spellings and profiles."""

from typing import Literal, TypeAlias

from propense.schemas.base import Shape

ColumnType: TypeAlias = Literal["number", "category", "boolean", "date", "id", "text"]


class Spelling(Shape):
    """How a file wrote a column's values, so that the same spelling is accepted at prediction."""

    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    missing: list[str] = []
    """Values that the `missing` option named."""


class Column(Shape):
    name: str
    type: ColumnType
    missing: int
    spelling: Spelling = Spelling()


class TableSummary(Shape):
    rows: int
    columns: list[Column]
    notes: list[str]
    """All that was assumed or skipped."""
