"""Models, their versions and their history."""

from datetime import datetime
from typing import Any, Literal, TypeAlias

from pydantic import AwareDatetime, Field, Json, field_serializer

from propense.schemas.base import Shape, as_sent
from propense.schemas.contest import Objective
from propense.schemas.drift import DriftReference
from propense.schemas.explain import Importance, TypicalRow
from propense.schemas.model import ModelSpec
from propense.schemas.pages import Paging
from propense.schemas.policies import MaxPolicy, Policy
from propense.schemas.recipe import CurvePoint, FitSummary, Resolved
from propense.schemas.signature import InputColumn, Task
from propense.schemas.training import Findings, SideMetrics, TrainRequest
from propense.schemas.where import Where

MODEL_NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}"
ALIAS_NAME = r"[A-Za-z][A-Za-z0-9_.-]{0,99}"
LIVE = "production"

Action: TypeAlias = Literal["train", "import", "alias", "rollback", "remove_alias", "policy", "delete"]


class Reference(Shape):
    """What the training rows were like."""

    average: list[float]
    """The answer of the baseline, per output."""
    typical: TypicalRow
    drift: DriftReference


class RowIdentity(Shape):
    """What tells one row, or one group of rows, from another."""

    columns: list[str]
    """The group or the id, if there is one."""
    content: list[str]
    """The inputs and targets, for rows without a group or an id."""


class Provenance(Shape):
    """How a version was trained, and how good it was."""

    request: TrainRequest
    settings: Resolved
    fit: FitSummary
    findings: Findings
    metrics: SideMetrics
    importance: list[Importance]
    identity: RowIdentity
    """What the stored hashes of the fitted rows were made from."""
    last_time: float | None
    """After a time split, the latest time that it was fitted on."""

    @field_serializer("request")
    def _as_sent(self, request: TrainRequest) -> dict[str, Any]:
        return as_sent(request)


class ModelFile(Shape):
    """A version as one JSON document, to carry it to another server."""

    format: Literal[1] = 1
    spec: ModelSpec
    weights: list[list[float]]
    """One flat list per member."""
    policy: Policy = Field(default_factory=MaxPolicy)
    objective: Objective | None = None
    reference: Reference
    provenance: Provenance


class Headline(Shape):
    """The loss on held-out rows, beside that of always answering the average."""

    metric: Literal["log_loss", "rmse"]
    side: Literal["test", "validation"]
    loss: float
    baseline: float


class VersionSummary(Shape):
    name: str
    version: int
    aliases: list[str]
    task: Task
    dataset: str | None
    """Null for an imported version."""
    job: str | None
    created_at: datetime
    headline: Headline | None
    policy: Policy
    objective: Objective | None
    """What the policy was tuned for, if it won a contest. Retraining tunes it again."""


class Version(VersionSummary):
    inputs: list[str]
    outputs: list[str]
    targets: list[str]
    id_column: str | None
    columns: list[InputColumn]
    """The inputs' types and, for a category, its most frequent levels."""
    example: dict[str, Any]
    """A typical row, ready to send."""
    scaling: dict[str, dict[str, Any]]
    metrics: SideMetrics
    settings: Resolved
    curve: list[CurvePoint]
    fit: FitSummary
    importance: list[Importance]
    request: dict[str, Any]
    """The training request, as it was sent."""
    findings: Findings


class ModelFilter(Paging):
    name: str | None = Field(None, max_length=200)
    """List only this model."""


class ModelSummary(Shape):
    name: str
    version: int | None
    """The live version."""
    latest_version: int
    version_count: int
    aliases: dict[str, int]
    task: Task
    headline: Headline | None
    updated_at: datetime
    scheduled: bool
    """Whether it has a retraining schedule."""


class NetworkWeights(Shape):
    features: list[str]
    """The encoded inputs."""
    outputs: list[str]
    layers: list[list[list[float]]]
    """The first member's weights per layer and unit: the bias, then one per incoming connection."""


class Imported(Shape):
    name: str
    version: int
    promoted: bool
    reason: str


class Reasoned(Shape):
    reason: str | None = Field(None, max_length=1000)
    """Kept in the model's history."""


class AliasRequest(Reasoned):
    version: int = Field(ge=1, le=2**31)


class Alias(Shape):
    name: str
    alias: str
    version: int
    previous_version: int | None


class Event(Shape):
    at: datetime
    action: Action
    alias: str | None
    version: int | None
    previous_version: int | None
    actor: str
    reason: str | None


class ScheduleRequest(Shape):
    cron: str = Field(max_length=200)
    """Five fields, or six with seconds first."""
    timezone: str = Field("UTC", max_length=100)


class Firing(Shape):
    at: datetime
    job: str | None
    outcome: str


class Schedule(ScheduleRequest):
    last_firing: Firing | None


class DriftWindow(Shape):
    """Traffic is counted by the clock hour, so a window is widened to whole hours."""

    hours: float = Field(168, gt=0, le=24 * 366)
    """How far back from `until` to look, unless `since` is given."""
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None
    """By default, now."""
    dataset: str | None = Field(None, max_length=64)
    """Compare this dataset's rows, instead of live traffic."""
    where: Json[Where] | None = None
    """Conditions on the dataset's rows, as JSON."""
