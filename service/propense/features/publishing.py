"""Stores a new version, trained or imported."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from propense.decisions.ledger import Holdout
from propense.features.aliases import move_alias
from propense.features.history import record_event
from propense.features.holdouts import holdout_parts
from propense.learning.model import Model
from propense.schemas.arrays import Keys
from propense.schemas.contest import Objective
from propense.schemas.policies import Policy
from propense.schemas.versions import LIVE, Headline, Provenance, Reference
from propense.storage.database import announce_change, now
from propense.storage.parts import FORMAT, Part, add_parts
from propense.storage.records import Document, ModelRecord, VersionRecord, new_id


@dataclass(frozen=True)
class Draft:
    model: Model
    reference: Reference
    provenance: Provenance
    fitted_keys: Keys
    validation: Holdout
    test: Holdout
    policy: Policy
    objective: Objective | None


def publish(
    session: Session, name: str, draft: Draft, *, job: str | None, promoted: bool, actor: str, reason: str
) -> int:
    """Returns the version's number. A version without a job was imported."""
    model = session.get(ModelRecord, name) or ModelRecord(name=name, last_version=0)
    model.last_version += 1
    session.add(model)
    session.flush()
    version = VersionRecord(
        id=new_id(),
        model=name,
        number=model.last_version,
        format=FORMAT,
        task=draft.model.spec.signature.outputs.task,
        dataset=draft.provenance.request.dataset if job else None,
        job=job,
        created_at=now(session),
        headline=_headline(draft.provenance),
    )
    store_policy(version, draft.policy, draft.objective)
    session.add(version)
    session.flush()
    parts: dict[str, Part] = {
        "spec": draft.model.spec,
        "weights": draft.model.weights,
        "reference": draft.reference,
        "provenance": draft.provenance,
        "fitted_keys": draft.fitted_keys,
    }
    add_parts(session, version, parts)
    add_parts(session, version, holdout_parts("validation", draft.validation))
    add_parts(session, version, holdout_parts("test", draft.test))
    if promoted:
        move_alias(session, "train" if job else "import", version, LIVE, actor, reason)
    else:
        record_event(session, "train" if job else "import", version, actor, reason)
    announce_change(session)
    return version.number


def store_policy(version: VersionRecord, policy: Policy, objective: Objective | None) -> None:
    version.policy = policy.model_dump(mode="json", exclude_defaults=True) | {"type": policy.type}
    version.objective = objective.model_dump(mode="json", exclude_defaults=True) if objective else None


def how_to_promote(name: str, version: int) -> str:
    return (
        f'To make it live all the same: PUT /v1/models/{name}/aliases/{LIVE} with {{"version": {version}}}.'
    )


def _headline(provenance: Provenance) -> Document | None:
    metrics = provenance.metrics.test or provenance.metrics.validation
    if metrics is None:
        return None
    metric = "rmse" if metrics.log_loss is None else "log_loss"
    return Headline(
        metric=metric,
        side="test" if provenance.metrics.test else "validation",
        loss=getattr(metrics, metric),
        baseline=getattr(metrics.baseline, metric),
    ).model_dump()
