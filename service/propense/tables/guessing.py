"""What a column holds, judged by a survey of all its values."""

import re
from typing import Literal, TypeAlias

from propense.tables.cells import TRUTHS
from propense.tables.identifiers import is_id_name
from propense.tables.survey import Kind, Survey, Tally

Content: TypeAlias = Literal["number", "date", "boolean", "category"]
"""Ids and free text are told from these later, by how often their values repeat."""

_RANGE = re.compile(
    r"^[<>≤≥]=? ?\d|\d ?(\+|(or |and )?(more|over|less|plus))$|^\d+ ?(-|–|to) ?\d+$", re.IGNORECASE
)
_LIST = re.compile(r"\d+(, ?\d+){2,}")
_DATED = re.compile(r"dat|day|dt|tag|born|birth|dob|since|time|cutoff", re.IGNORECASE)
_FEW_WORDS = 5
_ENOUGH_DATES = 5


def guess_content(name: str, survey: Survey) -> Content:
    values = survey[Kind.VALUE].count
    if values and survey[Kind.TRUTH].count == values > survey[Kind.NUMBER].count and _are_truths(survey):
        return "boolean"
    if _prevail(survey[Kind.DATE], survey[Kind.NUMBER], survey[Kind.WORD]):
        return "date"
    numbers = survey[Kind.NUMBER]
    if is_id_name(name):
        return "number" if holds_whole_numbers(survey) else "category"
    if holds_codes(survey):
        return "category"
    if (
        values
        and survey[Kind.COMPACT_DATE].count == values
        and (values >= _ENOUGH_DATES or _DATED.search(name))
    ):
        return "date"
    if any(map(_LIST.fullmatch, survey[Kind.WORD].examples)) and _are_lists(survey):
        return "category"
    if not numbers.is_varied and any(map(_RANGE.search, survey[Kind.WORD].examples)):
        return "category"
    return "number" if _prevail(numbers, survey[Kind.DATE], survey[Kind.WORD]) else "category"


def holds_codes(survey: Survey) -> bool:
    """Leading zeros mark codes, unless the column also has fractions."""
    has_fractions = survey[Kind.FRACTION_BY_POINT].count or survey[Kind.FRACTION_BY_COMMA].count
    return bool(survey[Kind.CODE].count and not has_fractions)


def holds_whole_numbers(survey: Survey) -> bool:
    """Whether integers would keep all that the values say, as an id needs."""
    others = (
        Kind.WORD,
        Kind.DATE,
        Kind.CODE,
        Kind.ROUNDED,
        Kind.SIGNED,
        Kind.ONLY_COMMA,
        Kind.FRACTION_BY_POINT,
    )
    return bool(survey[Kind.NUMBER].count) and not any(survey[kind].count for kind in others)


def _are_lists(survey: Survey) -> bool:
    """Beside answers such as `2,3,4`, `1,2` is no fraction."""
    return 20 * survey[Kind.WORD].count > survey[Kind.ONLY_COMMA].count > 0


def _are_truths(survey: Survey) -> bool:
    """Single letters count only in their pairs: `F` and `N` may be anything."""
    letters = {text.lower() for text in survey[Kind.TRUTH].examples if len(text) == 1 and text.isalpha()}
    truths = {TRUTHS[text.lower()] for text in survey[Kind.TRUTH].examples}
    return not letters or (len(truths) == 2 and (letters <= {"y", "n"} or letters <= {"t", "f"}))


def _prevail(readable: Tally, *others: Tally) -> bool:
    """Whether the other values are strays, and not levels in their own right."""
    strays = sum(tally.count for tally in others)
    if not readable.count or not strays:
        return bool(readable.count)
    share = strays / (strays + readable.count)
    words = sum(len(tally.examples) for tally in others)
    if readable.is_varied:
        return share <= 0.1 or words <= _FEW_WORDS
    are_measurements = len(readable.examples) >= max(3 * words, readable.count / 2)
    return share <= 0.02 or (are_measurements and share <= 0.25)


def boolean_labels(survey: Survey) -> list[str]:
    """The commonest spelling of false and of true. One that never occurs is spelled to match the other."""
    seen: dict[bool, str] = {}
    for text, _ in survey[Kind.TRUTH].examples.most_common():
        seen.setdefault(TRUTHS[text.lower()], text)
    known = next(iter(seen.values()), "true")
    pair = ("no", "yes") if known.lower() in ("no", "yes") else ("false", "true")
    style = str.upper if known.isupper() else str.title if known.istitle() else str.lower
    return [seen.get(truth, style(pair[truth])) for truth in (False, True)]


def means_gap_among_levels(survey: Survey) -> bool:
    """In a file whose numbers have `NA` for a gap, whether this category's `NA` is one too."""
    levels = survey[Kind.VALUE]
    count = sum(count for text, count in survey[Kind.GAP].examples.items() if text.lower() == "na")
    are_codes = all(text.isupper() and 2 <= len(text) <= 5 for text in levels.examples)
    return 0 < count < 0.1 * levels.count and not are_codes
