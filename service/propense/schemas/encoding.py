"""How inputs become features: the settings, and what the training rows made of them."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from propense.schemas.base import Shape

Scaling: TypeAlias = Literal["minmax", "unit", "standard", "robust", "none"]
CalendarPart: TypeAlias = Literal["weekday", "hour", "day of month", "season"]


class InputSettings(Shape):
    scaling: Scaling = "minmax"
    """`minmax` (-1 to 1), `unit` (0 to 1), `standard`, `robust` (median and quartiles, with far values
    drawn in) or `none`."""
    bins: int = Field(0, ge=0, le=128)
    """The most quantile bins beside each number. Steps where the target jumps come with them."""
    max_levels: int = Field(500, ge=1, le=2000)
    """The most levels of a category that get a feature of their own. The rest are pooled."""
    pca: Annotated[float, Field(gt=0, le=1)] | Annotated[int, Field(ge=2, le=4096)] | None = None
    """Principal components to keep: a share of the variance up to 1, or a count from 2."""


class NumberCoding(Shape):
    """A number is scaled to (value - center) / spread. Every field is in the column's own units."""

    column: int = Field(ge=0)
    """Its place among the numeric inputs."""
    part: CalendarPart | None = None
    """What is read from a date, or None for the value itself."""
    center: float
    spread: float = Field(gt=0)
    low: float
    high: float
    fill: float
    """Stands in for a gap."""
    flagged: bool = False
    """Whether a gap also sets a feature of its own."""
    ramps: list[tuple[float, float]] = []
    """Each is a feature that rises from its first value to its second and is flat outside them."""


class CategoryCoding(Shape):
    """One feature per kept level, then one for the pooled levels and one for gaps, if training had any."""

    shares: list[Annotated[float, Field(ge=0, le=1)]] = Field(max_length=2000)
    """Of the training rows, for each kept level. These are the first levels of the signature."""
    pooled: float = Field(0, ge=0, le=1)
    missing: float = Field(0, ge=0, le=1)


class Projection(Shape):
    mean: list[float]
    components: list[list[float]] = Field(min_length=1)


class EncoderSpec(Shape):
    scaling: Scaling
    numbers: list[NumberCoding]
    """Each numeric input in order, then the calendar parts of the dates."""
    categories: list[CategoryCoding]
    projection: Projection | None = None
