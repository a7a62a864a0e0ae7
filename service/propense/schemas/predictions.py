"""A prediction's request and reply. These document the route; for speed, msgspec does the decoding."""

from typing import Any

from pydantic import Field

from propense.schemas.base import Shape
from propense.schemas.policies import Policy
from propense.schemas.reading import ReadOptions

MAX_EXPLAINED_ROWS = 100


class PredictRequest(Shape):
    rows: list[dict[str, Any]] = Field(min_length=1)
    """Records by column name. `null` is a gap, and extra columns are ignored."""
    policy: Policy | None = None
    """By default, the version's stored policy."""
    exclude: list[list[str]] | None = None
    """For each row, the outputs that must not be selected."""
    explain: bool = False
    """Also say which columns pushed each selected output up or down. For at most 100 rows."""


class PredictOptions(ReadOptions):
    """The query. The reader's options apply to a body that is a table."""

    policy: str | None = None
    """The policy as JSON, where the body has none."""
    explain: bool = False
    trial: bool = False
    """The rows are made up, so leave them out of the counts of drift and selections."""


class Explanation(Shape):
    baseline: float
    """The score of a typical row."""
    contributions: dict[str, float]
    """By column, largest first. With the baseline they add up to the score."""


class Prediction(Shape):
    id: Any = None
    """The row's value in the model's id column, if it has one."""
    scores: dict[str, float]
    selected: list[str] = []
    """Best first. Absent for a single numeric target."""
    explanations: dict[str, Explanation] = {}
    """On request, by selected output."""


class PredictReply(Shape):
    model: str
    version: int
    warnings: list[str]
    predictions: list[Prediction]
