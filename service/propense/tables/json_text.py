"""JSON: an array of records, an object around one, or a record on each line."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from typing import IO, Any

import polars as pl

from propense.errors import InvalidInputError
from propense.schemas.reading import ReadLimits
from propense.schemas.wording import listed, quoted
from propense.tables.raw import (
    BATCH_CELLS,
    RawTable,
    Request,
    check_size,
    check_width,
    name_columns,
    numbered,
)

_CHUNK = 1 << 22
_BYTES_PER_CELL = 16
_BETWEEN_RECORDS = re.compile(r"[\s,]*")


def read_json(text: IO[str], request: Request) -> RawTable:
    notes: list[str] = []
    positions: dict[str, int] = {}
    frames = []
    records = enumerate(_unwrap(_values(text, request.limits), notes), 1)
    rows = 0
    while True:
        cells: list[dict[str, str | None]] = []
        for rows, record in records:
            cells.append(_flatten(record, rows, request.limits))
            if not cells[-1].keys() <= positions.keys():
                for key in cells[-1]:
                    positions.setdefault(key, len(positions))
                check_width(len(positions), request.limits)
            if len(cells) * len(positions) > BATCH_CELLS // 4:
                break
        if not cells or not positions:
            break
        check_size(rows * len(positions) * _BYTES_PER_CELL, request.limits)
        columns = {str(position): [row.get(key) for row in cells] for key, position in positions.items()}
        frames.append(pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String)))
    if not positions:
        raise InvalidInputError("The JSON holds no records. Send an object for each row.")

    def batches() -> Iterator[pl.DataFrame]:
        first = 1
        for frame in frames:
            later = (
                pl.lit(None, pl.String).alias(str(index)) for index in range(frame.width, len(positions))
            )
            yield numbered(frame.with_columns(later), first)
            first += frame.height

    return RawTable(name_columns(list(positions), request, notes), batches, notes, unit="record")


def _distinct_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = sorted(key for key, _ in pairs)
        key = next(key for key, following in pairwise(keys) if key == following)
        raise InvalidInputError(f"A record has the key {quoted(key)} twice. Rename one.", column=key)
    return record


# Numbers stay as they were written, so that no digit is lost before the column's type is known.
_DECODER = json.JSONDecoder(
    parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_distinct_keys
)


def _values(text: IO[str], limits: ReadLimits) -> Iterator[Any]:
    """The items of the outer array, or the values that follow each other, without holding all the text."""
    buffer, lines_before = text.read(_CHUNK), 0
    in_array = buffer.lstrip().startswith("[")
    position = buffer.index("[") + 1 if in_array else 0
    while True:
        if gap := _BETWEEN_RECORDS.match(buffer, position):
            position = gap.end()
        if in_array and buffer.startswith("]", position):
            in_array, position = False, position + 1
            continue
        try:
            value, position = _DECODER.raw_decode(buffer, position)
        except RecursionError:
            raise _too_deep(limits) from None
        except json.JSONDecodeError as error:
            if more := text.read(max(_CHUNK, len(buffer) - position)):
                lines_before += buffer.count("\n", 0, position)
                buffer, position = buffer[position:] + more, 0
                continue
            if position == len(buffer) and not in_array:
                return
            line = lines_before + error.lineno
            raise InvalidInputError(
                f"The JSON is broken or cut short on line {line} ({error.msg}). Correct it there.", line=line
            ) from error
        yield value


def _unwrap(values: Iterator[Any], notes: list[str]) -> Iterator[Any]:
    """Finds the records in a lone object such as `{"rows": [...]}`."""
    first = list(islice(values, 2))
    if len(first) == 1 and isinstance(outer := first[0], dict):
        lists = [key for key, value in outer.items() if value and isinstance(value, list)]
        tables = [key for key in lists if isinstance(outer[key][0], dict)]
        if len(tables) == 1:
            notes.append(f"The records were taken from the key {quoted(tables[0])}.")
            return chain(outer[tables[0]])
        if outer and (len(lists) > 1 or all(isinstance(value, dict | list) for value in outer.values())):
            raise InvalidInputError(
                f"The JSON is one object with the keys {listed(outer)}. Send an array of records."
            )
    return chain(first, values)


def _flatten(record: Any, number: int, limits: ReadLimits, depth: int = 1) -> dict[str, str | None]:
    """An inner object's keys become `outer.inner`, and a list stays as its JSON text."""
    if not isinstance(record, dict):
        raise InvalidInputError(f"Record {number} is not a JSON object. Send one for each row.", line=number)
    pairs: list[tuple[str, str | None]] = []
    for key, value in record.items():
        if value is None or isinstance(value, str):
            pairs.append((key, value))
        elif isinstance(value, bool):
            pairs.append((key, "true" if value else "false"))
        elif _is_deeper(value, limits.max_nesting - depth):
            raise _too_deep(limits)
        elif isinstance(value, list):
            pairs.append((key, json.dumps(value, ensure_ascii=False)))
        else:
            inner = _flatten(value, number, limits, depth + 1)
            pairs.extend((f"{key}.{name}", cell) for name, cell in inner.items())
    return _distinct_keys(pairs)


def _is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return levels < 1 or any(_is_deeper(item, levels - 1) for item in items)


def _too_deep(limits: ReadLimits) -> InvalidInputError:
    return InvalidInputError(
        f"The JSON is nested deeper than the limit of {limits.max_nesting} levels. Send flat records."
    )
