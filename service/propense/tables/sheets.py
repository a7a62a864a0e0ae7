"""Excel workbooks, old and new."""

import re
import zipfile
from collections.abc import Iterator

import fastexcel
import polars as pl

from propense.errors import InvalidInputError
from propense.schemas.reading import ReadLimits, ReadOptions
from propense.schemas.wording import listed, quoted
from propense.tables.grid import even_rows, tidy_table
from propense.tables.layout import HEAD_ROWS, Record, find_layout, first_line
from propense.tables.own_numbers import have_decimal_commas, with_commas
from propense.tables.raw import RawTable, Request, check_size, check_width

_BYTES_PER_CELL = 32
_FILLED_CELL = re.compile(rb"""\sr=["']([A-Za-z]{1,7})([0-9]{1,10})["'][^>/]*>""")


def check_workbook(archive: zipfile.ZipFile, limits: ReadLimits) -> None:
    """The Excel reader lays a sheet out in full, so one cell in a far corner would cost gigabytes."""
    check_size(sum(member.file_size for member in archive.infolist()), limits)
    for member in archive.infolist():
        rows = columns = 0
        with archive.open(member) as part:
            end = b""
            while chunk := part.read(1 << 22):
                if cells := _FILLED_CELL.findall(end + chunk):
                    letters, numbers = map(set, zip(*cells, strict=True))
                    columns = max(columns, *map(_column_number, letters))
                    rows = max(rows, *map(int, numbers))
                end = chunk[-200:]
        check_width(columns, limits)
        check_size(rows * columns * _BYTES_PER_CELL, limits)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters.upper())))


def read_sheet(data: bytes, request: Request) -> RawTable:
    book = fastexcel.read_excel(data)
    name, cells = _choose_sheet(book, request.options.sheet)
    check_width(cells.width, request.limits)
    cells, own_numbers = _with_one_mark(book, name, cells, request.options)
    start = first_line(request.options)
    rows = cells.slice(start - 1, HEAD_ROWS).iter_rows()
    layout = find_layout(
        [Record(line, [cell or "" for cell in row]) for line, row in enumerate(rows, start)], request
    )
    if len(book.sheet_names) > 1 and request.options.sheet is None:
        others = listed(other for other in book.sheet_names if other != name)
        layout.notes.insert(0, f"Read the sheet {quoted(name)}; set sheet to read {others}.")

    def batches() -> Iterator[pl.DataFrame]:
        yield even_rows(cells.slice(layout.first_line - 1), layout.first_line)

    table = tidy_table(layout, batches, request, delimiter=None, unit="row")
    table.own_numbers = own_numbers
    return table


def _with_one_mark(
    book: fastexcel.ExcelReader, name: str, cells: pl.DataFrame, options: ReadOptions
) -> tuple[pl.DataFrame, set[int]]:
    """The cells, and the columns whose fractions are numbers of the sheet's own, still with a point."""
    if options.decimal != "," and not any(texts.str.contains("[0-9],[0-9]").any() for texts in cells):
        return cells, set(range(cells.width))
    # The reader does not say which cells are numbers, but it reads only those as moments.
    moments = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="datetime").to_polars()
    columns, own_numbers = [], set()
    for position, (texts, moment) in enumerate(zip(cells, moments, strict=True)):
        is_own = moment.is_not_null() & texts.str.contains(r"^-?[0-9]+\.[0-9e-]+$").fill_null(False)
        if is_own.any() and have_decimal_commas(texts.filter(~is_own), options):
            texts = with_commas(texts).zip_with(is_own, texts)
        elif is_own.any():
            own_numbers.add(position)
        columns.append(texts)
    return pl.DataFrame(columns), own_numbers


def _choose_sheet(book: fastexcel.ExcelReader, wanted: str | None) -> tuple[str, pl.DataFrame]:
    """The one asked for, else the first that shows a table, else the first that holds anything."""
    names = book.sheet_names
    if wanted is not None:
        by_number = {str(number): name for number, name in enumerate(names, 1)}
        name = wanted if wanted in names else by_number.get(wanted)
        if name is None:
            raise InvalidInputError(
                f"There is no sheet {quoted(wanted)}. Set sheet to one of {listed(names)}.",
                option="sheet",
                choices=names,
            )
        return name, _cells(book, name)[0]
    lesser = []
    for name in names:
        cells, visible = _cells(book, name)
        if visible and min(cells.shape) > 1:
            return name, cells
        if cells.width:
            lesser.append((name, cells))
    if not lesser:
        raise InvalidInputError("The workbook is empty. Send one with a table.")
    return lesser[0]


def _as_shown(texts: pl.Series) -> pl.Series:
    """The reader gives a time of day a date, and a date a time."""
    if not texts.str.contains(":", literal=True).any():
        return texts
    return texts.str.replace(r"^1899-12-31 ([0-9:.]+)$|^([0-9]{4}-[0-9-]{5}) 00:00:00$", "${1}${2}")


def _cells(book: fastexcel.ExcelReader, name: str) -> tuple[pl.DataFrame, bool]:
    """A sheet as text, and whether it is visible."""
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    texts = sheet.to_polars()
    # As text, the reader rounds to nine decimals.
    numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = {}
    for position, (text, number) in enumerate(zip(texts, numbers, strict=True)):
        rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        columns[str(position)] = number.cast(pl.String).zip_with(rounded, _as_shown(text))
    return pl.DataFrame(columns), sheet.visible == "visible"
