"""JSON: an array of records, an object around one, or a record on each line."""

import io
import json
import re
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from typing import IO, Any

import polars as pl

from propense.errors import InvalidInputError
from propense.schemas.reading import ReadLimits
from propense.schemas.wording import listed, quoted
from propense.tables.json_columns import json_columns, too_deep
from propense.tables.own_numbers import have_decimal_commas, with_commas
from propense.tables.raw import RawTable, Request, check_size, check_width, name_columns, numbered

_CHUNK = 1 << 22
_BYTES_PER_CELL = 16
_BATCH_CELLS = 500_000
_BETWEEN_RECORDS = re.compile(r"[\s,]*")


def read_json(text: IO[str], request: Request) -> RawTable:
    """The names are known only at the end, so the batches wait in memory, packed."""
    notes: list[str] = []
    positions: dict[str, int] = {}
    filled, own, commas = set(), set(), set()
    waiting, rows = [], 0
    for records in _in_batches(_unwrap(_values(text, request.limits), notes)):
        parts, seen = {"": pl.repeat(False, len(records), eager=True)}, set()
        for name, texts, numbers in json_columns(records, request.limits):
            if name in seen:
                raise _repeated_key(name)
            seen.add(name)
            positions.setdefault(name, len(positions))
            check_width(len(positions), request.limits)
            if texts is not None:
                parts[f"text {name}"] = texts
                filled.add(name)
                if have_decimal_commas(texts, request.options):
                    commas.add(name)
            if numbers is not None:
                parts[f"number {name}"] = numbers
                filled.add(name)
                if name not in own and numbers.str.contains(".", literal=True).any():
                    own.add(name)
        rows += len(records)
        check_size(rows * len(positions) * _BYTES_PER_CELL, request.limits)
        pl.DataFrame(parts).write_ipc(packed := io.BytesIO(), compression="lz4")
        waiting.append(packed.getvalue())
    # A key that is null in some records and an object in others is no column of its own.
    parents = {name.rpartition(".")[0] for name in positions}
    keys = [name for name in positions if name in filled or name not in parents or not name]
    if not keys:
        raise InvalidInputError("The JSON holds no records. Send an object for each row.")

    def batches() -> Iterator[pl.DataFrame]:
        first = 1
        for frame in map(pl.read_ipc, waiting):
            parts, nothing = frame.to_dict(), pl.Series(dtype=pl.String).clear(frame.height)
            columns = (_cells(parts, key, nothing, key in commas) for key in keys)
            yield numbered(pl.DataFrame({str(place): cells for place, cells in enumerate(columns)}), first)
            first += frame.height

    own_numbers = {position for position, key in enumerate(keys) if key in own and key not in commas}
    return RawTable(
        name_columns(keys, request, notes), batches, notes, unit="record", own_numbers=own_numbers
    )


def _cells(parts: dict[str, pl.Series], key: str, nothing: pl.Series, has_commas: bool) -> pl.Series:
    texts, numbers = parts.get(f"text {key}", nothing), parts.get(f"number {key}")
    if numbers is None:
        return texts
    numbers = with_commas(numbers) if has_commas else numbers
    return numbers if texts is nothing else numbers.fill_null(texts)


def _in_batches(values: Iterator[Any]) -> Iterator[list[dict[str, Any]]]:
    records, keys = [], set[str]()
    for number, record in enumerate(values, 1):
        if not isinstance(record, dict):
            raise InvalidInputError(
                f"Record {number} is not a JSON object. Send one for each row.", line=number
            )
        records.append(record)
        keys.update(record)
        if len(records) * len(keys) > _BATCH_CELLS:
            yield records
            records, keys = [], set()
    if records:
        yield records


def _distinct_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = sorted(key for key, _ in pairs)
        raise _repeated_key(next(key for key, following in pairwise(keys) if key == following))
    return record


def _repeated_key(key: str) -> InvalidInputError:
    return InvalidInputError(f"A record has the key {quoted(key)} twice. Rename one.", column=key)


# Numbers stay as they were written, so that no digit is lost, and as bytes, so that they are told from texts.
_DECODER = json.JSONDecoder(
    parse_float=str.encode, parse_int=str.encode, parse_constant=str.encode, object_pairs_hook=_distinct_keys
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
            raise too_deep(limits) from None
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
                f"The JSON is one object with the keys {listed(outer)}. Send an array of records, as pandas "
                'writes with orient="records".'
            )
    return chain(first, values)
