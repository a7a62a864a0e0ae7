"""Sets apart the rows below a header that are not data: empty ones, totals, footnotes and further tables."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Final

import numpy as np
import polars as pl

from propense.errors import InvalidInputError
from propense.schemas.wording import counted, listed, quoted
from propense.tables.cells import PADDING, trim
from propense.tables.layout import Layout, look, second_table, words_and_values
from propense.tables.raw import LINE, RawTable, Request, name_columns, numbered

WIDTH: Final = " width"
"""How many cells a row had, after the cells and `LINE` in the batches that `tidy_table` takes."""

_AFTER_GAP = " after gap"
_TAIL_ROWS = 12
_TOTAL = re.compile(
    r"(?i)((grand|sub|overall) ?)?(totals?|totale|totaal|sum|summe|gesamt(summe)?|average|mean)"
    r"( ?\(.*\)| all)? ?:?"
)

_Batches = Callable[[], Iterator[pl.DataFrame]]


def tidy_table(
    layout: Layout, batches: _Batches, request: Request, delimiter: str | None, unit: str
) -> RawTable:
    names = name_columns(layout.header, request, layout.notes)
    unnamed = {position for position, cell in enumerate(layout.header) if not cell.strip(PADDING)}

    def tidy_batches() -> Iterator[pl.DataFrame]:
        tidier = _Tidier(layout, request)
        yield from tidier.one_for_each(batches()) if request.every_row else tidier.data_rows(batches())
        table.notes.extend(note for note in tidier.notes() if note not in table.notes)

    table = RawTable(names, tidy_batches, layout.notes, unnamed, delimiter, unit)
    return table


def even_rows(cells: pl.DataFrame, first_line: int) -> pl.DataFrame:
    """A batch for `tidy_table`, from rows of one width on consecutive lines."""
    return numbered(cells, first_line).hstack([pl.Series(WIDTH, np.full(cells.height, cells.width))])


@dataclass
class _Skipped:
    count: int = 0
    lines: list[int] = field(default_factory=list)


class _Tidier:
    """One pass over the rows."""

    def __init__(self, layout: Layout, request: Request) -> None:
        self._layout = layout
        self._request = request
        self._width = len(layout.header)
        self._header = [cell.strip(PADDING) for cell in layout.header]
        # A row need not reach the unnamed columns at the end.
        self._needed = max(
            (number for number, name in enumerate(self._header, 1) if name), default=self._width
        )
        self._skipped: dict[str, _Skipped] = {}
        self._remarks: list[str] = []
        self._in_gap = False

    def notes(self) -> Iterator[str]:
        for action, rows in self._skipped.items():
            more = "..." if rows.count > len(rows.lines) else ""
            yield f"{action}: {counted(rows.count, 'row')} (line {listed(rows.lines)}{more})."
        yield from self._remarks

    def one_for_each(self, batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Leaves out only blank lines, and empty rows in a file with more columns than the model's."""
        has_more = self._width > len(self._request.expected)
        for batch in batches:
            if batch[WIDTH].min() != self._width or (has_more and batch["0"].has_nulls()):
                is_blank_line = batch[WIDTH] <= (1 if self._width > 1 else 0)
                batch = batch.filter(~(self._are_empty(batch) & (is_blank_line | has_more)))
            yield self._finish(batch)

    def data_rows(self, batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """The last rows are held back until it is known whether the table ends with them."""
        held, is_whole = None, True
        for batch in batches:
            rows = self._drop_repeated_headers(self._drop_empty(batch))
            if held is not None:
                if rows.height > _TAIL_ROWS:
                    yield self._finish(held.head(-_TAIL_ROWS))
                    held, is_whole = held.tail(_TAIL_ROWS), False
                rows = pl.concat([held, rows])
            held = rows
            if (end := self._find_second_table(held)) is not None:
                held = held.head(end)
                break
        if held is not None:
            yield self._finish(self._drop_footer(held, is_whole))

    def _finish(self, rows: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame(self._even_out(rows).get_columns()[: self._width + 1])

    def _record(self, action: str, lines: pl.Series) -> None:
        if lines.len():
            rows = self._skipped.setdefault(action, _Skipped())
            rows.count += lines.len()
            rows.lines = (rows.lines + lines.head(5).to_list())[:5]

    def _cells(self, rows: pl.DataFrame, index: int) -> list[str]:
        return [(cell or "").strip(PADDING) for cell in rows.row(index)[: self._width]]

    def _are_empty(self, rows: pl.DataFrame) -> pl.Series:
        empty = rows[WIDTH] <= self._width
        for position in range(self._width):
            if not empty.any():
                break
            empty &= trim(rows.to_series(position)).is_null()
        return empty

    def _drop_empty(self, rows: pl.DataFrame) -> pl.DataFrame:
        empty = self._are_empty(rows)
        rows = rows.hstack([empty.shift(1, fill_value=self._in_gap).alias(_AFTER_GAP)])
        self._in_gap = empty[-1] if rows.height else self._in_gap
        self._record("Skipped as empty", rows[LINE].filter(empty))
        return rows.filter(~empty) if empty.any() else rows

    def _drop_repeated_headers(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Files that were joined end to end repeat their header. In a table of words, it could be data."""
        if self._layout.header_line is None or not any(
            look(self._header[position]) == "word" for position in self._layout.typed
        ):
            return rows
        repeats = ~rows[_AFTER_GAP]
        for position, name in enumerate(self._header):
            repeats &= trim(rows.to_series(position)).fill_null("") == name
            if not repeats.any():
                return rows
        self._record("Skipped as a repeat of the header", rows[LINE].filter(repeats))
        return rows.filter(~repeats)

    def _find_second_table(self, rows: pl.DataFrame) -> int | None:
        """Where the first table ends, if names follow an empty row, perhaps under a title."""
        starts = rows[_AFTER_GAP].arg_true()
        # In a double-spaced file, an empty row means nothing.
        for start in starts if starts.len() <= max(10, rows.height // 3) else ():
            for index in range(start, min(start + 3, rows.height - 1)):
                cells = self._cells(rows, index)
                if start and self._are_names(cells):
                    line = rows[LINE][index]
                    if self._request.options.header is None:
                        raise second_table(self._layout.header_line, line)
                    self._remarks.append(f"Skipped all from line {rows[LINE][start]} on: another table.")
                    return int(start)
                if sum(map(bool, cells)) > 1:
                    break
        return None

    def _are_names(self, cells: list[str]) -> bool:
        filled = [cell for cell in cells if cell]
        if len(filled) < 2 or any(look(cell) != "word" for cell in filled):
            return False
        return cells == self._header or words_and_values(cells, self._layout.typed)[0] > 0

    def _drop_footer(self, rows: pl.DataFrame, is_whole: bool) -> pl.DataFrame:
        for _ in range(min(_TAIL_ROWS, rows.height - 1)):
            cells = self._cells(rows, -1)
            if self._is_footnote(rows):
                kind = "footnote"
            elif self._is_labelled_total(rows, cells) or (is_whole and self._holds_sums(rows, cells)):
                kind = "totals row"
            else:
                break
            text = quoted(", ".join(filter(None, cells)))
            self._remarks.append(f"Skipped the {kind} on line {rows[LINE][-1]}: {text}.")
            rows = rows.head(-1)
        return rows

    def _is_footnote(self, rows: pl.DataFrame) -> bool:
        """A lone text below an empty row, or one that is marked as a remark."""
        for index in range(-1, -min(_TAIL_ROWS, rows.height), -1):
            filled = list(filter(None, self._cells(rows, index)))
            if len(filled) != 1 or self._width == 1 or look(filled[0]) != "word":
                return False
            is_short = rows[WIDTH][index] < self._width
            if is_short and filled[0].startswith(("#", "```", "(", "*")):
                return True
            if rows[_AFTER_GAP][index]:
                return bool(is_short or " " in filled[0])
        return False

    def _is_labelled_total(self, rows: pl.DataFrame, cells: list[str]) -> bool:
        words = [(position, cell) for position, cell in enumerate(cells) if look(cell) == "word"]
        if len(words) != 1 or not _TOTAL.fullmatch(words[0][1]) or "number" not in map(look, cells):
            return False
        position, label = words[0]
        return (trim(rows.to_series(position)) == label).sum() == 1

    def _holds_sums(self, rows: pl.DataFrame, cells: list[str]) -> bool:
        """A row with no label of its own whose every number is the sum of those above it."""
        filled = [position for position, cell in enumerate(cells) if cell]
        if rows.height < 5 or len(filled) == self._width:
            return False
        for position in filled:
            numbers = trim(rows.to_series(position)).cast(pl.Float64, strict=False)
            above, last = numbers.head(-1), numbers[-1]
            if not last or (above != 0).sum() < 3 or not math.isclose(above.sum(), last, rel_tol=1e-6):
                return False
        return True

    def _even_out(self, rows: pl.DataFrame) -> pl.DataFrame:
        widths, choice = rows[WIDTH], self._request.options.ragged
        if widths.min() == widths.max() == self._width:
            return rows
        short, long = widths < self._needed, widths > self._width
        if choice == "skip":
            self._record("Skipped for the wrong number of cells", rows[LINE].filter(short | long))
            return rows.filter(~(short | long))
        refused = long if choice == "pad" else short | long
        if refused.any():
            line, cells = rows.filter(refused).select(LINE, WIDTH).row(0)
            choices = ["skip"] if long.any() else ["pad", "skip"]
            raise InvalidInputError(
                f"Line {line} has {counted(cells, 'cell')}, but the table has "
                f"{counted(self._width, 'column')}. Correct the line (a cell that holds the delimiter needs "
                f"quotes), or set ragged to {' or '.join(choices)}.",
                line=line,
                option="ragged",
                choices=choices,
            )
        self._record("Filled up with gaps", rows[LINE].filter(short))
        return rows
