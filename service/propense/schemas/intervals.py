"""An estimate with its uncertainty."""

from propense.schemas.base import Shape


class Interval(Shape):
    """A mean and its confidence interval. The bounds are null with fewer than two independent groups."""

    mean: float
    low: float | None
    high: float | None

    @property
    def is_above_zero(self) -> bool:
        return self.low is not None and self.low > 0

    @property
    def is_below_zero(self) -> bool:
        return self.high is not None and self.high < 0
