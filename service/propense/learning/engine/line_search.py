"""A search along one direction for a step that meets the strong Wolfe conditions."""

import math
from typing import Final, NamedTuple

from propense.learning.engine.objective import Objective
from propense.learning.engine.program import Array

_SUFFICIENT_DECREASE: Final = 1e-4
_MAX_TRIALS: Final = 20
# Near a minimum, float32 losses differ only by rounding, while the slope still shows the way.
_ROUNDING: Final = 2e-7


class Point(NamedTuple):
    weights: Array
    loss: float
    gradient: Array


class _Trial(NamedTuple):
    step: float
    loss: float
    slope: float


def search_line(
    objective: Objective, start: Point, direction: Array, step: float, flatness: float
) -> Point | None:
    """A lower point, or None. If possible, one with at most `flatness` times the start's slope."""
    origin = low = _Trial(0.0, start.loss, float(start.gradient @ direction))
    if not origin.slope < 0:
        return None
    high, best = None, start
    for _ in range(_MAX_TRIALS):
        weights = start.weights + step * direction
        point = Point(weights, *objective.value_and_gradient(weights))
        trial = _Trial(step, point.loss, float(point.gradient @ direction))
        ceiling = origin.loss * (1 + _ROUNDING) + _SUFFICIENT_DECREASE * step * origin.slope
        lower = trial.loss <= ceiling and math.isfinite(trial.slope)
        if lower and abs(trial.slope) <= -flatness * origin.slope:
            return point
        if lower and point.loss < best.loss:
            best = point
        if lower and trial.slope < 0:
            low = trial
        else:
            high = trial
        step = _extrapolate(origin, low) if high is None else _interpolate(low, high)
    return None if best is start else best


def _extrapolate(origin: _Trial, low: _Trial) -> float:
    """Where the slope would reach zero if it kept changing as it has, within limits."""
    flattened = 1 - low.slope / origin.slope
    return low.step * max(1 / max(flattened, 0.1), 1.5)


def _interpolate(low: _Trial, high: _Trial) -> float:
    """The minimum of a parabola through the bracket, kept away from its ends."""
    width = high.step - low.step
    bend = high.slope - low.slope if high.slope > 0 else 2 * ((high.loss - low.loss) / width - low.slope)
    share = -low.slope / bend if bend > 0 else 0.1
    return low.step + width * min(max(share, 0.1), 0.9)
