"""Parquet and Arrow, whose columns come with types."""

from collections.abc import Iterator
from typing import IO

import polars as pl

from propense.errors import InvalidInputError
from propense.schemas.reading import ReadLimits
from propense.tables.raw import BATCH_CELLS, RawTable, Request, check_size, name_columns, numbered

_BYTES_PER_CELL = 8


def read_columnar(file: IO[bytes], magic: bytes, request: Request) -> RawTable:
    try:
        whole = _open(file.read(), magic)
        schema = whole.collect_schema()
        notes: list[str] = []
        names = name_columns(schema.names(), request, notes)
        rows = whole.height if isinstance(whole, pl.DataFrame) else whole.select(pl.len()).collect().item()
    except (OSError, TypeError, ValueError) as error:
        raise pl.exceptions.ComputeError(str(error)) from error
    if not names:
        raise InvalidInputError("The file has no columns. Send a table.")
    fixed_size = rows * len(names) * _BYTES_PER_CELL
    check_size(fixed_size, request.limits)

    def batches() -> Iterator[pl.DataFrame]:
        size, step = fixed_size, max(1000, BATCH_CELLS // len(names))
        for start in range(0, rows, step):
            batch = _collect(whole.slice(start, step))
            batch.columns = [str(position) for position in range(len(names))]
            size = _add_text_size(size, batch, request.limits)
            yield numbered(batch, start + 1)

    return RawTable(names, batches, notes, unit="row")


def _open(data: bytes, magic: bytes) -> pl.DataFrame | pl.LazyFrame:
    if magic.startswith(b"PAR1"):
        return pl.scan_parquet(data)
    return pl.scan_ipc(data) if magic.startswith(b"ARROW1") else pl.read_ipc_stream(data)


def _collect(part: pl.DataFrame | pl.LazyFrame) -> pl.DataFrame:
    try:
        return part if isinstance(part, pl.DataFrame) else part.collect()
    except OSError as error:
        # The bytes are in memory, so this is a decompressor's complaint.
        raise pl.exceptions.ComputeError(str(error)) from error


def _add_text_size(size: int, batch: pl.DataFrame, limits: ReadLimits) -> int:
    """A dictionary stores a long text once, however many rows repeat it."""
    lengths = pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String).str.len_bytes().cast(pl.Int64).sum()
    totals = batch.select(lengths)
    size += sum(totals.row(0)) if totals.width else 0
    check_size(size, limits)
    return size
