"""Retraining by the clock. DBOS fires each tick once, however many workers run."""

from sqlalchemy import select

from propense.errors import NotFoundError, PropenseError
from propense.features.jobs import Caller
from propense.features.refs import find_version, require_model
from propense.features.training import same_again, submit_training
from propense.schemas.jobs import ACTIVE
from propense.schemas.training import RetrainRequest
from propense.schemas.versions import Firing, Schedule, ScheduleRequest
from propense.storage.database import now
from propense.storage.records import JobRecord, ModelRecord
from propense.storage.store import Store

ACTOR = "schedule"


def set_schedule(store: Store, name: str, request: ScheduleRequest) -> Schedule:
    with store.database.reading() as session:
        require_model(session, name)
    store.queue.set_schedule(name, request.cron, request.timezone)
    return get_schedule(store, name)


def get_schedule(store: Store, name: str) -> Schedule:
    with store.database.reading() as session:
        require_model(session, name)
        last_firing = session.get_one(ModelRecord, name).last_firing
    schedule = store.queue.schedule(name)
    if schedule is None:
        raise NotFoundError(f"Model '{name}' has no schedule.")
    return Schedule(cron=schedule[0], timezone=schedule[1], last_firing=last_firing)


def delete_schedule(store: Store, name: str) -> None:
    get_schedule(store, name)
    store.queue.delete_schedule(name)


def fire(store: Store, name: str) -> None:
    try:
        job_id, outcome = _retrain_if_changed(store, name)
    except PropenseError as error:
        job_id, outcome = None, f"Skipped. {error.message}"
    with store.database.writing() as session:
        if model := session.get(ModelRecord, name):
            model.last_firing = Firing(at=now(session), job=job_id, outcome=outcome).model_dump(mode="json")


def _retrain_if_changed(store: Store, name: str) -> tuple[str | None, str]:
    request = same_again(store, name, RetrainRequest())
    with store.database.reading() as session:
        live = find_version(session, name)
        trainings = select(JobRecord).filter_by(model=name, kind="train", dataset=request.dataset)
        jobs = list(session.scalars(trainings))
    if request.dataset == live.dataset or any(job.status in (*ACTIVE, "succeeded") for job in jobs):
        return None, "Skipped: the data has not changed since it was last trained on."
    if any(job.actor == ACTOR for job in jobs):
        return (
            None,
            "Skipped: the last run on this data failed or was cancelled. Retrain by hand to try again.",
        )
    # The key makes one job of two ticks that overlap.
    caller = Caller(ACTOR, f"{ACTOR}:{live.id}:{request.dataset}")
    return submit_training(store, caller, name, request).id, "Retraining was started."
