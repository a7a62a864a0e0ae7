"""Requests to train, retrain and evaluate, and what they report."""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import Field, StrictBool, StrictFloat, StrictInt, model_validator

from propense.schemas.base import Shape
from propense.schemas.contest import OfferChanges
from propense.schemas.datasets import DatasetRows
from propense.schemas.drift import DriftReport
from propense.schemas.gate import Leak, LossVerdict
from propense.schemas.metrics import Metrics
from propense.schemas.recipe import Recipe
from propense.schemas.signature import Task
from propense.schemas.splits import SplitSettings, SplitSummary
from propense.schemas.where import Where

Promote: TypeAlias = Literal["if_better", "always", "never"]
ColumnNames: TypeAlias = Annotated[list[str], Field(max_length=10_000)]


class TrainRequest(Recipe, DatasetRows):
    targets: list[str] = Field(min_length=1, max_length=1000)
    """The columns to predict."""
    features: ColumnNames | None = None
    """The inputs. By default, every other usable column."""
    ignore: ColumnNames = []
    """Columns that must not be inputs."""
    id_column: str | None = None
    """Never an input, and echoed in results. Rows that share an id stay on one side of the split."""
    task: Task | None = None
    """Inferred from the targets if absent."""
    positive: str | StrictBool | StrictInt | StrictFloat | None = None
    """A binary target's class of interest. By default yes, true or the larger number, else the rarer one."""
    split: SplitSettings = Field(default_factory=SplitSettings)
    promote: Promote = "if_better"
    """When the new version goes live. A model's first version counts as better."""

    @model_validator(mode="after")
    def _check_columns(self) -> Self:
        if self.features is not None and self.ignore:
            raise ValueError("give either `features` or `ignore`, not both")
        if len(set(self.targets)) < len(self.targets):
            raise ValueError("`targets` names a column twice")
        for name in self.features or ():
            if name in self.targets or name == self.id_column:
                raise ValueError(f"'{name}' is a target or the id column, so it cannot be in `features`")
        if self.id_column in self.targets:
            raise ValueError(f"'{self.id_column}' cannot be both the id column and a target")
        return self


class RetrainRequest(Shape):
    dataset: str | None = Field(None, max_length=64)
    """By default, the newest descendant of the live version's dataset."""
    where: Where | None = None
    """By default, the live version's. `{}` uses all rows."""
    promote: Promote = "if_better"


class LeftOut(Shape):
    column: str
    reason: str


class RowsUsed(Shape):
    dataset: str
    where: Where
    selected: int
    """Rows that meet `where`."""
    without_target: int
    """Of those, the rows left out because a target is missing, or is a label that the model lacks."""
    used: int


class SideMetrics(Shape):
    train: Metrics | None
    validation: Metrics | None
    test: Metrics | None
    """Null where the side has no rows."""

    def overall(self) -> "SideMetrics":
        brief: dict[str, object] = {"per_output": [], "confusion": None}
        return SideMetrics(**{side: metrics and metrics.model_copy(update=brief) for side, metrics in self})


class Gate(Shape):
    """The live and the new version, compared on rows that neither was fitted on."""

    live_version: int
    passed: bool
    reason: str
    breaking_changes: list[str] = []
    loss: LossVerdict | None = None
    offers: OfferChanges | None = None


class Findings(Shape):
    """What training learned about the data and the model."""

    rows: RowsUsed
    split: SplitSummary
    left_out: list[LeftOut]
    leaks: list[Leak]
    """Inputs that give a target away. If they are not known at prediction time, ignore them and retrain."""
    notes: list[str]
    refitted: bool
    """The served weights were fitted again on all rows; the metrics are of the fit before that."""
    gate: Gate | None


class TrainResult(Findings):
    model: str
    version: int
    task: Task
    promoted: bool
    reason: str
    """Why it went live, or why not and how to promote it."""
    stopped_by: str
    metrics: SideMetrics
    """Over all outputs. The version itself also has them per output, with charts."""


class EvaluateResult(Shape):
    model: str
    version: int
    rows: RowsUsed
    metrics: Metrics
    fitted_rows: int | None
    """Rows whose id, group or content the version was fitted on. They flatter the metrics."""
    drift: DriftReport
    notes: list[str]
