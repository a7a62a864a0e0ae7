"""Background jobs."""

from datetime import datetime
from typing import Any, Literal, TypeAlias

from pydantic import Field

from propense.schemas.base import Shape
from propense.schemas.campaigns import CampaignResult
from propense.schemas.pages import Paging
from propense.schemas.recipe import CurvePoint
from propense.schemas.scoring import ScoreResult
from propense.schemas.training import EvaluateResult, TrainResult

JobKind: TypeAlias = Literal["train", "evaluate", "score", "campaign"]
JobStatus: TypeAlias = Literal["queued", "running", "succeeded", "failed", "cancelled"]
JobResult: TypeAlias = TrainResult | EvaluateResult | ScoreResult | CampaignResult
OutputPart: TypeAlias = Literal["main", "holdout", "rejects"]

ACTIVE = ("queued", "running")


class JobSummary(Shape):
    id: str
    kind: JobKind
    status: JobStatus
    progress: float
    """From 0 to 1."""
    error: str | None
    result: JobResult | None
    model: str
    dataset: str
    attempt: int
    """From 1. It rises when a job runs again because its worker was stopped or lost."""
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class Job(JobSummary):
    request: dict[str, Any]
    curve: list[CurvePoint]
    """A training job's learning curve so far."""


class JobFilter(Paging):
    model: str | None = Field(None, max_length=200)
    kind: JobKind | None = None
    status: JobStatus | None = None


class OutputOptions(Shape):
    format: Literal["csv", "parquet", "jsonl"] = "csv"
    part: OutputPart = "main"
    """`rejects` holds the rows that could not be scored, `holdout` the offers that a campaign kept back."""
