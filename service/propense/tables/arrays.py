"""Any frame (stored, text or typed Arrow) to the two arrays that a model takes, by the model's own types."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from propense.errors import InvalidInputError
from propense.schemas.arrays import UNKNOWN_CODE, Rows
from propense.schemas.columns import Column
from propense.schemas.signature import InputColumn, Signature
from propense.schemas.wording import closest, listed, quoted
from propense.tables.cells import GAPS, as_text, blank_out, is_among, trim
from propense.tables.levels import level_codes
from propense.tables.numbers import read_numbers
from propense.tables.raw import ROW, unread_name
from propense.tables.values import NOT_A_SHARE, Reasons, to_floats

SHOWN_UNKNOWN = 5


@dataclass(frozen=True, slots=True)
class CellProblem:
    row: int
    """The position in the frame."""
    column: str
    reason: str


@dataclass(frozen=True, slots=True)
class Converted:
    rows: Rows
    problems: list[CellProblem]
    """The first of each bad row, in the rows' order. Every bad cell is a gap in `rows`."""
    unknown: dict[str, list[str]]
    """By column, a few of the levels that training never saw."""


def unknown_warnings(unknown: dict[str, list[str]]) -> list[str]:
    return [
        f"Column {quoted(column)} has values that training never saw, scored as unknown: {listed(values)}."
        for column, values in unknown.items()
    ]


def require_columns(present: Set[str], names: Sequence[str], role: str) -> None:
    if absent := [name for name in names if name not in present]:
        close = closest(absent[0], present - set(names))
        advice = (
            f"Is {quoted(close)} a misspelling?" if close else "Send each as a column, even an empty one."
        )
        message = f"The data lacks the model's {role} {listed(absent, most=200)}. {advice}"
        raise InvalidInputError(message, column=absent[0], columns=absent)


class Cells:
    """A frame's columns, with what is known of how they were stored."""

    def __init__(self, frame: pl.DataFrame, columns: Sequence[Column] = ()) -> None:
        self.series = frame.to_dict()
        self._stored = {column.name: column for column in columns}

    def require(self, names: Sequence[str], role: str) -> None:
        require_columns(self.series.keys(), names, role)

    def texts(self, name: str) -> pl.Series:
        """The cells as the file had them, as nearly as matters: a word that was taken for a gap is back."""
        values, stored = self.series[name], self._stored.get(name)
        if values.dtype == pl.Boolean and stored and stored.spelling.labels:
            labels = pl.Series(stored.spelling.labels)
            texts = labels.gather(values.cast(pl.UInt32))
        else:
            texts = as_text(values)
        unread = self._unread(name)
        return texts if unread is None else texts.fill_null(unread)

    def convert(self, column: InputColumn) -> tuple[NDArray[Any], Reasons]:
        """Level codes for a category, else floats."""
        if column.type == "category":
            spelling = column.spelling
            if stored := self._stored.get(column.name):
                notation = stored.spelling.model_dump(include={"decimal", "date_order"}, exclude_none=True)
                spelling = spelling.model_copy(update=notation)
            return level_codes(self.texts(column.name), column.levels, spelling), {}
        floats, reasons = to_floats(self.series[column.name], column)
        stored = self._stored.get(column.name)
        if stored and stored.spelling.scale == "percent" and column.spelling.scale == "share":
            rows = np.flatnonzero(~np.isnan(floats))
            reasons |= {row: f"{floats[row]:g}% {NOT_A_SHARE}" for row in rows.tolist()}
            floats = np.full(len(floats), np.nan)
        if (unread := self._unread(column.name)) is not None:
            rows = unread.is_not_null().arg_true().to_numpy()
            floats = floats.copy()
            floats[rows], more = to_floats(unread.drop_nulls(), column)
            reasons |= {int(rows[index]): reason for index, reason in more.items()}
        return floats, reasons

    def _unread(self, name: str) -> pl.Series | None:
        unread = self.series.get(unread_name(name))
        if unread is None or unread.null_count() == unread.len():
            return None
        stored = self._stored.get(name)
        if stored and stored.spelling.missing:
            is_marker = is_among(unread, stored.spelling.missing)
            if stored.type == "number":
                # A number is left unread only as a marker, in whichever spelling.
                is_marker |= read_numbers(unread, stored.spelling.decimal or ".").is_not_null()
            return blank_out(unread, is_marker)
        return unread


def to_rows(frame: pl.DataFrame, signature: Signature, columns: Sequence[Column] = ()) -> Converted:
    """`columns` describes the frame if it comes from a stored table."""
    cells = Cells(frame, columns)
    cells.require([column.name for column in signature.inputs], "input")
    numbers = np.empty((frame.height, len(signature.numeric)), order="F")
    codes = np.empty((frame.height, len(signature.categorical)), np.int32, order="F")
    problems: dict[int, CellProblem] = {}
    for index, column in enumerate(signature.numeric):
        numbers[:, index], reasons = cells.convert(column)
        for row, reason in reasons.items():
            if row not in problems:
                problems[row] = CellProblem(row, column.name, reason)
    unknown = {}
    for index, column in enumerate(signature.categorical):
        codes[:, index], _ = cells.convert(column)
        if (is_unknown := codes[:, index] == UNKNOWN_CODE).any():
            unseen = trim(cells.texts(column.name).filter(pl.Series(is_unknown))).unique(maintain_order=True)
            unknown[column.name] = [text[:100] for text in unseen.head(SHOWN_UNKNOWN)]
    return Converted(Rows(numbers, codes), [problems[row] for row in sorted(problems)], unknown)


def convert_column(values: pl.Series, column: InputColumn) -> tuple[NDArray[Any], list[CellProblem]]:
    """Level codes for a category, else floats. Each value is judged alone."""
    array, reasons = Cells(values.alias(column.name).to_frame()).convert(column)
    return array, [CellProblem(row, column.name, reasons[row]) for row in sorted(reasons)]


def ids(frame: pl.DataFrame, name: str) -> pl.Series:
    """As replies echo them: Int64 where that loses nothing, else String."""
    cells = Cells(frame)
    values = cells.series[name]
    if values.dtype == pl.Int64 and unread_name(name) not in cells.series:
        return values
    texts = trim(cells.texts(name))
    if unread_name(name) in cells.series:
        texts = blank_out(texts, values.is_null().alias("") & is_among(texts, GAPS))
    whole = texts.cast(pl.Int64, strict=False)
    # A stored table's type was decided on all its rows, and every batch of it must agree.
    is_whole = ROW not in cells.series and whole.cast(pl.String).equals(texts)
    return (whole if is_whole else texts).alias(name)
