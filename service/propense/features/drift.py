"""How far live traffic, or a dataset, has moved from what a version was trained on."""

import math

import numpy as np
from sqlalchemy import select

from propense.features.datasets import open_table
from propense.features.examples import CELLS_AT_ONCE
from propense.features.serving import load_by_ref
from propense.learning.drift import drift_report
from propense.schemas.datasets import DatasetRows
from propense.schemas.drift import DriftReport
from propense.schemas.versions import DriftWindow
from propense.storage.database import now
from propense.storage.parts import bytes_array
from propense.storage.records import HOUR, TrafficRecord
from propense.storage.store import Store
from propense.tables.arrays import to_rows

MAX_DATASET_ROWS = 200_000


def traffic_drift(store: Store, ref: str, window: DriftWindow) -> DriftReport:
    version, _ = load_by_ref(store, ref)
    counts = np.zeros(version.tally.size, np.int64)
    with store.database.reading() as session:
        until = window.until.timestamp() if window.until else now(session)
        since = window.since.timestamp() if window.since else until - window.hours * HOUR
        in_window = TrafficRecord.hour.between(int(since // HOUR), int(until // HOUR))
        for hour in session.scalars(
            select(TrafficRecord.counts).filter_by(version_id=version.id).where(in_window)
        ):
            counts += bytes_array(hour)
    return drift_report(version.reference.drift, counts)


def dataset_drift(store: Store, ref: str, source: DatasetRows) -> DriftReport:
    """A large dataset is sampled evenly."""
    version, _ = load_by_ref(store, ref)
    table = open_table(store, source)
    names = [column.name for column in version.signature.inputs]
    stride = max(1, math.ceil(table.count() / MAX_DATASET_ROWS))
    counts = np.zeros(version.tally.size, np.int64)
    for frame in table.batches(names, max(1000, CELLS_AT_ONCE // len(names))):
        rows = to_rows(frame.gather_every(stride), version.signature, table.columns).rows
        counts += version.tally.count(rows, version.predictor.score(rows))
    return drift_report(version.reference.drift, counts)
