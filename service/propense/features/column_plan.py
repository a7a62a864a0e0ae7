"""Which of a dataset's columns a training request uses, and for what."""

from dataclasses import dataclass, replace

from propense.errors import InvalidInputError
from propense.schemas.columns import Column
from propense.schemas.training import LeftOut, TrainRequest
from propense.schemas.versions import RowIdentity
from propense.tables.stored import StoredTable

UNUSABLE_TYPES = {
    "id": "It looks like an id or a row counter. Name it in `features` to use it all the same.",
    "text": "It is free text. Name it in `features` to use it as a category.",
}


@dataclass(frozen=True)
class ColumnPlan:
    inputs: list[Column]
    targets: list[Column]
    left_out: list[LeftOut]
    group: str | None
    time: Column | None

    @property
    def grouping(self) -> RowIdentity:
        """Rows that are one by this stay on one side."""
        content = [column.name for column in (*self.inputs, *self.targets)]
        return RowIdentity(columns=[self.group] if self.group else [], content=content)

    @property
    def identity(self) -> RowIdentity:
        """What a version is fitted on. After a time split that is a customer at a time, not the customer."""
        if self.time is None:
            return self.grouping
        columns = sorted({self.group, self.time.name}) if self.group else []
        return RowIdentity(columns=columns, content=sorted({*self.grouping.content, self.time.name}))

    def without(self, names: list[str], reason: str) -> "ColumnPlan":
        inputs = [column for column in self.inputs if column.name not in names]
        left_out = self.left_out + [LeftOut(column=name, reason=reason) for name in names]
        return replace(self, inputs=inputs, left_out=left_out)

    def __post_init__(self) -> None:
        if not self.inputs:
            reasons = " ".join(f"'{each.column}': {each.reason}" for each in self.left_out[:5])
            raise InvalidInputError(f"No column is left to learn from. {reasons}".strip())


def plan_columns(table: StoredTable, request: TrainRequest) -> ColumnPlan:
    """Raises for a name that the dataset lacks."""
    group = request.split.group_by or request.id_column
    for name in (*request.ignore, request.id_column, group):
        if name is not None:
            table.column(name)
    targets = [table.column(name) for name in request.targets]
    time = table.column(request.split.time) if request.split.time else None
    if time and time.type not in ("date", "number", "id"):
        raise InvalidInputError(
            f"A time split needs a date or number column, and '{time.name}' is a {time.type}.",
            column=time.name,
        )
    if request.features is None:
        inputs, left_out = _default_inputs(table, request)
    else:
        inputs, left_out = [table.column(name) for name in dict.fromkeys(request.features)], []
    return ColumnPlan(inputs, targets, left_out, group, time)


def _default_inputs(table: StoredTable, request: TrainRequest) -> tuple[list[Column], list[LeftOut]]:
    spoken_for = {*request.targets, *request.ignore, request.id_column}
    inputs, left_out = [], []
    for column in table.columns:
        if column.name in spoken_for:
            continue
        if column.name == request.split.group_by:
            reason = "It groups the split, so no held-out row has a value that training saw."
            left_out.append(LeftOut(column=column.name, reason=reason))
        elif column.type in UNUSABLE_TYPES:
            left_out.append(LeftOut(column=column.name, reason=UNUSABLE_TYPES[column.type]))
        else:
            inputs.append(column)
    return inputs, left_out
