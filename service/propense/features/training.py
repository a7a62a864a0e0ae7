"""Submitting training jobs. What can be checked without reading the rows is refused here."""

from propense.errors import ConflictError
from propense.features.column_plan import plan_columns
from propense.features.datasets import newest_descendant, open_table
from propense.features.examples import require_rows
from propense.features.jobs import Caller, repeated_job, submit_job
from propense.features.refs import find_version
from propense.learning.presets import check_recipe
from propense.schemas.base import as_sent
from propense.schemas.jobs import Job
from propense.schemas.model import ModelSpec
from propense.schemas.training import RetrainRequest, TrainRequest
from propense.schemas.versions import Provenance
from propense.storage.parts import read_document
from propense.storage.store import Store


def submit_training(store: Store, caller: Caller, name: str, request: TrainRequest) -> Job:
    if earlier := repeated_job(store, caller):
        return earlier
    table = open_table(store, request)
    plan = plan_columns(table, request)
    require_rows(table)
    levels = [column.distinct for column in plan.inputs if column.type in ("category", "text")]
    is_classes = len(plan.targets) == 1 and plan.targets[0].type == "category"
    check_recipe(
        request,
        numeric=len(plan.inputs) - len(levels),
        levels=levels,
        outputs=plan.targets[0].distinct if is_classes else len(plan.targets),
        task=request.task,
        rows=table.count(),
        max_parameters=store.settings.max_parameters,
    )
    return submit_job(store, caller, "train", name, request)


def submit_retraining(store: Store, caller: Caller, name: str, request: RetrainRequest) -> Job:
    return repeated_job(store, caller) or submit_training(
        store, caller, name, same_again(store, name, request)
    )


def same_again(store: Store, name: str, request: RetrainRequest) -> TrainRequest:
    """The live version's request, with what was inferred pinned, so that its clients keep working."""
    with store.database.reading() as session:
        live = find_version(session, name)
        before = read_document(session, live, "provenance", Provenance).request
        signature = read_document(session, live, "spec", ModelSpec).signature
        dataset = request.dataset or (live.dataset and newest_descendant(session, live.dataset))
    if not dataset:
        raise ConflictError(
            f'The dataset of {name}@{live.number} is not on this server. Name one: {{"dataset": "ID"}}.'
        )
    again = as_sent(before) | {
        "dataset": dataset,
        "where": before.where if request.where is None else request.where,
        "features": [column.name for column in signature.inputs],
        "ignore": [],
        "task": signature.outputs.task,
        "promote": request.promote,
    }
    if signature.outputs.task == "binary":
        again["positive"] = signature.outputs.names[-1]
    if before.split.time and before.split.refit is None:
        again["split"] = as_sent(before.split) | {"refit": True}
    return TrainRequest.model_validate(again)
