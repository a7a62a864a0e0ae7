"""Turns decoded JSON records into columns of text."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import polars as pl

from propense.errors import InvalidInputError
from propense.schemas.reading import ReadLimits
from propense.tables.raw import check_width

_NOTHING = type(None)


class JsonColumn(NamedTuple):
    """Each cell stands in one of the two series, and a series without any is left out."""

    name: str
    texts: pl.Series | None
    numbers: pl.Series | None


def json_columns(
    records: Sequence[dict[str, Any]], limits: ReadLimits, prefix: str = "", depth: int = 1
) -> Iterator[JsonColumn]:
    """Numbers come as bytes. An inner object's keys become `outer.inner`; a list stays as its JSON text."""
    if depth > limits.max_nesting:
        raise too_deep(limits)
    orders = dict.fromkeys(map(tuple, records))
    keys = list(dict.fromkeys(chain.from_iterable(orders)))
    check_width(len(keys), limits)
    columns: Iterator[Sequence[Any]] = (
        zip(*map(dict.values, records), strict=True)
        if len(orders) == 1
        else ([record.get(key) for record in records] for key in keys)
    )
    for key, cells in zip(keys, columns, strict=True):
        name, kinds = prefix + key, set(map(type, cells)) - {_NOTHING}
        if dict in kinds:
            inner = [cell if type(cell) is dict else {} for cell in cells]
            yield from json_columns(inner, limits, f"{name}.", depth + 1)
            if kinds == {dict}:
                continue
        texts = numbers = None
        if bytes in kinds:
            own = cells if len(kinds) == 1 else [cell if type(cell) is bytes else None for cell in cells]
            numbers = pl.Series(own, dtype=pl.Binary).cast(pl.String)
        if kinds - {bytes}:
            words = cells if kinds == {str} else [_text(cell, limits, depth) for cell in cells]
            texts = pl.Series(words, dtype=pl.String)
        yield JsonColumn(name, texts, numbers)


def _text(cell: Any, limits: ReadLimits, depth: int) -> str | None:
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, list):
        if _is_deeper(cell, limits.max_nesting - depth):
            raise too_deep(limits)
        return json.dumps(cell, ensure_ascii=False, default=_number)
    return cell if isinstance(cell, str) else None


def _number(digits: bytes) -> float:
    return int(digits) if digits.lstrip(b"-").isdigit() and len(digits) < 100 else float(digits)


def _is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return levels < 1 or any(_is_deeper(item, levels - 1) for item in items)


def too_deep(limits: ReadLimits) -> InvalidInputError:
    return InvalidInputError(
        f"The table is nested deeper than the limit of {limits.max_nesting} levels. Send flat records."
    )
