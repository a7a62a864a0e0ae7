"""The plan to beat: go down all offers by gain, and make each one that still fits."""

import numpy as np

from propense.decisions.campaign.problem import Limits, Problem
from propense.schemas.arrays import Indices, Mask

OFFERS_AT_ONCE = 65_536


def fill_greedily(problem: Problem) -> Mask:
    width = problem.gains.shape[1]
    plan = np.zeros(problem.gains.shape, np.bool_)
    room = np.full(len(plan), min(problem.limits.per_customer, width), np.int16)
    left = problem.limits
    queue = problem.gains.ravel().argsort()[::-1][: np.count_nonzero(problem.gains)]
    for start in range(0, len(queue), OFFERS_AT_ONCE):
        customers, outputs = np.divmod(queue[start : start + OFFERS_AT_ONCE], width)
        while len(customers) and (is_open := (left.capacity >= 1) & (left.cost <= left.budget)).any():
            possible = is_open[outputs] & (room[customers] > 0)
            customers, outputs = customers[possible], outputs[possible]
            wanted = np.flatnonzero(_repeats_before(customers) < room[customers])
            made = wanted[: _fitting(outputs[wanted], left)]
            plan[customers[made], outputs[made]] = True
            np.subtract.at(room, customers[made], np.int16(1))
            left = left.after(np.bincount(outputs[made], minlength=width))
            # Past the first offer that did not fit, its output is closed and customers choose again.
            rest = wanted[len(made)] if len(made) < len(wanted) else len(customers)
            customers, outputs = customers[rest:], outputs[rest:]
    return plan


def _fitting(outputs: Indices, left: Limits) -> int:
    """How many of these offers can be made before one does not fit."""
    fits = _repeats_before(outputs.astype(np.int16)) + 1 <= left.capacity[outputs]
    fits &= left.cost[outputs].cumsum() <= left.budget
    return len(fits) if fits.all() else int(fits.argmin())


def _repeats_before(values: np.ndarray) -> Indices:
    """For each entry, how many earlier ones have its value."""
    order = values.argsort(kind="stable")
    places = np.arange(len(values))
    is_first = np.diff(values[order], prepend=-1) != 0
    repeats = np.empty_like(places)
    repeats[order] = places - np.maximum.accumulate(places * is_first)
    return repeats
