"""Headers that are more than one row of words: names that are numbers, and names in two rows."""

from collections.abc import Sequence
from itertools import pairwise, zip_longest

from propense.tables.cells import PADDING


def _whole_numbers(cells: Sequence[str]) -> list[int]:
    """Empty unless all the cells but one are short whole numbers."""
    numbers = [int(text) for cell in cells if (text := cell.strip()).isdecimal() and len(text) < 5]
    return numbers if len(numbers) >= max(2, len(cells) - 1) else []


def are_years(cells: Sequence[str]) -> bool:
    numbers = _whole_numbers(cells)
    return bool(numbers) and all(1900 <= number <= 2100 for number in numbers)


def count_from_zero(cells: Sequence[str]) -> bool:
    """As pandas names the columns of an array."""
    numbers = _whole_numbers(cells)
    return bool(numbers) and numbers == list(range(len(numbers)))


def are_evenly_spaced(cells: Sequence[str]) -> bool:
    """As wavelengths or the days of a month are."""
    steps = {after - before for before, after in pairwise(_whole_numbers(cells))}
    return len(cells) > 2 and len(steps) == 1 and steps != {0}


def join_rows(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    """A merged cell holds its text in its first column, and leaves the others blank."""
    names, group = [], ""
    for cells in zip_longest(upper, lower, fillvalue=""):
        above, below = (cell.strip(PADDING) for cell in cells)
        group = (above or group) if below else ""
        names.append(f"{group} {below}".strip() or above)
    return names


def count_faults(names: Sequence[str]) -> int:
    """Names that are blank or repeated."""
    return len(names) - len({name.strip(PADDING) for name in names} - {""})
