"""The recurring parts of a date."""

from collections.abc import Callable
from typing import Final

import numpy as np

from propense.schemas.arrays import Floats
from propense.schemas.encoding import CalendarPart

YEAR: Final = 365.2425
_FARTHEST_DAY: Final = 1e9


def _day_of_month(days: Floats) -> Floats:
    # fmax and fmin also replace gaps, which the last term puts back.
    dates = np.floor(np.fmin(np.fmax(days, -_FARTHEST_DAY), _FARTHEST_DAY)).astype("datetime64[D]")
    into_month: Floats = (dates - dates.astype("datetime64[M]")).astype(np.float64)
    return into_month + 1 + 0 * days


PARTS: Final[dict[CalendarPart, Callable[[Floats], Floats]]] = {
    "weekday": lambda days: (np.floor(days) + 3) % 7,
    # A fraction of a day is inexact, so one time of day would otherwise differ from date to date.
    "hour": lambda days: np.round(days % 1 * 24, 3),
    "day of month": _day_of_month,
    "season": lambda days: days / YEAR % 1,
}

_PERIODS: Final[dict[CalendarPart, float]] = {"weekday": 7, "hour": 1, "day of month": 30, "season": YEAR}


def recurring_parts(days: Floats) -> list[CalendarPart]:
    """The parts that vary and come round again in these dates. Any other only repeats the trend."""
    known = days[~np.isnan(days)]
    if not len(known):
        return []
    span = np.ptp(known)
    return [part for part, read in PARTS.items() if span > 1.2 * _PERIODS[part] and np.ptp(read(known)) > 0]
