"""From a training request to split arrays."""

from dataclasses import dataclass

from propense.features.column_plan import ColumnPlan, plan_columns
from propense.features.datasets import open_table
from propense.features.examples import Examples, find_examples
from propense.features.refs import look_up
from propense.learning.splits import split_rows
from propense.schemas.arrays import Keys, Rows, Sides
from propense.schemas.signature import Outputs, Signature
from propense.schemas.splits import SplitSummary
from propense.schemas.training import TrainRequest
from propense.schemas.versions import LIVE, Provenance
from propense.storage.parts import read_document
from propense.storage.store import Store
from propense.tables.roles import describe_outputs
from propense.tables.stored import StoredTable


@dataclass(frozen=True)
class Prepared:
    plan: ColumnPlan
    examples: Examples
    keys: Keys
    sides: Sides
    split: SplitSummary
    signature: Signature
    rows: Rows
    notes: list[str]


def prepare(store: Store, name: str, request: TrainRequest) -> Prepared:
    table = open_table(store, request)
    plan = plan_columns(table, request)
    outputs, examples = _find_outputs(table, plan, request)
    plan = plan.without(
        examples.constant(plan.inputs), "It is constant: every row has the same value, or none."
    )
    keys = examples.keys(plan.grouping)
    times = examples.times(plan.time, outputs) if plan.time else None
    test_after = _live_fitted_until(store, name, request) if request.split.refit else None
    sides, split = split_rows(keys, outputs, examples.targets, request.split, times, test_after)
    inputs = examples.take(sides.train).describe(plan.inputs)
    signature = Signature(inputs=inputs, outputs=outputs, id_column=request.id_column)
    rows, notes = examples.rows(signature)
    return Prepared(plan, examples, keys, sides, split, signature, rows, notes)


def _find_outputs(table: StoredTable, plan: ColumnPlan, request: TrainRequest) -> tuple[Outputs, Examples]:
    frame = table.read(request.targets)
    positive = None if request.positive is None else str(request.positive)
    outputs = describe_outputs(frame, plan.targets, request.task, positive)
    return outputs, find_examples(table, outputs, frame)


def _live_fitted_until(store: Store, name: str, request: TrainRequest) -> float | None:
    """Testing only on later rows lets the new version learn from all that the live one did."""
    with store.database.reading() as session:
        live = look_up(session, name, LIVE)
        if live is None:
            return None
        provenance = read_document(session, live, "provenance", Provenance)
    return provenance.last_time if provenance.request.split.time == request.split.time else None
