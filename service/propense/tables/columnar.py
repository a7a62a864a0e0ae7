"""Parquet and Arrow, whose columns come with types."""

from collections.abc import Iterator
from typing import IO

import polars as pl

from propense.errors import InvalidInputError
from propense.schemas.reading import ReadLimits
from propense.tables.footprints import unpacked_size
from propense.tables.json_columns import too_deep
from propense.tables.raw import BATCH_CELLS, RawTable, Request, check_size, name_columns, numbered


def read_columnar(file: IO[bytes], request: Request) -> RawTable:
    try:
        data = file.read()
        check_size(unpacked_size(data), request.limits)
        whole = _open(data)
        notes: list[str] = []
        empty = _leaves(pl.DataFrame(schema=whole.collect_schema()), request.limits)
        names = name_columns([name for name, _ in empty], request, notes)
        rows = whole.height if isinstance(whole, pl.DataFrame) else whole.select(pl.len()).collect().item()
    except (OSError, TypeError, ValueError) as error:
        raise pl.exceptions.ComputeError(str(error)) from error
    if not names:
        raise InvalidInputError("The file has no columns. Send a table.")
    check_size(rows * len(names), request.limits)

    def batches() -> Iterator[pl.DataFrame]:
        size, step = 0, max(1000, BATCH_CELLS // len(names))
        for start in range(0, rows, step):
            leaves = _leaves(_collect(whole.slice(start, step)), request.limits)
            batch = pl.DataFrame({str(position): cells for position, (_, cells) in enumerate(leaves)})
            size += _text_size(batch)
            check_size(size, request.limits)
            yield numbered(batch, start + 1)

    own = {position for position, (_, cells) in enumerate(empty) if cells.dtype.is_numeric()}
    return RawTable(names, batches, notes, unit="row", own_numbers=own)


def _leaves(frame: pl.DataFrame, limits: ReadLimits, depth: int = 1) -> list[tuple[str, pl.Series]]:
    """A struct's fields become `outer.inner`, like the keys of an object in JSON."""
    if depth > limits.max_nesting:
        raise too_deep(limits)
    leaves = []
    for cells in frame:
        if isinstance(cells.dtype, pl.Struct):
            inner = _leaves(cells.struct.unnest(), limits, depth + 1)
            leaves += [(f"{cells.name}.{name}", values) for name, values in inner]
        else:
            leaves.append((cells.name, cells))
    return leaves


def _open(data: bytes) -> pl.DataFrame | pl.LazyFrame:
    if data.startswith(b"PAR1"):
        return pl.scan_parquet(data)
    return pl.scan_ipc(data) if data.startswith(b"ARROW1") else pl.read_ipc_stream(data)


def _collect(part: pl.DataFrame | pl.LazyFrame) -> pl.DataFrame:
    try:
        return part if isinstance(part, pl.DataFrame) else part.collect()
    except OSError as error:
        # The bytes are in memory, so this is a decompressor's complaint.
        raise pl.exceptions.ComputeError(str(error)) from error


def _text_size(batch: pl.DataFrame) -> int:
    """A dictionary stores a long text once, however many rows repeat it."""
    texts = (cells.cast(pl.String) for cells in batch if cells.dtype in (pl.String, pl.Categorical, pl.Enum))
    return sum(int(cells.str.len_bytes().cast(pl.Int64).sum()) for cells in texts)
