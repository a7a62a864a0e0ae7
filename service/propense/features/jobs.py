"""Jobs as users see them: submitting, watching, cancelling, and their output tables."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from propense.errors import BusyError, ConflictError, InvalidInputError, NotFoundError
from propense.features.datasets import find_dataset
from propense.features.refs import version_by_id
from propense.schemas.base import as_sent
from propense.schemas.datasets import DatasetRows
from propense.schemas.jobs import ACTIVE, Job, JobFilter, JobKind, JobSummary, OutputPart
from propense.schemas.pages import Page
from propense.settings import Settings
from propense.storage.database import now, page_of
from propense.storage.records import JobRecord, new_id
from propense.storage.store import Store


@dataclass(frozen=True)
class Caller:
    """Who asks for a job. With an idempotency key, asking twice gives the first job again."""

    actor: str
    idempotency_key: str | None = None
    fingerprint: str | None = None

    @staticmethod
    def of(actor: str, idempotency_key: str | None, request: bytes) -> "Caller":
        return Caller(
            actor, idempotency_key, hashlib.sha256(request).hexdigest() if idempotency_key else None
        )


def submit_job(
    store: Store,
    caller: Caller,
    kind: JobKind,
    model: str,
    request: DatasetRows,
    version_id: str | None = None,
) -> Job:
    """`version_id` pins the job to a version, which then cannot be deleted until the job ends."""
    with store.database.writing() as session:
        job = _earlier_job(session, caller)
        if job is None:
            _check_room(store, session)
            find_dataset(session, request.dataset)
            if version_id:
                version_by_id(session, version_id)
            job = JobRecord(
                id=new_id(),
                kind=kind,
                status="queued",
                model=model,
                dataset=request.dataset,
                version_id=version_id,
                actor=caller.actor,
                idempotency_key=caller.idempotency_key,
                fingerprint=caller.fingerprint,
                attempt=1,
                interruptions=0,
                progress=0.0,
                created_at=now(session),
                request=as_sent(request),
            )
            session.add(job)
            session.flush()
            store.queue.enqueue(session, job.id, job.attempt)
        return _describe(store, session, job)


def repeated_job(store: Store, caller: Caller) -> Job | None:
    """The job that this caller's idempotency key has already made."""
    with store.database.reading() as session:
        job = _earlier_job(session, caller)
        return _describe(store, session, job) if job else None


def get_job(store: Store, job_id: str) -> Job:
    with store.database.reading() as session:
        return _describe(store, session, find_job(session, job_id))


def list_jobs(store: Store, wanted: JobFilter) -> Page[JobSummary]:
    conditions = wanted.model_dump(include={"model", "kind", "status"}, exclude_none=True)
    query = select(JobRecord).filter_by(**conditions).order_by(JobRecord.created_at.desc(), JobRecord.id)
    with store.database.reading() as session:
        jobs, total = page_of(session, query, wanted)
        time = now(session)
    return Page(items=[JobSummary(**_summary_fields(store, job, time)) for job in jobs], total=total)


def count_jobs(store: Store) -> dict[str, int]:
    with store.database.reading() as session:
        counts = session.execute(select(JobRecord.status, func.count()).group_by(JobRecord.status))
        return dict(counts.all())


def cancel_job(store: Store, job_id: str) -> Job:
    """The worker sees the new status at its next heartbeat and kills the child, which cannot publish now."""
    with store.database.writing() as session:
        job = find_job(session, job_id)
        if job.status in ACTIVE:
            job.status, job.finished_at = "cancelled", now(session)
        elif job.status != "cancelled":
            raise ConflictError(f"Job {job_id} has already {job.status}, so it cannot be cancelled.")
        return _describe(store, session, job)


def output_file(store: Store, job_id: str, part: OutputPart) -> Path:
    with store.database.reading() as session:
        job = find_job(session, job_id)
    if job.kind not in ("score", "campaign"):
        raise NotFoundError(f"A {job.kind} job writes no table. Its `result` holds all that it found.")
    if job.status != "succeeded":
        raise ConflictError(f"Job {job_id} has no output: its status is {job.status}.")
    if part == "holdout" and job.kind != "campaign":
        raise NotFoundError("Only a campaign has a holdout.")
    path = store.files.output(job.id, job.attempt, part)
    if not path.is_file():
        days = store.settings.output_retention_days
        raise NotFoundError(f"The output of job {job_id} is gone. Outputs are kept for {days:g} days.")
    return path


def find_job(session: Session, job_id: str) -> JobRecord:
    job = session.get(JobRecord, job_id)
    if job is None:
        raise NotFoundError(f"There is no job '{job_id}'. GET /v1/jobs lists them.")
    return job


def _earlier_job(session: Session, caller: Caller) -> JobRecord | None:
    if caller.idempotency_key is None:
        return None
    job = session.scalar(select(JobRecord).where(JobRecord.idempotency_key == caller.idempotency_key))
    if job and job.fingerprint != caller.fingerprint:
        raise InvalidInputError(
            f"This Idempotency-Key made job {job.id} from another request. Use a new key."
        )
    return job


def _check_room(store: Store, session: Session) -> None:
    waiting = session.execute(select(func.count()).where(JobRecord.status == "queued")).scalar_one()
    if waiting >= store.settings.max_queued_jobs:
        raise BusyError(
            f"{waiting} jobs are waiting, which is the limit (PROPENSE_MAX_QUEUED_JOBS). "
            "Try again later, cancel some, or add workers."
        )


def _summary_fields(store: Store, job: JobRecord, time: float) -> dict[str, Any]:
    fields = {name: getattr(job, name) for name in JobSummary.model_fields}
    if job.kind == "train" and job.status == "succeeded" and _is_settling(store.settings, job, time):
        fields |= {"status": "running", "result": None, "finished_at": None}
    return fields


def _is_settling(settings: Settings, job: JobRecord, time: float) -> bool:
    """A client predicts as soon as it sees success, so that waits until every process knows the version."""
    if job.heartbeat_at is None:
        # Its worker has yet to beat after the commit, or has died.
        return time < (job.finished_at or 0) + settings.lease_seconds
    return time < job.heartbeat_at + settings.snapshot_seconds


def _describe(store: Store, session: Session, job: JobRecord) -> Job:
    curve = job.curve["points"] if job.curve else []
    return Job(**_summary_fields(store, job, now(session)), request=job.request, curve=curve)
