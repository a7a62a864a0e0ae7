"""Finds the row of names among the first rows of a sheet or text file."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Final, Literal, NamedTuple, TypeAlias

from propense.errors import InvalidInputError
from propense.schemas.reading import ReadOptions
from propense.schemas.wording import counted, quoted
from propense.tables.cells import GAPS, PADDING
from propense.tables.names import are_evenly_spaced, are_years, count_faults, count_from_zero, join_rows
from propense.tables.raw import Request, check_width

HEAD_ROWS: Final = 120

Look: TypeAlias = Literal["blank", "number", "date", "truth", "word"]
_Test: TypeAlias = Callable[[Sequence[str]], bool]

_DATE = re.compile(
    r"(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|(\d\d?[- ][a-z]{3,9}|[a-z]{3,9} \d\d?,)[- ]\d{2,4})([t ].*)?"
)
_NUMBER = re.compile(r"[-+−(]?[$€£¥]? ?-?[.,]?\d[\d.,'\s]*(e[-+]?\d+)?\s?[$€£%]?\)?")
_UNIT = re.compile(
    r"[(\[].*[)\]]|[%$€£#]|:?-+:?|°.?|[kmcµ]?[gmlsw]|k?wh|h|min|m[2²3³]|[km]?pa|ppm|usd|eur|gbp|units?|pcs|count"
    r"|(year|month|week|day|hour)s|.{1,3}/.{1,3}"
)


class Record(NamedTuple):
    line: int
    cells: list[str]
    lines: int = 1

    @property
    def filled(self) -> list[str]:
        return [text for cell in self.cells if (text := cell.strip(PADDING))]


@dataclass
class Layout:
    header: list[str]
    """Blank where a column has no name."""
    header_line: int | None
    first_line: int
    """Where the data starts."""
    typed: dict[int, Look]
    """The columns that hold something other than words."""
    notes: list[str] = field(default_factory=list)


def first_line(options: ReadOptions) -> int:
    return 1 if options.header in (None, "none") else int(options.header or 1)


def look(cell: str | None) -> Look:
    """A rough reading, which only has to tell names from values."""
    text = (cell or "").strip(PADDING).lower()[:100]
    if not text or text in GAPS:
        return "blank"
    if _DATE.fullmatch(text):
        return "date"
    if _NUMBER.fullmatch(text):
        return "number"
    return "truth" if text in ("true", "false", "yes", "no") else "word"


def words_and_values(cells: Sequence[str | None], typed: dict[int, Look]) -> tuple[int, int]:
    """How many of a row's cells in the typed columns are unlike their column, and how many are like it."""
    looks = [(look(cells[position]), usual) for position, usual in typed.items() if position < len(cells)]
    return sum(seen not in (usual, "blank") for seen, usual in looks), sum(
        seen == usual for seen, usual in looks
    )


def find_layout(head: list[Record], request: Request) -> Layout:
    rows = [row for row in head if "".join(row.cells).strip(PADDING + "`")]
    option = request.options.header
    if not rows:
        where = (
            "The file is empty" if option in (None, "none") else f"The file has nothing from row {option} on"
        )
        raise InvalidInputError(f"{where}. Send a row of names with rows of values below it.")
    check_width(max(len(row.cells) for row in rows[:3]), request.limits)
    named = None if option else _row_with_names(rows, request)
    if named == 0 and request.every_row and not (len(rows) > 1 and _is_units(rows[1])):
        return Layout(rows[0].cells, rows[0].line, rows[0].line + rows[0].lines, {})
    if option == "none":
        return _without_header(rows, _typed_columns(rows))
    if option or named is not None:
        index = named or 0
        layout = _with_header(rows, index, _typed_columns(_first_block(rows[index:])))
        if first_line(request.options) > 1:
            layout.notes.insert(0, f"Skipped all above the header on row {option}.")
        return layout
    return _guess(rows)


def _row_with_names(rows: list[Record], request: Request) -> int | None:
    expected = set(request.expected)
    for index, row in enumerate(rows if expected else ()):
        if 2 * len(expected.intersection(row.filled)) > len(expected):
            return index
    # A prediction that lacks most inputs should be told so, and not be asked for its header.
    return 0 if request.every_row and expected.intersection(rows[0].filled) else None


def _first_block(rows: list[Record]) -> list[Record]:
    """Up to the first empty row, if that leaves enough to judge by."""
    for index, (row, following) in enumerate(pairwise(rows), 1):
        if index > 2 and following.line > row.line + row.lines:
            return rows[:index]
    return rows


def _typed_columns(rows: list[Record]) -> dict[int, Look]:
    body = rows[len(rows) // 2 :]
    width = _usual_width(rows)
    # A wide table shows its header in fewer rows.
    body = [row for row in body if len(row.cells) >= width][: max(5, 5000 // width)]
    typed: dict[int, Look] = {}
    for position in range(width):
        looks = Counter(seen for row in body if (seen := look(row.cells[position])) != "blank")
        if looks and (usual := looks.most_common(1)[0])[0] != "word" and 3 * usual[1] >= 2 * looks.total():
            typed[position] = usual[0]
    return typed


def _usual_width(rows: list[Record]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width))


def _guess(rows: list[Record]) -> Layout:
    typed, width = _typed_columns(rows), _usual_width(rows)
    fullest = max(len(row.filled) for row in rows if len(row.cells) >= width)
    wide = [index for index, row in enumerate(rows) if 2 * len(row.filled) > fullest]
    if not typed:
        index = next((index for index in wide if len(rows[index].filled) >= fullest - 1), wide[0])
        recurring = _recurring(rows[index], rows[index + 1 :])
        if index == 0 and 2 * recurring > fullest and rows[0].cells not in [row.cells for row in rows[1:]]:
            return _without_header(rows, typed)
        return _with_header(rows, index, typed)

    candidates: list[int] = []
    for index, row in enumerate(rows):
        words, values = words_and_values(row.cells, typed)
        is_full = index in wide and len(row.cells) >= width
        has_names = any(earlier in wide and len(rows[earlier].cells) >= width for earlier in candidates)
        if has_names and is_full and (words < 2 or values or _recurring(row, rows[index + 1 :])):
            if words < 2 and not values and len(row.filled) > max(len(rows[i].filled) for i in candidates):
                candidates.append(index)
                continue
            break
        if (words and words >= values) or (is_full and _are_numbered(rows, index, typed)):
            candidates.append(index)
        elif is_full and values:
            break
    if not any(index in wide or len(rows[index].cells) >= width for index in candidates):
        _check_headless(rows, typed, width)
        return _without_header(rows, typed)
    best = max(candidates, key=lambda index: (not _is_units(rows[index]), len(rows[index].filled), index))
    _check_no_table_above(rows[:best], rows[best])
    return _with_two_rows(rows, best, typed) or _with_header(rows, best, typed)


def _recurring(row: Record, below: list[Record]) -> int:
    """How many of a row's words stand again in their column, as a level does and a name does not."""
    others = [
        other.cells for other in below if len(other.cells) == len(row.cells) and other.cells != row.cells
    ]
    return sum(
        look(cell) == "word" and any(other[position] == cell for other in others)
        for position, cell in enumerate(row.cells)
    )


def _stands_out(rows: list[Record], index: int, typed: dict[int, Look], test: _Test) -> bool:
    """Whether a row's cells in the typed columns pass the test, and those of the rows below do not."""
    passes = (
        test([cell for position, cell in enumerate(row.cells) if position in typed]) for row in rows[index:]
    )
    return next(passes) and not any(passes)


def _are_numbered(rows: list[Record], index: int, typed: dict[int, Look]) -> bool:
    """Names that are numbers: years, or 0, 1, 2... beyond what chance gives or above fractions."""
    if _stands_out(rows, index, typed, are_years):
        return True
    below = [cell for row in rows[index + 1 : index + 3] for cell in row.filled]
    is_telling = len(typed) > 3 or 2 * sum("." in cell for cell in below) > len(below)
    return is_telling and _stands_out(rows, index, typed, count_from_zero)


def _is_units(row: Record) -> bool:
    units = [cell for cell in row.filled if _UNIT.fullmatch(cell.lower()) and look(cell) == "word"]
    dashes = row.filled.count("-")
    is_wordy = all(look(cell) in ("word", "blank") for cell in row.filled)
    return bool(units) and is_wordy and 2 * (len(units) + dashes) > len(row.filled)


def _check_headless(rows: list[Record], typed: dict[int, Look], width: int) -> None:
    """Refuses to call a table headless while a row near the top may be its header."""
    for index, row in enumerate(rows[:10]):
        words, values = words_and_values(row.cells, typed)
        is_odd = index == 0 and (words or len(row.cells) < width or _may_be_numbered(rows, typed))
        if is_odd or (words > 1 and not values):
            raise InvalidInputError(
                f"Line {row.line} ({quoted(', '.join(row.filled))}) may hold names or values. Set "
                f"header={row.line} or header=none, or set delimiter if the cells are split wrongly.",
                line=row.line,
                option="header",
                choices=[str(row.line), "none"],
            )


def _may_be_numbered(rows: list[Record], typed: dict[int, Look]) -> bool:
    return len(rows) > 2 and _stands_out(rows, 0, typed, are_evenly_spaced)


def _check_no_table_above(above: list[Record], header: Record) -> None:
    """Export details have a label and one value a row. More than that is data."""
    values = Counter(
        (position, seen)
        for row in above
        if len(row.filled) > 1 and not row.filled[0].endswith(":") and not row.filled[0].startswith("#")
        for position, cell in enumerate(row.cells)
        if (seen := look(cell)) in ("number", "date")
    )
    widest = max((len(row.filled) for row in above), default=0)
    if max(values.values(), default=0) >= (3 if widest == 2 else 2):
        start = next(row for row in above if len(row.filled) > 1)
        raise second_table(start.line, header.line)


def second_table(first: int | None, second: int) -> InvalidInputError:
    return InvalidInputError(
        f"A second table starts on line {second}. Set header={first or 'none'} to read the first alone, "
        f"or header={second} to read the second.",
        line=second,
        option="header",
        choices=[str(first or "none"), str(second)],
    )


def _without_header(rows: list[Record], typed: dict[int, Look]) -> Layout:
    note = "The file has no header, so the columns are named column_1, column_2 and so on."
    return Layout([""] * _usual_width(rows), None, rows[0].line, typed, [note])


def _with_two_rows(rows: list[Record], index: int, typed: dict[int, Look]) -> Layout | None:
    """Where the best row leaves names blank or repeated, and the row above or below it completes them."""
    for top in range(max(0, index - 1), min(index + 1, len(rows) - 2)):
        upper, lower = rows[top : top + 2]
        are_groups = len(upper.filled) > 1 and not any(
            look(cell) != "word" or cell.endswith(":") for cell in upper.filled
        )
        words, values = words_and_values(lower.cells, typed)
        names = join_rows(upper.cells, lower.cells)
        if (
            are_groups
            and lower.line == upper.line + upper.lines
            and (top < index or (words > 1 and not values))
            and len(names) == len(rows[index].cells)
            and count_faults(names) < count_faults(rows[index].cells)
        ):
            joined = Record(upper.line, names, upper.lines + lower.lines)
            layout = _with_header([*rows[:top], joined, *rows[top + 2 :]], top, typed)
            layout.notes.append(f"The names were joined from lines {upper.line} and {lower.line}.")
            return layout
    return None


def _with_header(rows: list[Record], index: int, typed: dict[int, Look]) -> Layout:
    header = rows[index]
    typed = {position: usual for position, usual in typed.items() if position < len(header.cells)}
    layout = Layout(header.cells, header.line, header.line + header.lines, typed)
    if index:
        first = quoted(", ".join(rows[0].filled))
        layout.notes.append(
            f"Skipped {counted(index, 'row')} above the header on line {header.line}: {first}."
        )
    for below in rows[index + 1 : index + 2]:
        is_rule = not "".join(below.filled).strip("-:")
        if is_rule or (_is_units(below) and words_and_values(below.cells, typed)[0]):
            layout.first_line = below.line + below.lines
            layout.notes.append(f"Skipped the units on line {below.line}: {quoted(', '.join(below.filled))}.")
    return layout
