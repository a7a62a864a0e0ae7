"""JSON records to the two arrays that a model takes.

Polars is too slow to start for one row, so plain numbers and known texts go straight into the arrays. Every
other value is read by `convert_column`, like a cell of a file, and the outcome is remembered.
"""

import json
import math
from collections.abc import Callable, Sequence
from itertools import chain, cycle
from operator import itemgetter
from typing import Annotated, Any, TypeAlias

import numpy as np
import polars as pl
from msgspec import Meta, Struct, defstruct
from msgspec.structs import astuple

from propense.errors import InvalidInputError
from propense.schemas.arrays import FIRST_LEVEL_CODE, MISSING_CODE, UNKNOWN_CODE, Floats, Rows
from propense.schemas.signature import InputColumn, Signature
from propense.schemas.wording import closest, listed, quoted
from propense.tables.arrays import SHOWN_UNKNOWN, CellProblem, Converted, convert_column, require_columns
from propense.tables.numbers import marker_values
from propense.tables.values import LARGEST

Record: TypeAlias = dict[str, Any]

_NUMBER_TYPES = frozenset({float, int, type(None)})
_MAX_STRUCT_FIELDS = 200
_MAX_REMEMBERED = 1000
_MAX_REMEMBERED_LENGTH = 64


class RecordReader:
    """Threads may share it."""

    def __init__(self, signature: Signature) -> None:
        self._names = [column.name for column in signature.inputs]
        self._numeric = [_ColumnReader(column) for column in signature.numeric]
        self._categorical = [_ColumnReader(column) for column in signature.categorical]
        self._numbers_of = _getter(signature.numeric)
        self._levels_of = _getter(signature.categorical)
        self._exact_codes = [reader.exact for reader in self._categorical]
        self._special = [place for place, reader in enumerate(self._numeric) if not reader.is_plain]
        self.struct = _record_struct(signature, {r.column.name for r in self._numeric if r.is_plain})
        """A type for msgspec that checks the plain numbers as it decodes, or None."""

    def read_structs(self, records: list[Any]) -> tuple[Converted, list[Any]]:
        """The same as `read`, for records of the type `struct`, and their ids."""
        count, numeric = len(records), len(self._numeric)
        numbers: list[Any] = []
        levels: list[Any] = []
        for cells in map(astuple, records):
            numbers += cells[:numeric]
            levels += cells[numeric:-1]
        converted = self._converted(numbers, levels, count, checked=not self._special)
        return converted, [record.id for record in records]

    def read(self, records: Sequence[Record]) -> Converted:
        """Raises for the first cell that cannot be used."""
        try:
            numbers, levels = self._cells(records)
        except KeyError:
            numbers, levels = self._cells(self._with_trimmed_names(records))
        return self._converted(numbers, levels, len(records))

    def read_columns(self, columns: dict[str, list[Any]]) -> Converted:
        """The same, for one list of values per column."""
        require_columns(columns.keys(), self._names, "input")
        numbers, levels = (
            list(chain.from_iterable(zip(*cells_of(columns), strict=True)))
            for cells_of in (self._numbers_of, self._levels_of)
        )
        return self._converted(numbers, levels, len(columns[self._names[0]]))

    def _converted(
        self, numbers: list[Any], levels: list[Any], count: int, *, checked: bool = False
    ) -> Converted:
        """`checked` says that every number is already known to be plain and within bounds."""
        unknown: dict[str, list[str]] = {}
        codes = np.array(self._codes(levels, unknown), np.int32).reshape(count, len(self._categorical))
        floats = np.fromiter(numbers, np.float64, len(numbers)) if checked else self._floats(numbers)
        return Converted(Rows(floats.reshape(count, len(self._numeric)), codes), [], unknown)

    def _cells(self, records: Sequence[Record]) -> tuple[list[Any], list[Any]]:
        """Row after row, so that a column is a slice with a step."""
        flatten = chain.from_iterable
        return list(flatten(map(self._numbers_of, records))), list(flatten(map(self._levels_of, records)))

    def _with_trimmed_names(self, records: Sequence[Record]) -> list[Record]:
        trimmed = [{name.strip(): value for name, value in record.items()} | record for record in records]
        for row, record in enumerate(trimmed):
            if absent := [name for name in self._names if name not in record]:
                close = closest(absent[0], record.keys() - set(self._names))
                advice = f"Is {quoted(close)} a misspelling?" if close else "Send null for a missing value."
                message = f"Row {row} lacks the model's input {listed(absent, most=200)}. {advice}"
                raise InvalidInputError(message, row=row, column=absent[0], columns=absent)
        return trimmed

    def _floats(self, cells: list[Any]) -> Floats:
        width = len(self._numeric)
        for place in self._special if _NUMBER_TYPES.issuperset(map(type, cells)) else range(width):
            cells[place::width] = self._numeric[place].numbers(cells[place::width])
        try:
            floats = np.array(cells, np.float64)
            if np.fmax.reduce(np.abs(floats), initial=0) <= LARGEST:
                return floats
        except OverflowError:
            pass
        row, place = divmod(next(at for at, cell in enumerate(cells) if cell and abs(cell) > LARGEST), width)
        reason = f"{str(cells[row * width + place])[:40]} is not a finite number within ±{LARGEST:g}"
        raise refuse_cell(CellProblem(row, self._numeric[place].column.name, reason))

    def _codes(self, cells: list[Any], unknown: dict[str, list[str]]) -> list[Any]:
        try:
            return list(map(dict.__getitem__, cycle(self._exact_codes), cells))
        except (KeyError, TypeError):
            width, codes = len(self._categorical), cells.copy()
        for place, reader in enumerate(self._categorical):
            values = cells[place::width]
            codes[place::width] = found = reader.convert(values)
            if UNKNOWN_CODE in found:
                unseen = (
                    str(value)[:100]
                    for value, code in zip(values, found, strict=True)
                    if code == UNKNOWN_CODE
                )
                unknown[reader.column.name] = list(dict.fromkeys(unseen))[:SHOWN_UNKNOWN]
        return codes


class _ColumnReader:
    def __init__(self, column: InputColumn) -> None:
        self.column = column
        self._markers = set(marker_values(column.spelling.missing)) if column.spelling.missing else set()
        self.is_plain = column.type == "number" and not self._markers
        gap = MISSING_CODE if column.type == "category" else math.nan
        self.exact: dict[str | None, float] = {None: gap}
        self.exact |= {level: code for code, level in enumerate(column.levels, FIRST_LEVEL_CODE)}
        self._remembered: dict[str | None, float] = {}

    def numbers(self, values: list[Any]) -> list[Any]:
        if self.column.type != "number":
            return self.convert(values)
        if not _NUMBER_TYPES.issuperset(map(type, values)):
            # A JSON number has one reading. As text, 1.234 could have two.
            read = self.convert([None if type(value) in _NUMBER_TYPES else value for value in values])
            values = [
                old if type(old) in _NUMBER_TYPES else new for old, new in zip(values, read, strict=True)
            ]
        return [None if value in self._markers else value for value in values] if self._markers else values

    def convert(self, values: list[Any]) -> list[float]:
        texts = [
            value if value is None or type(value) is str else self._spell(value, values) for value in values
        ]
        exact, known = self.exact, self._remembered
        if new := [text for text in dict.fromkeys(texts) if text not in exact and text not in known]:
            converted, problems = convert_column(pl.Series(new, dtype=pl.String), self.column)
            if problems:
                raise self._refusal(texts.index(new[problems[0].row]), problems[0].reason)
            known = known | dict(zip(new, converted.tolist(), strict=True))
            if max(len(text or "") for text in new) <= _MAX_REMEMBERED_LENGTH:
                self._remembered = known if len(known) <= _MAX_REMEMBERED else {}
        return [exact[text] if text in exact else known[text] for text in texts]

    def _spell(self, value: object, values: list[Any]) -> str:
        if isinstance(value, list | dict):
            raise self._refusal(values.index(value), "a list or an object is not one value")
        return json.dumps(value)

    def _refusal(self, row: int, reason: str) -> InvalidInputError:
        return refuse_cell(CellProblem(row, self.column.name, reason))


def refuse_cell(problem: CellProblem) -> InvalidInputError:
    """Rows count from 0, like the reply's."""
    message = f"Row {problem.row}, column {quoted(problem.column)}: {problem.reason}."
    return InvalidInputError(message, row=problem.row, column=problem.column)


def _record_struct(signature: Signature, plain: set[str]) -> type[Struct] | None:
    """The numbers, the categories and then the id. msgspec finds a key by going through the fields."""
    names = [column.name for column in (*signature.numeric, *signature.categorical)]
    if len(names) > _MAX_STRUCT_FIELDS:
        return None
    number = Annotated[float, Meta(ge=-LARGEST, le=LARGEST)] | None
    fields = [(f"input{place}", number if name in plain else Any) for place, name in enumerate(names)]
    return keyed_struct([*fields, ("id", Any, None)], [*names, signature.id_column or ""])


def keyed_struct(fields: list[Any], keys: list[str]) -> type[Struct] | None:
    """A struct whose fields have these keys in JSON. None if msgspec cannot take one, such as `12" pan`."""
    try:
        return defstruct(
            "Record", fields, rename=dict(zip((each[0] for each in fields), keys, strict=True)), gc=False
        )
    except ValueError:
        return None


def _getter(columns: Sequence[InputColumn]) -> Callable[[Record], Sequence[Any]]:
    """`itemgetter` gives a tuple only for two names or more."""
    names = [column.name for column in columns]
    return itemgetter(*names) if len(names) > 1 else lambda record: [record[name] for name in names]
