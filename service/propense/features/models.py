"""Listing, describing and deleting models and versions, and storing a version's policy."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from propense.decisions.policies import Selector
from propense.errors import ConflictError, InvalidInputError
from propense.features.history import record_event
from propense.features.publishing import store_policy
from propense.features.refs import find_version, parse_ref, require_model
from propense.features.serving import read_model
from propense.learning.model import describe_scaling, feature_names, layer_weights
from propense.schemas.base import as_sent
from propense.schemas.contest import Objective
from propense.schemas.jobs import ACTIVE
from propense.schemas.model import ModelSpec
from propense.schemas.pages import Page, Paging
from propense.schemas.policies import Policy
from propense.schemas.versions import (
    LIVE,
    ModelFilter,
    ModelSummary,
    NetworkWeights,
    Provenance,
    Reference,
    Version,
    VersionSummary,
)
from propense.storage.database import page_of
from propense.storage.parts import read_document
from propense.storage.records import AliasRecord, EventRecord, JobRecord, ModelRecord, VersionRecord
from propense.storage.store import Store

MAX_LEVELS_SHOWN = 200
MAX_WEIGHTS_SHOWN = 200_000


def list_models(store: Store, wanted: ModelFilter) -> Page[ModelSummary]:
    query = select(VersionRecord.model).distinct().order_by("model")
    if wanted.name is not None:
        query = query.where(VersionRecord.model == wanted.name)
    scheduled = store.queue.scheduled_models()
    with store.database.reading() as session:
        names, total = page_of(session, query, wanted)
        return Page(items=_summarise_models(session, names, scheduled), total=total)


def list_versions(store: Store, name: str, paging: Paging) -> Page[VersionSummary]:
    query = select(VersionRecord).where(VersionRecord.model == name).order_by(VersionRecord.number.desc())
    with store.database.reading() as session:
        require_model(session, name)
        records, total = page_of(session, query, paging)
        aliases = _aliases_by_version(session, name)
    return Page(items=[VersionSummary(**_summary_fields(each, aliases)) for each in records], total=total)


def get_version(store: Store, ref: str) -> Version:
    with store.database.reading() as session:
        record = find_version(session, ref)
        spec = read_document(session, record, "spec", ModelSpec)
        provenance = read_document(session, record, "provenance", Provenance)
        reference = read_document(session, record, "reference", Reference)
        aliases = _aliases_by_version(session, record.model)
    signature = spec.signature
    return Version(
        **_summary_fields(record, aliases),
        inputs=[column.name for column in signature.inputs],
        outputs=signature.outputs.names,
        targets=signature.outputs.columns,
        id_column=signature.id_column,
        columns=[
            each.model_copy(update={"levels": each.levels[:MAX_LEVELS_SHOWN]}) for each in signature.inputs
        ],
        example=reference.typical.record,
        scaling=describe_scaling(spec),
        metrics=provenance.metrics,
        settings=provenance.settings,
        curve=provenance.fit.curve,
        fit=provenance.fit,
        importance=provenance.importance,
        request=as_sent(provenance.request),
        findings=provenance.findings,
    )


def get_network(store: Store, ref: str) -> NetworkWeights:
    with store.database.reading() as session:
        model = read_model(session, find_version(session, ref))
    if (count := model.weights.shape[1]) > MAX_WEIGHTS_SHOWN:
        raise ConflictError(
            f"{count} weights are too many to list by layer. The model's export has them all."
        )
    outputs = model.spec.signature.outputs.names
    return NetworkWeights(features=feature_names(model.spec), outputs=outputs, layers=layer_weights(model))


def set_policy(
    store: Store, actor: str, ref: str, policy: Policy, objective: Objective | None = None
) -> VersionSummary:
    """With an `objective`, the policy won a contest, and retraining will tune it again."""
    with store.changing() as session:
        record = find_version(session, ref)
        outputs = read_document(session, record, "spec", ModelSpec).signature.outputs
        if not outputs.are_selectable:
            raise InvalidInputError("This model predicts a single number, so a policy has nothing to select.")
        Selector(policy, outputs)
        store_policy(record, policy, objective)
        reason = f"{policy.type} won the contest on {objective.objective}." if objective else policy.type
        record_event(session, "policy", record, actor, reason)
        return VersionSummary(**_summary_fields(record, _aliases_by_version(session, record.model)))


def delete_ref(store: Store, actor: str, ref: str) -> None:
    name, _ = parse_ref(ref)
    with store.changing() as session:
        if ref == name:
            _delete_model(session, name)
        else:
            _delete_version(session, find_version(session, ref), actor)
        is_gone = not session.scalar(select(func.count()).where(VersionRecord.model == name))
        if is_gone:
            session.execute(delete(EventRecord).where(EventRecord.model == name))
            session.get_one(ModelRecord, name).last_firing = None
    if is_gone:
        store.queue.delete_schedule(name)


def _delete_model(session: Session, name: str) -> None:
    require_model(session, name)
    _refuse_if_in_use(session, JobRecord.model == name)
    session.execute(delete(AliasRecord).where(AliasRecord.model == name))
    session.execute(delete(VersionRecord).where(VersionRecord.model == name))


def _delete_version(session: Session, record: VersionRecord, actor: str) -> None:
    if aliases := _aliases_by_version(session, record.model)[record.id]:
        raise ConflictError(
            f"The alias '{aliases[0]}' points to {record.model}@{record.number}. Move or remove it first."
        )
    _refuse_if_in_use(session, JobRecord.version_id == record.id)
    record_event(session, "delete", record, actor)
    session.delete(record)


def _refuse_if_in_use(session: Session, uses_it: Any) -> None:
    if job_id := session.scalar(select(JobRecord.id).where(uses_it, JobRecord.status.in_(ACTIVE))):
        raise ConflictError(f"Job {job_id} is at work on it. Wait for the job to end, or cancel it.")


def _aliases_by_version(session: Session, name: str) -> defaultdict[str, list[str]]:
    aliases = defaultdict(list)
    for alias in session.scalars(select(AliasRecord).filter_by(model=name).order_by(AliasRecord.name)):
        aliases[alias.version_id].append(alias.name)
    return aliases


def _summary_fields(record: VersionRecord, aliases: defaultdict[str, list[str]]) -> dict[str, Any]:
    stored = ("task", "dataset", "job", "created_at", "headline", "policy", "objective")
    own = {"name": record.model, "version": record.number, "aliases": aliases[record.id]}
    return own | {field: getattr(record, field) for field in stored}


def _summarise_models(session: Session, names: Sequence[str], scheduled: set[str]) -> list[ModelSummary]:
    on_page = VersionRecord.model.in_(names)
    aliased: defaultdict[str, dict[str, VersionRecord]] = defaultdict(dict)
    for alias, record in session.execute(
        select(AliasRecord.name, VersionRecord).join(VersionRecord).where(on_page)
    ):
        aliased[record.model][alias] = record
    tally = (
        select(
            VersionRecord.model, func.max(VersionRecord.number).label("last"), func.count().label("versions")
        )
        .where(on_page)
        .group_by(VersionRecord.model)
        .subquery()
    )
    is_latest = (VersionRecord.model == tally.c.model) & (VersionRecord.number == tally.c.last)
    latest = select(VersionRecord, tally.c.versions).join(tally, is_latest).order_by(VersionRecord.model)
    return [
        _summarise(record, count, aliased[record.model], record.model in scheduled)
        for record, count in session.execute(latest)
    ]


def _summarise(
    latest: VersionRecord, count: int, aliased: dict[str, VersionRecord], is_scheduled: bool
) -> ModelSummary:
    live = aliased.get(LIVE)
    return ModelSummary(
        name=latest.model,
        version=live.number if live else None,
        latest_version=latest.number,
        version_count=count,
        aliases={alias: record.number for alias, record in aliased.items()},
        task=(live or latest).task,
        headline=(live or latest).headline,
        updated_at=latest.created_at,
        scheduled=is_scheduled,
    )
