"""Tells ids and free text, which a model must not learn from, from numbers and categories."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from propense.schemas.columns import ColumnType
from propense.tables.cells import EXACT_WHOLE

_ENTITIES = (
    "customer|cust|client|household|hh|user|member|account|acct|patient|person|employee|emp|student|"
    "subscriber|passenger|visitor|contact|order|invoice|transaction|ticket|policy|loan|case|record|row|"
    "serial|session|phone|card|kunde|kunden"
)
_MEASURES = (
    "year|yr|age|balance|amount|price|cost|income|salary|revenue|sales|spend|value|total|score|count|size|"
    "area|weight|height|length|distance|temperature|temp|duration|days|quantity|qty|population|time|"
    "timestamp|x|y"
)
_ID_WORDS = frozenset({"id", "uuid", "guid"})
_NUMBER_WORDS = frozenset({"no", "nr", "num", "nbr", "number", "nummer", "key", "code", "ref", "#"})
_COUNTER_WORDS = frozenset({"index", "idx", "row", "rownum", "unnamed", "seq", "sno", *_NUMBER_WORDS})
_GLUED = re.compile(rf"({_ENTITIES})({'|'.join(_ID_WORDS | _NUMBER_WORDS)})")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#")

_ENOUGH_ROWS = 20
_FEW_LEVELS = 100


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)] or [""]


def is_id_name(name: str) -> bool:
    words = _words(name)
    return words[0] in _ID_WORDS or words[-1] in _ID_WORDS or _names_an_individual(words)


def _names_an_individual(words: list[str]) -> bool:
    """`id`, `customer_no` and `HouseholdKey` do; `store_id` may name a few stores."""
    endings = (words[-1], "".join(words[-2:]), "".join(reversed(words[-2:])) if words[0] == "id" else "")
    return (len(words) == 1 and words[0] in _ID_WORDS) or any(map(_GLUED.fullmatch, endings))


def _type_by_name(name: str, rows: int, distinct: int) -> ColumnType | None:
    if not is_id_name(name):
        return None
    if distinct <= 2 < rows:
        # A flag such as `has_id`.
        return None
    is_grouping = distinct <= min(_FEW_LEVELS, rows // 2) and not _names_an_individual(_words(name))
    return "category" if is_grouping else "id"


def type_of_whole_numbers(name: str, ordered: NDArray[np.int64], distinct: int) -> ColumnType:
    rows, low, high = len(ordered), int(ordered[0]), int(ordered[-1])
    if by_name := _type_by_name(name, rows, distinct):
        return by_name
    words = _words(name)
    if any(re.fullmatch(_MEASURES, word) for word in words):
        return "number"
    if high >= EXACT_WHOLE or (
        re.fullmatch(_ENTITIES, " ".join(words)) and distinct >= _ENOUGH_ROWS and low > 0
    ):
        return "id"
    # A counter may go in steps of ten.
    step = max(1, int(np.gcd.reduce(np.diff(ordered)))) if distinct == rows else 1
    is_dense = (high - low) // step < 1.25 * distinct
    if distinct == rows and name.startswith("__index_level_"):
        return "id"
    if distinct == rows and words[-1] in _COUNTER_WORDS and (is_dense or len(words) == 1):
        return "id"
    if distinct < max(_ENOUGH_ROWS, 0.98 * rows) or low < 0 or 1800 <= low <= high <= 2100:
        return "number"
    has_fixed_length = len(str(low)) == len(str(high)) >= 8
    return "id" if is_dense or has_fixed_length or words[-1] in _NUMBER_WORDS else "number"


def type_of_texts(name: str, rows: int, distinct: pl.Series) -> ColumnType:
    if by_name := _type_by_name(name, rows, distinct.len()):
        return by_name
    if distinct.len() < _ENOUGH_ROWS:
        return "category"
    spaces = distinct.str.count_matches(" ", literal=True).sum() / distinct.len()
    if distinct.len() >= 0.9 * rows:
        return "text" if spaces >= 0.5 else "id"
    return "text" if spaces >= 4 and distinct.len() >= 0.3 * rows else "category"
