"""Batch scoring: what is asked, and what is reported."""

from pydantic import Field

from propense.schemas.base import Shape
from propense.schemas.datasets import DatasetRows
from propense.schemas.drift import DriftReport
from propense.schemas.policies import Policy


class PopulationRequest(DatasetRows):
    """The rows that a job scores."""

    id_column: str | None = Field(None, max_length=10_000)
    """The column that names a customer; by default the model's, where the dataset has it."""


class ScoreRequest(PopulationRequest):
    policy: Policy | None = None
    """By default, the version's policy at the time of the request."""


class PopulationResult(Shape):
    model: str
    version: int
    id_column: str | None
    rows: int
    """`scored` plus `rejected`."""
    scored: int
    rejected: int
    """Rows that could not be scored. The `rejects` part of the output gives the reasons."""
    warnings: list[str]
    drift: DriftReport | None


class ScoreResult(PopulationResult):
    policy: Policy | None
    """Null for a single numeric target."""
    selected: dict[str, int]
    """How many rows each output was selected for."""
