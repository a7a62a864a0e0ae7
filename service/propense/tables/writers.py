"""Frames to the bytes of a reply or a download."""

import io
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Literal

import polars as pl
from polars.io.plugins import register_io_source

_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r])"
_NUMBER = r"^[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?$"
_CELLS_PER_READ = 400_000


def write_csv(frame: pl.DataFrame, *, header: bool = True) -> bytes:
    """Lists are joined by `|`. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    buffer = io.BytesIO()
    if header:
        buffer.write(_csv_header(tuple(frame.columns)))
    pl.DataFrame([_csv_cells(cells) for cells in frame]).write_csv(buffer, include_header=False)
    return buffer.getvalue()


@lru_cache(maxsize=32)
def _csv_header(names: tuple[str, ...]) -> bytes:
    return write_csv(
        pl.DataFrame({str(position): [name] for position, name in enumerate(names)}), header=False
    )


def _csv_cells(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.List:
        cells = cells.cast(pl.List(pl.String)).list.join("|")
    elif cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return cells
    texts = cells.cast(pl.String)
    if not texts.str.contains(f"{_FORMULA}|^$").any():
        return texts
    text = pl.first()
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    guarded = pl.when(is_formula).then("'" + text).when(text != "").then(text)
    return texts.to_frame().select(guarded.alias(texts.name)).to_series()


def write_parquet(frame: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    frame.write_parquet(buffer)
    return buffer.getvalue()


def write_arrow(frame: pl.DataFrame) -> bytes:
    """An IPC stream, without the string views that older Arrow libraries cannot read."""
    buffer = io.BytesIO()
    frame.write_ipc_stream(buffer, compat_level=pl.CompatLevel.oldest())
    return buffer.getvalue()


def write_jsonl(frame: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    frame.write_ndjson(buffer)
    return buffer.getvalue()


def _rows_per_piece(table: pl.LazyFrame) -> int:
    """A result is stored in row groups of this size, so that a download decodes each once."""
    return max(100, _CELLS_PER_READ // len(table.collect_schema()))


def sink_pieces(pieces: Iterator[pl.DataFrame], path: Path, group_rows: int | None = None) -> None:
    """Writes one Parquet file as its pieces, of which there is at least one, are made."""
    first = next(pieces)
    source = register_io_source(lambda *_: chain([first], pieces), schema=first.schema)
    source.sink_parquet(path, compression="lz4", row_group_size=group_rows or _rows_per_piece(source))


def stream_file(path: Path, format: Literal["csv", "jsonl"]) -> Iterator[bytes]:
    """A stored Parquet result in pieces, so that memory stays flat."""
    scan = pl.scan_parquet(path, glob=False)
    step = _rows_per_piece(scan)
    for start in range(0, max(1, scan.select(pl.len()).collect().item()), step):
        rows = scan.slice(start, step).collect()
        yield write_csv(rows, header=start == 0) if format == "csv" else write_jsonl(rows)
