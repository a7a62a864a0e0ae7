"""Counts what live predictions saw and selected. Only histograms are kept, never a customer's row."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from propense.features.serving import Answer, LoadedVersion
from propense.schemas.arrays import Rows
from propense.storage.database import now
from propense.storage.parts import array_bytes, bytes_array
from propense.storage.records import HOUR, TrafficRecord, VersionRecord
from propense.storage.store import Store

BUFFERED_ROWS = 1024
MAX_TALLIED_ROWS = 5000


@dataclass(slots=True)
class Usage:
    version_id: str
    model: str
    outputs: list[str]
    rows: int
    selections: NDArray[np.int64]
    histograms: NDArray[np.int64]

    def add(self, other: "Usage") -> None:
        self.rows += other.rows
        self.selections += other.selections
        self.histograms += other.histograms


def count_usage(version: LoadedVersion, rows: Rows, answer: Answer) -> Usage:
    """A large request is sampled evenly for the histograms, so that it costs little more than a small one."""
    width = len(version.outputs.names)
    sample = slice(None, None, -(-len(rows) // MAX_TALLIED_ROWS))
    histograms = version.tally.count(rows.take(sample), answer.scores[sample])
    selections = answer.selection.totals() if answer.selection else np.zeros(width, np.intp)
    return Usage(version.id, version.name, version.outputs.names, len(rows), selections, histograms)


class Traffic:
    """For one thread. Counting has a fixed cost per call, so small requests wait and are counted together."""

    def __init__(self) -> None:
        self._waiting: defaultdict[tuple[LoadedVersion, int], list[tuple[Rows, Answer]]] = defaultdict(list)
        self._waiting_rows = 0
        self._counted: dict[str, Usage] = {}

    def note(self, version: LoadedVersion, rows: Rows, answer: Answer) -> None:
        depth = answer.selection.order.shape[1] if answer.selection else 0
        self._waiting[version, depth].append((rows, answer))
        self._waiting_rows += len(rows)
        if self._waiting_rows >= BUFFERED_ROWS:
            self._count_waiting()

    def add(self, usage: Usage) -> None:
        if known := self._counted.get(usage.version_id):
            known.add(usage)
        else:
            self._counted[usage.version_id] = usage

    def take(self) -> list[Usage]:
        """All that was noted since the last call."""
        self._count_waiting()
        counted, self._counted = self._counted, {}
        return list(counted.values())

    def _count_waiting(self) -> None:
        waiting, self._waiting, self._waiting_rows = self._waiting, defaultdict(list), 0
        for (version, _), pairs in waiting.items():
            rows, answers = zip(*pairs, strict=True)
            self.add(count_usage(version, Rows.join(rows), Answer.join(answers)))


def save_traffic(store: Store, usages: Iterable[Usage]) -> None:
    with store.database.writing() as session:
        hour = int(now(session)) // HOUR
        for usage in usages:
            if record := session.get(TrafficRecord, (usage.version_id, hour)):
                record.counts = array_bytes(bytes_array(record.counts) + usage.histograms)
            elif session.get(VersionRecord, usage.version_id):
                session.add(
                    TrafficRecord(
                        version_id=usage.version_id, hour=hour, counts=array_bytes(usage.histograms)
                    )
                )
