"""Measures any version on any labelled dataset."""

import numpy as np

from propense.errors import InvalidInputError
from propense.features.attempts import Run
from propense.features.datasets import open_table
from propense.features.examples import Examples, find_examples, require_rows, rows_used
from propense.features.jobs import Caller, repeated_job, submit_job
from propense.features.refs import version_by_id
from propense.features.serving import load_by_id, load_by_ref
from propense.learning.drift import drift_report
from propense.learning.metrics import measure
from propense.schemas.datasets import DatasetRows
from propense.schemas.jobs import Job
from propense.schemas.training import EvaluateResult
from propense.schemas.versions import Provenance
from propense.storage.parts import read_array, read_document
from propense.storage.store import Store


def submit_evaluation(store: Store, caller: Caller, ref: str, request: DatasetRows) -> Job:
    if earlier := repeated_job(store, caller):
        return earlier
    version, _ = load_by_ref(store, ref)
    table = open_table(store, request)
    for name in (*version.outputs.columns, *(column.name for column in version.signature.inputs)):
        table.column(name)
    require_rows(table)
    return submit_job(store, caller, "evaluate", version.name, request, version.id)


def run_evaluation(run: Run) -> None:
    request = DatasetRows.model_validate(run.attempt.request)
    version = load_by_id(run.store, run.attempt.version_id)
    examples = find_examples(open_table(run.store, request), version.outputs)
    rows, notes = examples.rows(version.signature)
    run.report(0.4)
    scores = version.predictor.score(rows)
    run.report(0.7)
    fitted_rows = count_fitted_rows(run.store, version.id, examples)
    if fitted_rows:
        notes.append(
            f"The version was fitted on {fitted_rows} of these rows or their groups, which flatters it."
        )
    result = EvaluateResult(
        model=version.name,
        version=version.number,
        rows=rows_used(examples, request),
        metrics=measure(version.outputs, scores, examples.targets, np.array(version.reference.average)),
        fitted_rows=fitted_rows,
        drift=drift_report(version.reference.drift, version.tally.count(rows, scores)),
        notes=notes,
    )
    run.succeed(lambda _: result)


def count_fitted_rows(store: Store, version_id: str, examples: Examples) -> int | None:
    """None for an imported version, or where the table lacks the id or group column that would tell."""
    with store.database.reading() as session:
        record = version_by_id(session, version_id)
        identity = read_document(session, record, "provenance", Provenance).identity
        fitted_keys = read_array(session, record, "fitted_keys")
    try:
        return int(np.isin(examples.keys(identity), fitted_keys).sum()) if len(fitted_keys) else None
    except InvalidInputError:
        return None
