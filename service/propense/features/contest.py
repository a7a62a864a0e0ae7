"""Compares policies on a version's held-out rows, or on another labelled dataset."""

import numpy as np

from propense.decisions.contest import compare
from propense.decisions.ledger import Holdout
from propense.features.datasets import open_table
from propense.features.evaluation import count_fitted_rows
from propense.features.examples import find_examples, require_rows, spread
from propense.features.holdouts import holdout_rows, read_holdout
from propense.features.models import set_policy
from propense.features.refs import find_version
from propense.features.serving import LoadedVersion, read_version
from propense.schemas.contest import CompareRequest, Comparison
from propense.schemas.datasets import DatasetRows
from propense.schemas.versions import Provenance, RowIdentity
from propense.storage.parts import read_document
from propense.storage.store import Store


def compare_policies(store: Store, actor: str, ref: str, request: CompareRequest) -> Comparison:
    with store.database.reading() as session:
        record = find_version(session, ref)
        version = read_version(session, record)
        identity = read_document(session, record, "provenance", Provenance).identity
        validation, test = read_holdout(session, record, "validation"), read_holdout(session, record, "test")
    notes: list[str] = []
    if request.dataset is not None:
        source = DatasetRows(dataset=request.dataset, where=request.where)
        validation, notes = _score_dataset(store, version, identity, source)
        test = validation.take(np.arange(0))
    comparison = compare(version.outputs, validation, test, request)
    if request.adopt:
        # By number, since the alias may have moved meanwhile.
        set_policy(store, actor, f"{version.name}@{version.number}", comparison.best, comparison.objective)
    return comparison.model_copy(update={"adopted": request.adopt, "notes": notes + comparison.notes})


def _score_dataset(
    store: Store, version: LoadedVersion, identity: RowIdentity, source: DatasetRows
) -> tuple[Holdout, list[str]]:
    table = open_table(store, source)
    require_rows(table)
    labelled = find_examples(table, version.outputs)
    examples = labelled.take(spread(np.arange(len(labelled)), 2 * holdout_rows(len(version.outputs.names))))
    rows, notes = examples.rows(version.signature)
    if len(examples) < table.count():
        notes.append(f"Of {table.count()} rows, {len(labelled)} have targets, and {len(examples)} were used.")
    if fitted := count_fitted_rows(store, version.id, examples):
        notes.append(f"The version was fitted on {fitted} of these rows or their groups, which flatters it.")
    if not {*identity.columns, *identity.content} <= {column.name for column in table.columns}:
        inputs = [column.name for column in version.signature.inputs]
        identity = RowIdentity(columns=[], content=inputs + version.outputs.columns)
    return Holdout(version.predictor.score(rows), examples.targets, examples.keys(identity)), notes
