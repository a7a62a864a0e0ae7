"""Finds the prices at which demand meets the limits, by cutting planes in a trust region.

Each demand seen so far is a plane under the bound as a function of the prices. A small linear programme finds
the lowest point above all planes; its dual is a blend of those demands that keeps to the limits. The search
ends when the blend's gain is close to the bound. Blending is what settles ties, which no single set of prices
can split.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linprog

from propense.decisions.campaign.problem import Demand, Problem
from propense.schemas.arrays import Floats

TOLERANCE = 5e-5
"""The share of the bound that the blend may fall short by."""
SAMPLE_STEP = 12
SMALLEST_SAMPLE = 2_000
STEPS_PER_PRICE = 60


@dataclass(frozen=True)
class Blend:
    best: Demand
    """The demand with the lowest bound."""
    prices: Floats
    """[parts, limits]."""
    shares: Floats
    """The share of customers who face each part's prices."""


def find_prices(problem: Problem, on_step: Callable[[], None]) -> Blend:
    scale = float(problem.gains.sum() / max(1, np.count_nonzero(problem.gains))) or 1.0
    start, radius = _starting_point(problem, on_step)
    best = problem.demand(start)
    # At this price no offer that takes any of a limit is wanted, so a blend within the limits always exists.
    prohibitive = 2 * problem.gains.max() / np.where(problem.limits.usage > 0, problem.limits.usage, 1).min(1)
    planes = [problem.demand(prohibitive), best]
    for _ in range(STEPS_PER_PRICE * len(start)):
        on_step()
        prices, lowest, shares = _lowest_point(planes, problem, best, scale, radius)
        if best.bound - lowest <= TOLERANCE * best.bound:
            if best.bound - _lowest_point(planes, problem, best, scale)[1] <= TOLERANCE * best.bound:
                break
            radius *= 2
        # Old planes that the blend does not use would only slow the programme down.
        old = len(planes) - max(60, 2 * len(start))
        planes = [plane for at, plane in enumerate(planes) if at == 0 or at >= old or shares[at] > 0]
        planes.append(problem.demand(prices))
        radius *= _growth(best.bound - planes[-1].bound, best.bound - lowest)
        best = min(best, planes[-1], key=lambda demand: demand.bound)
    shares = _lowest_point(planes, problem, best, scale)[2]
    prices = np.array([plane.prices for plane in planes])
    return Blend(best, prices[shares > 0], shares[shares > 0] / shares[shares > 0].sum())


def _starting_point(problem: Problem, on_step: Callable[[], None]) -> tuple[Floats, float]:
    """A sample's prices are nearly the population's, and cost a fraction to find."""
    size = len(problem.gains) // SAMPLE_STEP
    if size < SMALLEST_SAMPLE:
        return np.zeros(len(problem.limits.amounts)), 0.3
    rows = np.sort(np.random.default_rng(0).choice(len(problem.gains), size, replace=False))
    sample = Problem(problem.gains[rows], problem.limits.scaled(1 / SAMPLE_STEP))
    return find_prices(sample, on_step).best.prices, 2 / size**0.5


def _growth(achieved: float, promised: float) -> float:
    """The trust region widens while the planes foretell the bound well, and narrows when they mislead."""
    if achieved > 0.5 * promised:
        return 1.5
    return 0.8 if achieved < -promised else 1.0


def _lowest_point(
    planes: list[Demand], problem: Problem, centre: Demand, scale: float, radius: float = np.inf
) -> tuple[Floats, float, Floats]:
    """The prices, the height there, and each plane's share in the blend.

    The programme is stated relative to the centre, in units of its bound, to suit the solver's tolerances.
    """
    unit = max(centre.bound, scale) / 1e3
    slopes = np.array([problem.limits.amounts - plane.used for plane in planes])
    heights = np.array([plane.gain for plane in planes]) + slopes @ centre.prices - centre.bound
    steps = [(max(-radius, -price / scale), radius) for price in centre.prices]
    solution = linprog(  # type: ignore[call-overload]  # The stubs lack bounds per variable.
        np.append(np.zeros(len(centre.prices)), 1),
        A_ub=np.column_stack([slopes * (scale / unit), -np.ones(len(planes))]),
        b_ub=-heights / unit,
        bounds=[*steps, (None, None)],
        options={"presolve": False},
    )
    assert solution.x is not None, solution.message
    prices = np.maximum(centre.prices + solution.x[:-1] * scale, 0)
    return prices, centre.bound + solution.x[-1] * unit, -solution.ineqlin.marginals
