"""How to train: what a user asks for, what that resolves to, and how it went."""

from typing import Final, Literal, TypeAlias

from pydantic import Field

from propense.schemas.base import Shape
from propense.schemas.encoding import InputSettings
from propense.schemas.engine import NetworkSettings, StoppedBy, TrainingSettings

Preset: TypeAlias = Literal["fast", "balanced", "best", "classic"]

MAX_CANDIDATES: Final = 200


class Choices(Shape):
    """Settings that override a preset's. Only the fields that are given count."""

    inputs: InputSettings = Field(default_factory=InputSettings)
    network: NetworkSettings = Field(default_factory=NetworkSettings)
    training: TrainingSettings = Field(default_factory=TrainingSettings)


class SearchSettings(Shape):
    candidates: list[Choices] | None = Field(None, min_length=1, max_length=MAX_CANDIDATES)
    """Each is laid over the request's own settings. By default, variations on those."""
    folds: int | None = Field(None, ge=2, le=20)
    """Judges by cross-validation on the training and validation rows, not on the validation rows alone."""
    max_seconds: float | None = Field(None, gt=0, le=604_800)
    """The time for all candidates. The winner is trained afterwards."""


class Recipe(Choices):
    preset: Preset = "balanced"
    """Gives a value to every setting that is left out."""
    search: SearchSettings | None = None
    """Tries several settings and keeps the best. `{}` tries the default candidates."""
    calibrate: bool | None = None
    """Corrects probabilities on held-out rows. On unless the preset is `classic`."""
    drop_outliers: bool | None = None
    """Leaves out rows whose numeric target is wild and not explained by the inputs. On unless `classic`."""


class Resolved(Choices):
    """Every value filled in. It is also a valid `Recipe`."""

    preset: Preset
    calibrate: bool
    drop_outliers: bool


class CurvePoint(Shape):
    epoch: int
    train_loss: float
    validation_loss: float | None
    member: int = 0


class CandidateReport(Shape):
    settings: dict[str, dict[str, object]]
    """What the candidate lays over the request's settings."""
    status: Literal["chosen", "tried", "failed", "out_of_time"]
    loss: float | None = None
    """On held-out rows: log loss, or root mean squared error (in standard deviations for several)."""
    seconds: float = 0
    reason: str | None = None
    """Why it failed."""


class FitSummary(Shape):
    curve: list[CurvePoint]
    stopped_by: StoppedBy
    """Of the first member, as are `epochs` and `best_epoch`."""
    epochs: int
    best_epoch: int
    parameters: int
    """Over all members."""
    samples_per_second: float
    search: list[CandidateReport] = []
    notes: list[str] = []
