"""A dataset's rows on their way through a version: what batch scoring and campaigns share."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import polars as pl

from propense.features.attempts import Run
from propense.features.datasets import open_table
from propense.features.drift import MAX_DATASET_ROWS
from propense.features.examples import require_rows
from propense.features.replies import id_heading
from propense.features.serving import LoadedVersion
from propense.learning.drift import drift_report
from propense.schemas.arrays import Indices, Rows, Scores
from propense.schemas.jobs import OutputPart
from propense.schemas.scoring import PopulationRequest, PopulationResult
from propense.storage.store import Store
from propense.tables.arrays import SHOWN_UNKNOWN, CellProblem, Cells, ids, to_rows, unknown_warnings
from propense.tables.raw import read_ahead
from propense.tables.stored import ROW
from propense.tables.writers import sink_pieces

CELLS_PER_BATCH = 2_000_000

Write: TypeAlias = Callable[[pl.DataFrame], None]


@dataclass(frozen=True)
class Batch:
    start: int
    """The first row's position among those that `where` selects."""
    frame: pl.DataFrame
    rows: Rows
    problems: list[CellProblem]


class Population:
    """Making one checks that the dataset fits the version. It then counts what passes through it."""

    def __init__(self, store: Store, version: LoadedVersion, request: PopulationRequest) -> None:
        self.version, self.table = version, open_table(store, request)
        names = [column.name for column in self.table.columns]
        self._inputs = [column.name for column in version.signature.inputs]
        Cells(pl.DataFrame(schema=names)).require(self._inputs, "input")
        require_rows(self.table)
        own_id = version.signature.id_column if version.signature.id_column in names else None
        self.id_column = self.table.column(request.id_column).name if request.id_column else own_id
        self.signature = version.signature.model_copy(update={"id_column": self.id_column})
        self.size = self.table.count()
        self.batch_rows = max(100, CELLS_PER_BATCH // (len(self._inputs) + len(version.outputs.names)))
        self._rejected = 0
        self._unknown: dict[str, list[str]] = {}
        self._histograms = np.zeros(version.tally.size, np.int64)

    def batches(self, more_columns: Sequence[str] = ()) -> Iterator[Batch]:
        return read_ahead(self._read(more_columns))

    def _read(self, more_columns: Sequence[str]) -> Iterator[Batch]:
        names = [*self._inputs, *more_columns, *([self.id_column] if self.id_column else [])]
        start = 0
        for frame in self.table.batches(names, self.batch_rows):
            converted = to_rows(frame, self.signature, self.table.columns)
            for column, values in converted.unknown.items():
                seen = dict.fromkeys(self._unknown.get(column, []) + values)
                self._unknown[column] = list(seen)[:SHOWN_UNKNOWN]
            yield Batch(start, frame, converted.rows, converted.problems)
            start += len(frame)

    def ids(self, frame: pl.DataFrame) -> pl.Series | None:
        return ids(frame, self.id_column) if self.id_column else None

    def reject(self, frame: pl.DataFrame, problems: Sequence[CellProblem], write: Write) -> Indices:
        """Writes each bad row's first problem, and returns the positions of the other rows."""
        firsts = {problem.row: problem for problem in reversed(problems)}
        bad = np.array(sorted(firsts), np.intp)
        reasons = {
            "column": pl.Series([firsts[row].column for row in bad], dtype=pl.String),
            "reason": pl.Series([firsts[row].reason for row in bad], dtype=pl.String),
        }
        write(self.lines(frame[bad], reasons))
        self._rejected += len(bad)
        return np.delete(np.arange(len(frame)), bad)

    def lines(self, frame: pl.DataFrame, columns: dict[str, pl.Series]) -> pl.DataFrame:
        """`row`, the id column, and then `columns`."""
        row_ids = self.ids(frame)
        id_columns = {} if row_ids is None else {id_heading(self.signature, ("row", *columns)): row_ids}
        return pl.DataFrame({"row": frame[ROW], **id_columns, **columns})

    def watch_drift(self, rows: Rows, scores: Scores) -> None:
        sample = slice(None, None, math.ceil(self.size / MAX_DATASET_ROWS))
        self._histograms += self.version.tally.count(rows.take(sample), scores[sample])

    def result(self) -> PopulationResult:
        warnings = unknown_warnings(self._unknown)
        if self._rejected:
            warnings.append(
                f"{self._rejected} row(s) could not be scored. `?part=rejects` gives the reasons."
            )
        return PopulationResult(
            model=self.version.name,
            version=self.version.number,
            id_column=self.id_column,
            rows=self.size,
            scored=self.size - self._rejected,
            rejected=self._rejected,
            warnings=warnings,
            drift=drift_report(self.version.reference.drift, self._histograms),
        )


@contextmanager
def output_table(run: Run, part: OutputPart) -> Iterator[Write]:
    """Takes a job's table in pieces (at least one), which wait on the disk so that memory stays flat."""
    with run.writing_output(part) as draft:
        pieces: list[Path] = []

        def write(frame: pl.DataFrame) -> None:
            if len(frame) or not pieces:
                pieces.append(draft.with_name(f"{len(pieces)}.parquet"))
                frame.write_parquet(pieces[-1], compression="uncompressed", statistics=False)

        yield write
        sink_pieces((pl.read_parquet(piece, glob=False) for piece in pieces), draft)
