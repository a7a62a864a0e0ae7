"""Chores that every API and worker process takes part in, so that they go on while any one lives."""

import threading
import time

from sqlalchemy import delete, select

from propense.errors import UnavailableError
from propense.features.attempts import reap
from propense.logs import log_fault, log_warning
from propense.schemas.jobs import ACTIVE
from propense.storage.database import now
from propense.storage.files import DOUBT_SUFFIX, disk_errors, is_older
from propense.storage.records import HOUR, DatasetRecord, JobRecord, TrafficRecord
from propense.storage.store import Store

DAY = 24 * HOUR
SWEEP_EVERY_SECONDS = 600
ORPHANED_AFTER_SECONDS = HOUR
"""A dataset's file without a row may belong to an upload in another process, until it is this old."""


def keep_house(store: Store, stopping: threading.Event) -> None:
    lease = store.settings.lease_seconds
    next_sweep, is_cut_off = 0.0, False
    while not stopping.wait(lease / 5):
        try:
            store.files.clear_dead_scratch(min_age=lease)
            if time.monotonic() >= next_sweep:
                next_sweep = time.monotonic() + SWEEP_EVERY_SECONDS
                sweep(store)
            # No worker can beat during an outage, so each gets one round to show that it is still there.
            if not is_cut_off:
                reap(store)
            with store.database.reading():
                is_cut_off = False
            store.database.checkpoint()
        except UnavailableError as error:
            if not is_cut_off:
                log_warning("housekeeping put off", cause=error.message)
            is_cut_off = True
        except Exception:
            log_fault("housekeeping failed")


def sweep(store: Store) -> None:
    """Removes orphans, and what is past its retention. Files go first, since a full disk refuses writes."""
    with disk_errors():
        _remove_orphaned_datasets(store)
        _remove_old_outputs(store)
    with store.database.writing() as session:
        time_now = now(session)
        oldest_hour = int(time_now - store.settings.drift_retention_days * DAY) // HOUR
        session.execute(delete(TrafficRecord).where(TrafficRecord.hour < oldest_hour))
    store.queue.prune(before=time_now - store.settings.job_seconds - HOUR)


def _remove_orphaned_datasets(store: Store) -> None:
    for mark in store.files.temporary.glob(f"*{DOUBT_SUFFIX}"):
        if is_older(mark, ORPHANED_AFTER_SECONDS):
            with store.database.reading() as session:
                if session.get(DatasetRecord, mark.stem) is None:
                    store.files.dataset(mark.stem).unlink(missing_ok=True)
            mark.unlink(missing_ok=True)


def _remove_old_outputs(store: Store) -> None:
    retention = store.settings.output_retention_days * DAY
    # Listed before the database is read, so that the job of each file is there to be found.
    paths = list(store.files.outputs.iterdir())
    with store.database.reading() as session:
        is_recent = JobRecord.finished_at > now(session) - retention
        is_kept = JobRecord.status.in_(ACTIVE) | ((JobRecord.status == "succeeded") & is_recent)
        jobs = session.execute(select(JobRecord.id, JobRecord.attempt, is_kept))
        kept_attempt = {job_id: str(attempt) if kept else None for job_id, attempt, kept in jobs}
    for path in paths:
        job_id, _, rest = path.name.partition(".")
        # A job that is unknown may only mean that this is the wrong database.
        if job_id in kept_attempt:
            is_spent = rest.partition(".")[0] != kept_attempt[job_id]
        else:
            is_spent = is_older(path, retention)
        if is_spent:
            path.unlink(missing_ok=True)
