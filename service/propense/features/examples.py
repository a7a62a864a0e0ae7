"""A stored table as the arrays that learning works on. It is read in pieces, so only the arrays are whole."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from propense.errors import InvalidInputError
from propense.learning.repeats import separate_chance_repeats
from propense.schemas.arrays import Floats, Indices, Keys, Rows, Targets
from propense.schemas.columns import Column
from propense.schemas.datasets import DatasetRows
from propense.schemas.signature import InputColumn, Outputs, Signature
from propense.schemas.training import RowsUsed
from propense.schemas.versions import RowIdentity
from propense.tables.arrays import CellProblem, to_rows
from propense.tables.hashing import row_keys
from propense.tables.roles import describe_inputs, to_targets
from propense.tables.stored import ROW, StoredTable

CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Examples:
    """Rows of a table that have their targets."""

    table: StoredTable
    positions: Indices
    """Ascending, among the rows that the table's `where` selects."""
    targets: Targets

    def __len__(self) -> int:
        return len(self.positions)

    def take(self, index: Indices) -> "Examples":
        return Examples(self.table, self.positions[index], self.targets[index])

    def rows(self, signature: Signature) -> tuple[Rows, list[str]]:
        """The inputs, and notes on cells that could not be read and so became gaps."""
        names = [column.name for column in signature.inputs]
        numbers = np.empty((len(self), len(signature.numeric)))
        codes = np.empty((len(self), len(signature.categorical)), np.int32)
        counts: Counter[str] = Counter()
        firsts: dict[str, str] = {}
        for place, frame in self._frames(names):
            converted = to_rows(frame, signature, self.table.columns)
            numbers[place], codes[place] = converted.rows.numbers, converted.rows.codes
            for problem in converted.problems:
                counts[problem.column] += 1
                if problem.column not in firsts:
                    firsts[problem.column] = _locate(problem, frame)
        notes = [
            f"{count} cell(s) of '{name}' could not be read and count as gaps. The first: {firsts[name]}"
            for name, count in counts.items()
        ]
        return Rows(numbers, codes), notes

    def keys(self, identity: RowIdentity) -> Keys:
        """Ask for all the examples' keys and then take some: rows that are alike are told apart by count."""
        keys = np.empty(len(self), np.uint64)
        lacks_id = np.ones(len(self), np.bool_)
        if identity.columns:
            for place, frame in self._frames(identity.columns):
                keys[place] = row_keys(frame, identity.columns)
                lacks_id[place] = np.any([frame[name].is_null().to_numpy() for name in identity.columns], 0)
        if len(index := np.flatnonzero(lacks_id)):
            nameless = self.take(index)
            by_column = (nameless._hashes([name]) for name in identity.content)
            keys[index] = separate_chance_repeats(nameless._hashes(identity.content), by_column)
        return keys

    def _hashes(self, names: Sequence[str]) -> Keys:
        return np.concatenate([row_keys(frame, names) for _, frame in self._frames(names)])

    def times(self, column: Column, outputs: Outputs) -> Floats:
        as_input = InputColumn(name=column.name, type="date" if column.type == "date" else "number")
        rows, _ = self.rows(Signature(inputs=[as_input], outputs=outputs))
        return rows.numbers[:, 0]

    def describe(self, columns: Sequence[Column]) -> list[InputColumn]:
        """The columns as inputs, with the levels that these rows have."""
        return [each for group, frame in self._slabs(columns) for each in describe_inputs(frame, group)]

    def constant(self, columns: Sequence[Column]) -> list[str]:
        return [
            column.name
            for group, frame in self._slabs(columns)
            for column in group
            if _is_constant(frame[column.name])
        ]

    def _slabs(self, columns: Sequence[Column]) -> Iterator[tuple[Sequence[Column], pl.DataFrame]]:
        """All these rows, a few columns at a time."""
        width = max(1, CELLS_AT_ONCE // self.table.count())
        for start in range(0, len(columns), width):
            group = columns[start : start + width]
            yield group, self.table.read([column.name for column in group])[self.positions]

    def _frames(self, names: Sequence[str]) -> Iterator[tuple[slice, pl.DataFrame]]:
        """These rows in batches, each with its place among them."""
        start = 0
        for frame in self.table.batches(names, max(1000, CELLS_AT_ONCE // len(names))):
            first, last = np.searchsorted(self.positions, [start, start + len(frame)])
            if last > first:
                is_whole = last - first == len(frame)
                yield slice(first, last), frame if is_whole else frame[self.positions[first:last] - start]
            start += len(frame)


def find_examples(table: StoredTable, outputs: Outputs, frame: pl.DataFrame | None = None) -> Examples:
    """`frame` holds the table's target columns, where the caller has read them already."""
    targets, has_target = to_targets(
        table.read(outputs.columns) if frame is None else frame, outputs, table.columns
    )
    if not has_target.any():
        names = ", ".join(f"'{name}'" for name in outputs.columns[:5])
        raise InvalidInputError(f"None of the {len(has_target)} rows has a usable target in {names}.")
    return Examples(table, np.flatnonzero(has_target), targets[has_target])


def rows_used(examples: Examples, source: DatasetRows) -> RowsUsed:
    selected = examples.table.count()
    return RowsUsed(
        dataset=source.dataset,
        where=source.where,
        selected=selected,
        without_target=selected - len(examples),
        used=len(examples),
    )


def require_rows(table: StoredTable) -> None:
    if not table.count():
        raise InvalidInputError("No row of the dataset meets `where`.")


def spread(index: Indices, most: int) -> Indices:
    """At most so many entries, evenly spaced."""
    return index if len(index) <= most else index[np.linspace(0, len(index) - 1, most).astype(np.intp)]


def _is_constant(values: pl.Series) -> bool:
    return bool(values.eq_missing(values.head(1)).all())


def _locate(problem: CellProblem, frame: pl.DataFrame) -> str:
    return f"row {frame[ROW][problem.row]}, {problem.reason}"
