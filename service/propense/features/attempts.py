"""One run of a job, as its worker sees it.

Every write is guarded by the attempt's number and the job's status. So once a job is cancelled or given to
another worker, the old run can change nothing, however long it was frozen.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from propense.errors import ConflictError
from propense.logs import log_warning
from propense.schemas.jobs import JobResult, OutputPart
from propense.schemas.recipe import CurvePoint
from propense.storage.database import now
from propense.storage.queue import workflow_id
from propense.storage.records import Document, JobRecord
from propense.storage.store import Store

MAX_INTERRUPTIONS = 3


@dataclass(frozen=True)
class Attempt:
    """What a claimed job's child process needs to run it."""

    job_id: str
    number: int
    kind: str
    model: str
    version_id: str | None
    actor: str
    request: Document


@dataclass(frozen=True)
class Run:
    """The one argument of a job's function, which ends by calling `succeed` or by raising."""

    store: Store
    attempt: Attempt
    send_progress: Callable[[float, CurvePoint | None], None]

    def report(self, progress: float, point: CurvePoint | None = None) -> None:
        """From 0 to 1. Cheap enough to call at every step."""
        self.send_progress(progress, point)

    @contextmanager
    def writing_output(self, part: OutputPart) -> Iterator[Path]:
        """Where to write one of the job's tables, as Parquet."""
        files = self.store.files
        with files.writing(files.output(self.attempt.job_id, self.attempt.number, part)) as draft:
            yield draft

    def succeed(self, publish: Callable[[Session], JobResult]) -> None:
        """What `publish` writes commits together with the job's success, or not at all."""
        with self.store.database.writing() as session:
            job = _held(session, self.attempt)
            if job is None:
                raise ConflictError("The job was cancelled, or given to another worker.")
            job.result = publish(session).model_dump(mode="json")
            session.flush()
            job.status, job.progress, job.finished_at = "succeeded", 1.0, now(session)
            # The next beat is stamped after this commit, and so dates it from above. See `jobs._is_settling`.
            job.heartbeat_at = None


def claim(store: Store, job_id: str, number: int) -> Attempt | None:
    with store.database.writing() as session:
        job = session.get(JobRecord, job_id)
        if job is None or (job.status, job.attempt) != ("queued", number):
            return None
        job.status = "running"
        job.started_at = job.heartbeat_at = now(session)
        return Attempt(job.id, number, job.kind, job.model, job.version_id, job.actor, job.request)


def beat(store: Store, attempt: Attempt, progress: float, curve: Sequence[CurvePoint]) -> bool:
    """Records progress, and tells whether the attempt should go on."""
    with store.database.writing() as session:
        job = session.get_one(JobRecord, attempt.job_id)
        if job.attempt != attempt.number or job.status not in ("running", "succeeded"):
            return False
        if job.status == "running" or job.heartbeat_at is None:
            job.heartbeat_at, job.progress = now(session), max(job.progress, progress)
        if curve:
            job.curve = {"points": [point.model_dump(mode="json") for point in curve]}
        return True


def fail(store: Store, attempt: Attempt, error: str) -> None:
    with store.database.writing() as session:
        if job := _held(session, attempt):
            _mark_failed(session, job, error)


def hand_back(store: Store, attempt: Attempt, interruption: str | None) -> None:
    """Queues the job again. An orderly stop, which has no `interruption`, is not held against it."""
    with store.database.writing() as session:
        if job := _held(session, attempt):
            _requeue(store, session, job, interruption)


def reap(store: Store) -> None:
    """Queues again the jobs of workers that are gone. Any number of processes may do this at once."""
    lease = store.settings.lease_seconds
    with store.database.reading() as session:
        deadline = now(session) - lease
        silent = select(JobRecord).where(JobRecord.status == "running", JobRecord.heartbeat_at < deadline)
        waiting = select(JobRecord).where(JobRecord.status == "queued", JobRecord.created_at < deadline)
        lost = list(session.scalars(silent))
        queued = {workflow_id(job.id, job.attempt): job for job in session.scalars(waiting)}
    if queued:
        # A worker that died between the dequeue and the claim leaves the job queued, but not in the queue.
        coming = store.queue.on_their_way(list(queued), deadline)
        lost += [job for workflow, job in queued.items() if workflow not in coming]
    for seen in lost:
        with store.database.writing() as session:
            job = session.get_one(JobRecord, seen.id)
            if (job.status, job.attempt, job.heartbeat_at) == (seen.status, seen.attempt, seen.heartbeat_at):
                log_warning("job lost its worker", job=job.id, attempt=job.attempt)
                _requeue(store, session, job, "Its worker was killed, frozen or cut off from the database.")


def _held(session: Session, attempt: Attempt) -> JobRecord | None:
    job = session.get_one(JobRecord, attempt.job_id)
    return job if (job.status, job.attempt) == ("running", attempt.number) else None


def _requeue(store: Store, session: Session, job: JobRecord, interruption: str | None) -> None:
    job.interruptions += interruption is not None
    if job.interruptions > MAX_INTERRUPTIONS:
        _mark_failed(session, job, f"The job was interrupted {job.interruptions} times. {interruption}")
        return
    job.status, job.attempt, job.progress = "queued", job.attempt + 1, 0.0
    job.started_at = job.heartbeat_at = job.curve = None
    store.queue.enqueue(session, job.id, job.attempt)


def _mark_failed(session: Session, job: JobRecord, error: str) -> None:
    # The message may quote a cell, and PostgreSQL's text cannot hold NUL.
    job.status, job.error, job.finished_at = "failed", error.replace("\0", " "), now(session)
