"""Stored tables."""

from datetime import datetime
from typing import Any

from pydantic import Field, Json

from propense.schemas.base import Shape
from propense.schemas.columns import Column
from propense.schemas.pages import Paging
from propense.schemas.reading import ReadOptions
from propense.schemas.where import Where


class UploadOptions(ReadOptions):
    name: str | None = Field(None, max_length=200)
    """What to call the dataset. By default, the file's name."""
    model: str | None = Field(None, max_length=200)
    """A model that will score this file. Its columns are then read by that model's types and spellings."""


class DatasetRows(Shape):
    """The part of a request that says which rows to use."""

    dataset: str = Field(max_length=64)
    """The dataset's id."""
    where: Where = Field(default_factory=dict)
    """Conditions by column, all of which a row must meet."""


class RowFilter(Paging):
    where: Json[Where] | None = None
    """Conditions on the rows, as JSON. `total` then counts those that meet them."""


class ValueFilter(Paging):
    column: str = Field(max_length=10_000)


class ValueCount(Shape):
    value: Any
    """As in the dataset's rows."""
    count: int


class DatasetSummary(Shape):
    id: str
    name: str
    rows: int
    column_count: int
    parent: str | None
    """The dataset that this one was appended to."""
    created_at: datetime


class Dataset(DatasetSummary):
    notes: list[str]
    """All that was assumed or skipped."""
    columns: list[Column]
