"""A stored table's columns: their types, spellings and profiles."""

from typing import Literal, TypeAlias

from propense.schemas.base import Shape

ColumnType: TypeAlias = Literal["number", "category", "boolean", "date", "id", "text"]
DecimalMark: TypeAlias = Literal[".", ","]
DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"]


class Spelling(Shape):
    """How a file wrote a column's values, so that the same spelling is accepted at prediction."""

    decimal: DecimalMark | None = None
    has_commas: bool = False
    """Whether its numbers held commas, as the decimal mark or between thousands."""
    scale: Literal["percent", "share"] | None = None
    """`percent` if its numbers had that sign; `share` if they had none, and are fractions of about 1."""
    date_order: DateOrder | None = None
    missing: list[str] = []
    """Values that the `missing` option named."""
    strays: list[str] = []
    """Some of the words that stood among its numbers or dates, and counted as gaps."""
    labels: list[str] = []
    """The words for false and for true, in a boolean column or in an input that held only 0 and 1."""


class Level(Shape):
    value: str
    count: int


class Histogram(Shape):
    edges: list[float] | list[str]
    """One more than `counts`. Dates are in ISO form."""
    counts: list[int]


class Column(Shape):
    name: str
    type: ColumnType
    missing: int
    """Cells with no value, the strays among them."""
    strays: int = 0
    """Cells that hold something other than the column's type, such as a word among numbers."""
    distinct: int = 0
    declared: bool = False
    """Whether the `type` option set the type."""
    spelling: Spelling = Spelling()
    min: int | float | str | None = None
    max: int | float | str | None = None
    mean: float | str | None = None
    quantiles: dict[str, float | str] = {}
    """`p5`, `p25`, `p50`, `p75` and `p95` of numbers and dates."""
    histogram: Histogram | None = None
    top: list[Level] = []
    """The most frequent levels of a category or boolean."""


class TableSummary(Shape):
    rows: int
    columns: list[Column]
    notes: list[str]
    """All that was assumed or skipped."""
