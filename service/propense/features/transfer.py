"""A version as a JSON file, to carry it between servers."""

import numpy as np
from pydantic import ValidationError

from propense.decisions.ledger import Holdout
from propense.decisions.policies import Selector
from propense.errors import InvalidInputError
from propense.features.publishing import Draft, how_to_promote, publish
from propense.features.refs import find_version, look_up
from propense.features.serving import read_model
from propense.learning.drift import Tally, drift_report
from propense.learning.model import Model, check_model
from propense.learning.predictor import Predictor
from propense.schemas.arrays import FIRST_LEVEL_CODE, Rows
from propense.schemas.base import refusal
from propense.schemas.signature import Signature
from propense.schemas.training import Promote
from propense.schemas.versions import LIVE, Imported, ModelFile, Provenance, Reference
from propense.storage.parts import read_document
from propense.storage.store import Store


def export_version(store: Store, ref: str) -> bytes:
    with store.database.reading() as session:
        record = find_version(session, ref)
        model = read_model(session, record)
        file = ModelFile(
            spec=model.spec,
            weights=model.weights.tolist(),
            policy=record.policy,
            objective=record.objective,
            reference=read_document(session, record, "reference", Reference),
            provenance=read_document(session, record, "provenance", Provenance),
        )
    return file.model_dump_json().encode()


def import_version(store: Store, actor: str, name: str, body: bytes, promote: Promote) -> Imported:
    """A file has no rows for the gate, so it goes live only as the first version, or if told to."""
    try:
        file = ModelFile.model_validate_json(body)
    except ValidationError as error:
        raise refusal(error.errors()) from None
    model = _checked_model(file, store.settings.max_parameters)
    outputs = model.spec.signature.outputs
    if outputs.are_selectable:
        Selector(file.policy, outputs)
    no_keys = np.empty(0, np.uint64)
    no_rows = Holdout(np.empty((0, len(outputs.names))), np.empty(0), no_keys)
    draft = Draft(
        model, file.reference, file.provenance, no_keys, no_rows, no_rows, file.policy, file.objective
    )
    with store.changing() as session:
        if promote != "if_better":
            promoted, reason = promote == "always", f"`promote` was `{promote}`."
        elif look_up(session, name, LIVE):
            promoted, reason = False, "A file brings no rows on which to compare it with the live version."
        else:
            promoted, reason = True, "No version was live."
        version = publish(session, name, draft, job=None, promoted=promoted, actor=actor, reason=reason)
    advice = "" if promoted else f" {how_to_promote(name, version)}"
    return Imported(name=name, version=version, promoted=promoted, reason=reason + advice)


def _checked_model(file: ModelFile, max_parameters: int) -> Model:
    if len({len(member) for member in file.weights}) != 1:
        raise InvalidInputError("weights: there must be one list per member, all of one length.")
    if (count := len(file.weights) * len(file.weights[0])) > max_parameters:
        raise InvalidInputError(f"The model has {count} weights, and the limit is {max_parameters}.")
    with np.errstate(over="ignore"):
        model = Model(file.spec, np.array(file.weights, np.float32))
    check_model(model)
    _check_reference(file.reference, model)
    return model


def _check_reference(reference: Reference, model: Model) -> None:
    signature = model.spec.signature
    if not _describes(reference, signature):
        raise InvalidInputError("reference: it does not describe the inputs and outputs of `spec`.")
    typical = Rows(
        np.array([reference.typical.numbers], np.float64), np.array([reference.typical.codes], np.int32)
    )
    try:
        drift_report(reference.drift, Tally(reference.drift).count(typical, Predictor(model).score(typical)))
    except (ValueError, IndexError, ArithmeticError):
        raise InvalidInputError("reference.drift: its histograms are not sound.") from None


def _describes(reference: Reference, signature: Signature) -> bool:
    drift, typical = reference.drift, reference.typical
    numeric, categorical = (
        [each.name for each in part] for part in (signature.numeric, signature.categorical)
    )
    return (
        [each.name for each in drift.numbers] == numeric
        and [each.name for each in drift.categories] == categorical
        and [each.name for each in drift.scores] == signature.outputs.names
        and drift.inputs == list(typical.record) == [column.name for column in signature.inputs]
        and len(reference.average) == len(signature.outputs.names)
        and (len(typical.numbers), len(typical.codes)) == (len(numeric), len(categorical))
        and all(
            0 <= code < FIRST_LEVEL_CODE + len(column.levels)
            for code, column in zip(typical.codes, signature.categorical, strict=True)
        )
    )
