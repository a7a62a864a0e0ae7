"""A file's names and cells before any type is decided, whatever its format."""

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Final, TypeVar

import polars as pl

from propense.errors import InvalidInputError, TooLargeError
from propense.schemas.columns import DecimalMark
from propense.schemas.reading import ReadLimits, ReadOptions
from propense.schemas.wording import quoted
from propense.tables.cells import PADDING

Batch = TypeVar("Batch")

# Users' names are trimmed, so a name that starts with a space is never theirs.
LINE: Final = " line"
ROW: Final = " row"

BATCH_CELLS: Final = 2_500_000


def unread_name(name: str) -> str:
    """The column that keeps the text of those cells of `name` which gave no value."""
    return f" unread {name}"


@dataclass(frozen=True)
class Request:
    """What the caller of a reader knows and allows."""

    options: ReadOptions
    limits: ReadLimits
    expected: Collection[str] = ()
    """Names that the header is likely to hold."""
    every_row: bool = False
    """A prediction answers row by row, so empty rows and totals stay."""


@dataclass
class RawTable:
    names: list[str]
    batches: Callable[[], Iterator[pl.DataFrame]]
    """Can be called again. Columns are named by position, because polars reads some names as patterns;
    `LINE` follows them."""
    notes: list[str] = field(default_factory=list)
    """Complete once the batches have been read."""
    unnamed: Collection[int] = ()
    delimiter: str | None = None
    """None where the format has numbers of its own."""
    unit: str = "line"
    """What `LINE` counts."""
    own_numbers: Collection[int] = ()
    """The columns whose fractions are the format's own, and so have a point whatever the texts have."""

    @property
    def usual_decimal(self) -> DecimalMark | None:
        return "." if self.delimiter in (",", None) else None

    def line_of(self, position: int, text: str) -> int | None:
        for batch in self.batches():
            cells = pl.nth(position).cast(pl.String).str.strip_chars(PADDING)
            if (lines := batch.filter(cells == text)[LINE]).len():
                return int(lines[0])
        return None


def read_ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Reads the next batch on another thread while the caller works on this one."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = reader.submit(next, batches, None)
            yield batch


def numbered(frame: pl.DataFrame, first_line: int) -> pl.DataFrame:
    lines = pl.Series(LINE, range(first_line, first_line + frame.height), dtype=pl.Int64)
    return frame.hstack([lines])


def name_columns(cells: Sequence[str], request: Request, notes: list[str]) -> list[str]:
    check_width(len(cells), request.limits)
    given = [" ".join(cell.strip(PADDING).splitlines()) for cell in cells]
    taken = set(given)
    repeats: dict[str, int] = {}
    names = []
    for number, name in enumerate(given, 1):
        if name in repeats and request.options.duplicates is None:
            raise InvalidInputError(
                f"Columns {given.index(name) + 1} and {number} are both named {quoted(name)}. Rename one, "
                "set duplicates=rename, or set header if this is not the row of names.",
                column=name,
                option="duplicates",
                choices=["rename"],
            )
        if name and name not in repeats:
            repeats[name] = 1
            names.append(name)
            continue
        stem, suffix = (name, repeats[name] + 1) if name else ("column", number)
        while f"{stem}_{suffix}" in taken:
            suffix += 1
        names.append(f"{stem}_{suffix}")
        taken.add(names[-1])
        if name:
            repeats[name] = suffix
            notes.append(f"Column {number} repeats the name {quoted(name)} and is now {quoted(names[-1])}.")
    return names


def check_width(columns: int, limits: ReadLimits) -> None:
    if columns > limits.max_columns:
        raise InvalidInputError(
            f"The table has {columns:,} columns or more, and the limit is {limits.max_columns:,}. "
            "Remove some, or raise the limit on columns."
        )


def check_size(unpacked: int, limits: ReadLimits) -> None:
    if unpacked > limits.max_unpacked_bytes:
        raise TooLargeError(
            f"Unpacked, the file is past the limit of {limits.max_unpacked_bytes:,} bytes. "
            "Send fewer rows or columns, or raise the limit on unpacked bytes."
        )
