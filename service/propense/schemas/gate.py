"""What is checked before a version is trusted: its loss against the live one's, and leaks in its inputs."""

from typing import Literal, TypeAlias

from propense.schemas.base import Shape
from propense.schemas.intervals import Interval

LossName: TypeAlias = Literal["log_loss", "rmse", "relative_rmse"]


class LossVerdict(Shape):
    better: bool
    """The new version's loss is below the live one's, and clearly below that of answering the average."""
    reason: str
    rows: int
    """The rows compared, which neither version was fitted on. The losses are null without any."""
    groups: int
    loss: LossName
    """`relative_rmse` puts several numeric targets on one scale, on which answering the average gives 1."""
    live_loss: float | None = None
    candidate_loss: float | None = None
    baseline_loss: float | None = None
    """The loss of always answering the average."""
    difference: Interval | None = None
    """The new version's loss minus the live one's, with a 95% interval. Below 0 is better."""
    baseline_difference: Interval | None = None
    """The new version's loss minus the baseline's, with a 95% interval."""


class Leak(Shape):
    """An input that seems to give a target away, and so may not be known when a prediction is needed."""

    column: str
    target: str
    """The target column that it gives away most plainly."""
    reason: str
