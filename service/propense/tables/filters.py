"""Turns a `where` condition into a polars predicate, reading its values as the column's own."""

import operator

import polars as pl

from propense.errors import InvalidInputError
from propense.schemas.columns import Column
from propense.schemas.signature import InputColumn
from propense.schemas.where import Condition, Value
from propense.schemas.wording import quoted
from propense.tables.cells import PADDING, trim
from propense.tables.values import read_alone

_BOUNDS = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}


def predicate(column: Column, dtype: pl.DataType, condition: Condition) -> pl.Expr:
    cells = pl.selectors.by_name(column.name).as_expr()
    tests = []
    for name, given in condition:
        if given is None:
            continue
        values = _read(given if name == "in_" else [given], column, dtype)
        comparable = cells.cast(values.dtype)
        if name not in _BOUNDS:
            if dtype == pl.String and column.type != "id":
                comparable, values = _folded(cells), values.to_frame().select(_folded(pl.first())).to_series()
            tests.append(comparable.is_in(values.implode()))
        elif dtype == pl.String and not isinstance(given, str):
            raise InvalidInputError(
                f"where compares column {quoted(column.name)} with {given}, but it holds text. Use eq or in.",
                column=column.name,
            )
        else:
            tests.append(_BOUNDS[name](comparable, pl.lit(values).first()))
    return pl.all_horizontal(tests)


def _folded(texts: pl.Expr) -> pl.Expr:
    return texts.str.normalize("NFKC").str.to_lowercase()


def _read(given: list[Value], column: Column, dtype: pl.DataType) -> pl.Series:
    texts = pl.Series([_spell(value) for value in given], dtype=pl.String)
    if dtype == pl.String:
        return texts
    if dtype == pl.Int64 and not (whole := texts.cast(pl.Int64, strict=False)).has_nulls():
        return whole
    spelling = column.spelling.model_copy(update={"labels": ["0", "1"], "missing": []})
    if not any(isinstance(value, str) for value in given):
        spelling = spelling.model_copy(update={"decimal": "."})
    kind = column.type if column.type in ("date", "boolean") else "number"
    values, reasons = read_alone(trim(texts), InputColumn(name=column.name, type=kind, spelling=spelling))
    if values.has_nulls():
        row = int(values.is_null().arg_true()[0])
        reason = reasons.get(row, f"{quoted(texts[row])} is not a {kind}")
        raise InvalidInputError(f"In where, for column {quoted(column.name)}: {reason}.", column=column.name)
    return values


def _spell(value: Value) -> str:
    if isinstance(value, str):
        return value.encode(errors="replace").decode().strip(PADDING)
    return str(value).lower().removesuffix(".0")
