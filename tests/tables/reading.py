"""The upload's reading path, without a server."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from propense.schemas.reading import ReadLimits, ReadOptions
from propense.tables.ingest import ingest
from propense.tables.stored import StoredTable


@dataclass
class Read:
    rows: list
    columns: dict
    notes: str

    @property
    def types(self):
        return {name: column.type for name, column in self.columns.items()}

    def values(self, name):
        return [row[name] for row in self.rows]


def read(content, limits=None, **options):
    with tempfile.TemporaryDirectory() as folder:
        source, stored = Path(folder, "upload"), Path(folder, "table.parquet")
        source.write_bytes(content.encode() if isinstance(content, str) else content)
        summary = ingest(source, stored, ReadOptions(**options), ReadLimits(**limits or {}))
        rows = StoredTable(stored, summary.columns).page(0, summary.rows)
    assert len(rows) == summary.rows
    return Read(rows, {column.name: column for column in summary.columns}, " ".join(summary.notes))


def read_column(values, name="value", **options):
    """Beside a second column, so that an empty cell is not an empty row."""
    lines = [f'"{value}",{"ab"[row % 2]}' for row, value in enumerate(values)]
    return read("\n".join([f"{name},other", *lines]), **options)
