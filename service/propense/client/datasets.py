"""Calls on datasets, and the many ways in which a call may name its data."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

from propense.client import frames
from propense.client.connection import Connection, parse
from propense.client.encoding import route, to_json
from propense.client.files import FilePath
from propense.client.options import Conditions, ReadOptions
from propense.errors import InvalidInputError, NotFoundError
from propense.schemas.datasets import Dataset, DatasetSummary, ValueCount
from propense.schemas.pages import Page
from propense.schemas.wording import hint, quoted

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

Record: TypeAlias = Mapping[str, Any]
Table: TypeAlias = "FilePath | Sequence[Record] | pd.DataFrame | pl.DataFrame"
Stored: TypeAlias = DatasetSummary | str
"""A dataset, its id or its name."""
Data: TypeAlias = "Stored | Table"
"""A stored dataset, or a table to upload first."""

_ID = re.compile("[0-9a-f]{16}")


class DatasetCalls(Connection):
    def upload(
        self,
        table: Table,
        *,
        name: str | None = None,
        model: str | None = None,
        **options: Unpack[ReadOptions],
    ) -> Dataset:
        """Stores a file, records or a frame. With `model`, its columns are read by that model's types."""
        if name is None and isinstance(table, str | os.PathLike):
            name = Path(table).stem[:200]
        return self._store(route("datasets"), table, {"name": name, "model": model, **options})

    def append(
        self, dataset: Stored, table: Table, *, name: str | None = None, **options: Unpack[ReadOptions]
    ) -> Dataset:
        """A new dataset of this one's rows and the table's. It keeps the name, and retraining finds it."""
        path = route("datasets", self._find_id(dataset), "append")
        return self._store(path, table, {"name": name, **options}, keeps_types=True)

    def datasets(self, limit: int | None = None) -> list[DatasetSummary]:
        """Newest first."""
        return self._list(Page[DatasetSummary], route("datasets"), limit)

    def dataset(self, dataset: Stored) -> Dataset:
        return self._get(Dataset, route("datasets", self._find_id(dataset)))

    def rows(
        self, dataset: Stored, limit: int | None = 100, *, offset: int = 0, where: Conditions | None = None
    ) -> list[dict[str, Any]]:
        path = route("datasets", self._find_id(dataset), "rows")
        return self._list(Page[dict[str, Any]], path, limit, offset=offset, where=where)

    def column_values(self, dataset: Stored, column: str, limit: int | None = None) -> list[ValueCount]:
        """A column's distinct values, ascending."""
        path = route("datasets", self._find_id(dataset), "values")
        return self._list(Page[ValueCount], path, limit, column=column)

    def delete_dataset(self, dataset: Stored) -> None:
        """Takes a name only while one dataset has it."""
        self._send("DELETE", route("datasets", self._find_id(dataset, only_one=True)))

    def _find_id(self, dataset: Stored, *, only_one: bool = False) -> str:
        """A name means the newest dataset that has it."""
        if isinstance(dataset, DatasetSummary):
            return dataset.id
        if _ID.fullmatch(dataset):
            return dataset
        stored = self.datasets()
        ids = [each.id for each in stored if each.name == dataset]
        if not ids:
            names = dict.fromkeys(each.name for each in stored)
            advice = hint(dataset, names, "datasets") if names else "Upload one first."
            raise NotFoundError(f"There is no dataset {quoted(dataset)}. {advice}")
        if only_one and len(ids) > 1:
            raise InvalidInputError(f"{len(ids)} datasets are named {quoted(dataset)}. Give the id of one.")
        return ids[0]

    def _stored_id(self, data: Data, model: str | None = None) -> str:
        """Text with an ending or a slash is a file, so that a wrong folder never picks an old upload."""
        if isinstance(data, DatasetSummary) or (
            isinstance(data, str) and not re.search(r"[/\\]|\.\w+$", data)
        ):
            return self._find_id(data)
        return self.upload(data, model=model).id

    def _store(self, path: str, table: Table, query: dict[str, Any], *, keeps_types: bool = False) -> Dataset:
        with _as_file(table) as (file, categories):
            if categories and not keeps_types:
                own = query.get("type", [])
                query["type"] = [f"{name}:category" for name in categories]
                query["type"] += [own] if isinstance(own, str) else own
            with self._post_file(path, file, query) as response:
                return parse(Dataset, response)


@contextmanager
def _as_file(table: Table) -> Iterator[tuple[FilePath, list[str]]]:
    """A file to send, and the columns that must be declared as categories."""
    if isinstance(table, str | os.PathLike):
        yield table, []
        return
    with tempfile.TemporaryDirectory(prefix="propense-") as folder:
        file = Path(folder) / "table"
        if frames.is_frame(table):
            frame = frames.to_polars(table)
            frame.write_parquet(file, compression="lz4")
            yield file, frames.coded_categories(frame)
        else:
            file.write_bytes(to_json(as_records(table)))
            yield file, []


def as_records(rows: Any) -> Sequence[Record]:
    if isinstance(rows, Sequence) and (not rows or isinstance(rows[0], Mapping)):
        return rows
    raise InvalidInputError(
        f"The rows are a {type(rows).__name__} that cannot be read as a table. "
        "Give a path, a list of dicts, or a pandas or polars DataFrame."
    )
