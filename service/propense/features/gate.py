"""Compares a newly trained version with the live one, and hands on the live one's policy."""

from dataclasses import dataclass

import numpy as np

from propense.decisions.changes import offer_changes
from propense.decisions.contest import retune
from propense.decisions.ledger import Holdout
from propense.decisions.policies import Selector
from propense.errors import InvalidInputError, UnavailableError
from propense.features.examples import Examples
from propense.features.refs import look_up
from propense.features.serving import read_model
from propense.learning.gate import breaking_changes, judge
from propense.learning.model import Model
from propense.learning.predictor import Predictor
from propense.schemas.arrays import Floats, Indices, Keys
from propense.schemas.contest import Objective
from propense.schemas.policies import POLICY, MaxPolicy, Policy
from propense.schemas.signature import Outputs, Signature
from propense.schemas.training import Gate
from propense.schemas.versions import LIVE, Provenance
from propense.storage.parts import read_array, read_document
from propense.storage.records import VersionRecord
from propense.storage.store import Store


@dataclass(frozen=True)
class Candidate:
    signature: Signature
    average: Floats
    validation: Holdout
    test: Holdout
    examples: Examples
    test_index: Indices


@dataclass(frozen=True)
class Succession:
    """How a candidate stands to the version that was live when it was judged."""

    live: VersionRecord | None
    gate: Gate | None
    policy: Policy
    objective: Objective | None
    notes: list[str]

    def still_holds(self, live: VersionRecord | None) -> bool:
        if live is None or self.live is None:
            return live is self.live
        return (live.id, live.policy) == (self.live.id, self.live.policy)


def weigh(store: Store, name: str, candidate: Candidate) -> Succession:
    with store.database.reading() as session:
        live = look_up(session, name, LIVE)
    if live is None:
        return Succession(None, None, MaxPolicy(), None, [])
    policy, objective, notes = _inherit_policy(live, candidate)
    try:
        gate = _judge(store, live, candidate, policy, objective)
    except (InvalidInputError, UnavailableError) as error:
        reason = f"It could not be compared with the live version. {error.message}"
        gate = Gate(live_version=live.number, passed=False, reason=reason)
    return Succession(live, gate, policy, objective, notes)


def _inherit_policy(live: VersionRecord, candidate: Candidate) -> tuple[Policy, Objective | None, list[str]]:
    outputs = candidate.signature.outputs
    policy = POLICY.validate_python(live.policy)
    objective = Objective.model_validate(live.objective) if live.objective is not None else None
    if not outputs.are_selectable:
        return MaxPolicy(), None, []
    try:
        if objective and len(candidate.validation):
            note = "The stored policy came from a contest, and was tuned again on the new validation rows."
            return retune(outputs, candidate.validation, objective), objective, [note]
        Selector(policy, outputs)
    except InvalidInputError as error:
        return (
            MaxPolicy(),
            None,
            [f"The live policy does not fit this version, which has `max`. {error.message}"],
        )
    return policy, objective, []


def _judge(
    store: Store, live: VersionRecord, candidate: Candidate, policy: Policy, objective: Objective | None
) -> Gate:
    with store.database.reading() as session:
        model = read_model(session, live)
        identity = read_document(session, live, "provenance", Provenance).identity
        fitted_keys: Keys = read_array(session, live, "fitted_keys")
    if changes := breaking_changes(model.spec.signature, candidate.signature):
        reason = f"It would break today's clients. {' '.join(changes)}"
        return Gate(live_version=live.number, passed=False, reason=reason, breaking_changes=changes)

    unseen = np.flatnonzero(~np.isin(candidate.examples.keys(identity)[candidate.test_index], fitted_keys))
    outputs, new = candidate.signature.outputs, candidate.test.take(unseen)
    live_scores = _scores_in_order(model, candidate.examples.take(candidate.test_index[unseen]), outputs)
    verdict = judge(outputs, new.targets, live_scores, new.scores, candidate.average, new.keys)
    offers = None
    if outputs.are_selectable and len(new):
        live_policy = POLICY.validate_python(live.policy)
        offers = offer_changes(
            outputs, live_policy, live_scores, policy, new.scores, new.targets, new.keys, objective
        )
    return Gate(
        live_version=live.number, passed=verdict.better, reason=verdict.reason, loss=verdict, offers=offers
    )


def _scores_in_order(model: Model, examples: Examples, outputs: Outputs) -> Floats:
    signature = model.spec.signature
    rows, _ = examples.rows(signature)
    position = {name: index for index, name in enumerate(signature.outputs.names)}
    return Predictor(model).score(rows)[:, [position[name] for name in outputs.names]]
