"""CSV and its kin. polars reads the regular stretches; the csv module reads the rest and names the line."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import IO

import numpy as np
import polars as pl

from propense.errors import InvalidInputError
from propense.tables.cells import PADDING
from propense.tables.grid import WIDTH, even_rows, tidy_table
from propense.tables.layout import HEAD_ROWS, Record, find_layout, first_line
from propense.tables.raw import LINE, RawTable, Request, check_width

# Commas also stand inside numbers and sentences, so they lose a tie.
_DELIMITERS = "\t;|,"
_NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars"}
_SEP_LINE = re.compile(r'"?sep=([\t -!#-~])"?[,;\t ]*\n', re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"(-?[0-9.]+(,[0-9]+)?)?\n?")
_BLOCK = 6 << 20
_LONGEST_LINE = 16 << 20
_IRREGULAR_CELLS = 500_000

csv.field_size_limit(_LONGEST_LINE)


def read_delimited(rewind: Callable[[], IO[str]], request: Request) -> RawTable:
    start = first_line(request.options)
    stated = _SEP_LINE.fullmatch(rewind().readline(100))
    if stated and start == 1:
        start = 2
    text = _from_line(rewind(), start)
    lines = _head_lines(text)
    delimiter = request.options.delimiter or (stated[1] if stated else _detect_delimiter(lines))
    check_width(min((line.count(delimiter) + 1 for line in lines[-3:]), default=0) // 2, request.limits)
    head = list(islice(_records(chain(lines, _lines(text)), delimiter, start), max(1, len(lines))))
    layout = find_layout(head, request)
    if delimiter in _NAMES and not request.options.delimiter and len(layout.header) > 1:
        layout.notes.insert(0, f"Cells are separated by {_NAMES[delimiter]}.")

    def batches() -> Iterator[pl.DataFrame]:
        text = _from_line(rewind(), layout.first_line)
        return _batches(text, delimiter, len(layout.header), layout.first_line)

    return tidy_table(layout, batches, request, delimiter=delimiter, unit="line")


def _read_line(text: IO[str]) -> str:
    line = text.readline(_LONGEST_LINE)
    if len(line) == _LONGEST_LINE:
        raise InvalidInputError(
            f"A line is longer than the limit of {_LONGEST_LINE:,} characters. Put each row on its own line."
        )
    return line


def _lines(text: IO[str]) -> Iterator[str]:
    return iter(lambda: _read_line(text), "")


def _from_line(text: IO[str], line: int) -> IO[str]:
    deque(islice(_lines(text), line - 1), maxlen=0)
    return text


def _head_lines(text: IO[str]) -> list[str]:
    lines, size = [], 0
    for line in islice(_lines(text), HEAD_ROWS):
        lines.append(line)
        size += len(line)
        if size > _BLOCK:
            break
    return lines


def _detect_delimiter(lines: list[str]) -> str:
    """The one that splits the most rows into the same number of cells."""

    def agreement(delimiter: str) -> int:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            widths.update(map(len, csv.reader(lines, delimiter=delimiter, skipinitialspace=True)))
        return max((rows for width, rows in widths.items() if width > 1), default=0)

    sample = "".join(lines)
    present = [delimiter for delimiter in _DELIMITERS if delimiter in sample]
    if present == [","] and _is_column_of_decimals(lines):
        return ";"
    if present in ([], [","]):
        return ","
    scores = {delimiter: agreement(delimiter) for delimiter in present}
    best = max(scores, key=scores.__getitem__)
    # A few semicolons in a single column of text are no delimiter.
    return best if 4 * scores[best] >= sum(not line.isspace() for line in lines) else ","


def _is_column_of_decimals(lines: list[str]) -> bool:
    """A lone name above numbers such as `1,5`."""
    name, *rows = lines
    return "," not in name and all(map(_DECIMAL_COMMA.fullmatch, rows))


def _records(lines: Iterable[str], delimiter: str, line: int) -> Iterator[Record]:
    taken: list[str] = []

    def remember() -> Iterator[str]:
        for text in lines:
            taken.append(text)
            yield text

    reader = csv.reader(remember(), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if len(taken) > 1 or taken[0].count('"') % 2:
                raise InvalidInputError(
                    f'A quote (") on line {line} is not closed where its cell ends. Close it, or double it.',
                    line=line,
                ) from error
            # Padding or words after a closing quote do no harm, and some programs write a quote as \".
            line_text = taken[0].replace('\\"', '""')
            cells = next(csv.reader([line_text], delimiter=delimiter, skipinitialspace=True))
        yield Record(line, cells, len(taken))
        line += len(taken)
        taken.clear()


def _batches(text: IO[str], delimiter: str, width: int, line: int) -> Iterator[pl.DataFrame]:
    schema = {str(position): pl.String() for position in range(width)}
    # Each batch costs a little for each column, so a wide table takes larger ones.
    while block := text.read(max(_BLOCK, min(width * 8000, 4 * _BLOCK))) + _read_line(text):
        # Blank lines at the end must not make the whole block irregular.
        body = block.rstrip("\n") + "\n" if block.endswith("\n\n") else block
        if (frame := _regular_rows(body, delimiter, schema)) is not None:
            yield even_rows(_without_formulas(frame, block), line)
            line += frame.height
            if not (block := block[len(body) :]):
                continue
        lines = [f"{part}\n" for part in block.removesuffix("\n").split("\n")]
        end = line + len(lines)
        # The last record may go on past the block, inside quotes.
        records = _records(chain(lines, _lines(text)), delimiter, line)
        while line < end:
            rows: list[Record] = []
            while line < end and len(rows) * width < _IRREGULAR_CELLS:
                rows.append(next(records))
                line += rows[-1].lines
            yield _without_formulas(_irregular_rows(rows, schema), block)


def _without_formulas(rows: pl.DataFrame, block: str) -> pl.DataFrame:
    """Exports write a code as `="00501"`, so that a spreadsheet keeps its zeros."""
    if '"' not in block or '="' not in block:
        return rows
    return rows.with_columns(pl.col(pl.String).str.replace(r'^="([^"]*)"$', "${1}"))


def _regular_rows(block: str, delimiter: str, schema: dict[str, pl.String]) -> pl.DataFrame | None:
    """None unless each line is one row of the right width. polars itself pads short rows silently."""
    has_quotes = '"' in block
    if delimiter == " " or (has_quotes and _pads_quotes(block, delimiter)):
        return None
    data = (block if block.endswith("\n") else block + "\n").encode()
    codes = np.frombuffer(data, np.uint8)
    lines = np.count_nonzero(codes == ord("\n"))
    spare = np.count_nonzero(codes == ord(delimiter)) - lines * (len(schema) - 1)
    if spare < 0 or (spare and not has_quotes):
        return None
    try:
        frame = pl.read_csv(data, has_header=False, separator=delimiter, schema=schema)
    except (pl.exceptions.PolarsError, OSError):
        return None
    if has_quotes:
        spare -= sum(frame.select(pl.all().str.count_matches(delimiter, literal=True).sum()).row(0))
    return frame if frame.height == lines and not spare else None


def _pads_quotes(block: str, delimiter: str) -> bool:
    """Whether a space stands before an opening quote, which polars would then keep as text."""
    return ' "' in block and re.search(rf'(?:^|[\n{re.escape(delimiter)}]) +"', block) is not None


def _irregular_rows(records: list[Record], schema: dict[str, pl.String]) -> pl.DataFrame:
    width = len(schema)
    widths = [len(record.cells) for record in records]
    for index, record in enumerate(records):
        if len(record.cells) > width and not "".join(record.cells[width:]).strip(PADDING):
            widths[index] = width
    rows = (record.cells[:width] + [""] * (width - len(record.cells)) for record in records)
    frame = pl.DataFrame(dict(zip(schema, zip(*rows, strict=True), strict=True)), schema=schema)
    lines = pl.Series(LINE, [record.line for record in records], dtype=pl.Int64)
    return frame.select(pl.all().replace("", None)).hstack([lines, pl.Series(WIDTH, widths, dtype=pl.Int64)])
