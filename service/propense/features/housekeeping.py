"""Chores that every API and worker process takes part in, so that they go on while any one lives."""

import contextlib
import shutil
import threading
import time
from pathlib import Path

from sqlalchemy import delete, select

from propense.errors import UnavailableError
from propense.features.attempts import reap
from propense.logs import log_fault, log_warning
from propense.schemas.jobs import ACTIVE
from propense.storage.database import now
from propense.storage.files import DOUBT_SUFFIX
from propense.storage.records import HOUR, DatasetRecord, JobRecord, TrafficRecord
from propense.storage.store import Store

DAY = 24 * HOUR
SWEEP_EVERY_SECONDS = 600
ABANDONED_AFTER_SECONDS = HOUR
"""A file that nothing refers to may belong to an upload in another process, until it is this old."""


def keep_house(store: Store, stopping: threading.Event) -> None:
    next_sweep = 0.0
    while not stopping.wait(store.settings.lease_seconds / 5):
        try:
            reap(store)
            if time.monotonic() >= next_sweep:
                next_sweep = time.monotonic() + SWEEP_EVERY_SECONDS
                sweep(store)
        except UnavailableError as error:
            log_warning("housekeeping put off", cause=error.message)
        except Exception:
            log_fault("housekeeping failed")


def sweep(store: Store) -> None:
    """Removes what killed processes left behind, and what is past its retention."""
    settings, files = store.settings, store.files
    with store.database.writing() as session:
        time_now = now(session)
        oldest_hour = int(time_now - settings.drift_retention_days * DAY) // HOUR
        session.execute(delete(TrafficRecord).where(TrafficRecord.hour < oldest_hour))
    store.queue.prune(before=time_now - settings.job_seconds - HOUR)

    # Listed before the database is read, so that a file registered in between is never taken for an orphan.
    temporary, outputs = _abandoned(files.temporary), _abandoned(files.outputs)
    with store.database.reading() as session:
        known = set(session.scalars(select(DatasetRecord.id)))
        is_recent = JobRecord.finished_at > time_now - settings.output_retention_days * DAY
        is_kept = JobRecord.status.in_(ACTIVE) | ((JobRecord.status == "succeeded") & is_recent)
        kept = session.execute(select(JobRecord.id, JobRecord.attempt).where(is_kept))
        prefixes = {f"{job_id}.{attempt}" for job_id, attempt in kept}
    for path in outputs:
        if path.name.rsplit(".", 2)[0] not in prefixes:
            path.unlink(missing_ok=True)
    for path in temporary:
        if path.suffix == DOUBT_SUFFIX and path.stem not in known:
            files.dataset(path.stem).unlink(missing_ok=True)
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)


def _abandoned(folder: Path) -> list[Path]:
    found = []
    for path in folder.iterdir():
        with contextlib.suppress(FileNotFoundError):
            touched = max(each.stat().st_mtime for each in (path, *path.rglob("*")))
            if touched < time.time() - ABANDONED_AFTER_SECONDS:
                found.append(path)
    return found
