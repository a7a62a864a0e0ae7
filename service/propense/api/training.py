"""Routes that train, retrain and evaluate."""

from fastapi import APIRouter, Response

from propense.api.dependencies import JobCaller, Name, Ref, TheStore, accepted
from propense.features import evaluation, schedules, training
from propense.schemas.datasets import DatasetRows
from propense.schemas.jobs import Job
from propense.schemas.training import RetrainRequest, TrainRequest
from propense.schemas.versions import Schedule, ScheduleRequest

router = APIRouter(prefix="/v1/models", tags=["Training"])


@router.post("/{name}/train", status_code=202)
def train(name: Name, request: TrainRequest, response: Response, caller: JobCaller, store: TheStore) -> Job:
    """Trains a new version in the background. Only `dataset` and `targets` are needed."""
    return accepted(training.submit_training(store, caller, name, request), response)


@router.post("/{name}/retrain", status_code=202)
def retrain(
    name: Name, response: Response, caller: JobCaller, store: TheStore, request: RetrainRequest | None = None
) -> Job:
    """Trains again with the live version's settings. The new version goes live only if it is better."""
    return accepted(training.submit_retraining(store, caller, name, request or RetrainRequest()), response)


@router.post("/{ref}/evaluate", status_code=202)
def evaluate(ref: Ref, request: DatasetRows, response: Response, caller: JobCaller, store: TheStore) -> Job:
    return accepted(evaluation.submit_evaluation(store, caller, ref, request), response)


@router.put("/{name}/schedule")
def set_schedule(name: Name, request: ScheduleRequest, store: TheStore) -> Schedule:
    """Retrains at each tick, if rows have been appended to the dataset since the last training."""
    return schedules.set_schedule(store, name, request)


@router.get("/{name}/schedule")
def get_schedule(name: Name, store: TheStore) -> Schedule:
    return schedules.get_schedule(store, name)


@router.delete("/{name}/schedule", status_code=204)
def delete_schedule(name: Name, store: TheStore) -> None:
    schedules.delete_schedule(store, name)
