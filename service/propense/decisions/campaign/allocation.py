"""The best plan within the limits.

Prices settle nearly every customer. Those near a tie are then planned exactly by a linear programme, within
what the others leave, and the few whose offers that splits by an integer programme.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from propense.decisions.campaign.exact import solve_in_shares, solve_in_whole_offers
from propense.decisions.campaign.greedy import fill_greedily
from propense.decisions.campaign.prices import Blend, find_prices
from propense.decisions.campaign.problem import Problem
from propense.schemas.arrays import Floats, Indices, Mask

LINEAR_CUSTOMERS = 3_000
LINEAR_OFFERS = 150_000
MIN_LINEAR_CUSTOMERS = 600
INTEGER_CUSTOMERS = 100
INTEGER_TOLERANCE = 2e-4
"""The share of the whole plan's gain that the integer programme may leave unproven."""


@dataclass(frozen=True)
class Allocation:
    plan: Mask
    """[customers, outputs]."""
    gain: float
    upper_bound: float
    greedy_gain: float
    prices: Floats
    """What one more unit would earn: of each capacity, and then of the budget."""


def allocate(problem: Problem, on_step: Callable[[], None] = lambda: None) -> Allocation:
    """`on_step` is called often, so that a caller can show progress."""
    plan, prices = _optimise(problem, on_step)
    greedy = _within_limits(problem, fill_greedily(problem))
    greedy_gain = problem.value(greedy)
    if greedy_gain > problem.value(plan):
        plan = greedy
    all_prices = np.zeros(len(problem.limits.stated))
    all_prices[problem.limits.stated] = prices / problem.limits.units
    gain = problem.value(plan)
    # Sums taken in another order can leave the bound a rounding error below an optimal plan.
    return Allocation(plan, gain, max(gain, problem.demand(prices).bound), greedy_gain, all_prices)


def _optimise(problem: Problem, on_step: Callable[[], None]) -> tuple[Mask, Floats]:
    free = np.zeros(len(problem.limits.amounts))
    if (problem.demand(free).used <= problem.limits.amounts).all():
        return _within_limits(problem, problem.choose(free)), free
    if len(problem.gains) <= LINEAR_CUSTOMERS:
        return _solve_small(problem, 0)
    blend = find_prices(problem, on_step)
    plan, undecided = _draw(problem, blend)
    affordable = min(LINEAR_CUSTOMERS, max(MIN_LINEAR_CUSTOMERS, LINEAR_OFFERS // problem.gains.shape[1]))
    # Drawing misses each limit by about the root of the number of customers, which the close ones make up.
    count = max(affordable, 4 * int(undecided.sum() ** 0.5))
    close = _closest(problem, blend.best.prices, undecided, count)
    rest = _release(problem, plan, close)
    plan[close], prices = _solve_small(rest, problem.value(plan))
    is_tighter = problem.demand(prices).bound <= blend.best.bound * (1 + 1e-9)
    return _within_limits(problem, plan), prices if is_tighter else blend.best.prices


def _solve_small(problem: Problem, gained_elsewhere: float) -> tuple[Mask, Floats]:
    shares, prices = solve_in_shares(problem)
    plan = shares > 0.99
    split = np.count_nonzero((shares > 0.01) & ~plan, axis=1) > 0
    if split.any():
        close = _closest(problem, prices, split, max(INTEGER_CUSTOMERS, 2 * split.sum()))
        rest = _release(problem, plan, close)
        earned = problem.gains * shares
        gap = INTEGER_TOLERANCE * (gained_elsewhere + earned.sum()) / earned[close].sum()
        plan[close] = max(solve_in_whole_offers(rest, min(gap, 0.01)), shares[close] > 0.99, key=rest.value)
    return _within_limits(problem, plan), prices


def _draw(problem: Problem, blend: Blend) -> tuple[Mask, Mask]:
    """Gives each customer one part's prices by lot. Also marks those for whom the lot could matter."""
    lots = np.random.default_rng(0).choice(len(blend.shares), len(problem.gains), p=blend.shares)
    plan = np.empty(problem.gains.shape, np.bool_)
    for part, prices in enumerate(blend.prices):
        drawn = np.flatnonzero(lots == part)
        plan[drawn] = Problem(problem.gains[drawn], problem.limits).choose(prices)
    return plan, (plan != problem.choose(blend.best.prices)).any(axis=1)


def _closest(problem: Problem, prices: Floats, undecided: Mask, count: int) -> Indices:
    """About `count` customers: undecided ones, and for each output those nearest to changing their minds."""
    if count >= len(undecided):
        return np.arange(len(undecided))
    random = np.random.default_rng(0)
    chosen = [random.permutation(np.flatnonzero(undecided))[: count // 2]]
    each = max(1, (count - len(chosen[0])) // problem.gains.shape[1])
    for distances in problem.distances(prices):
        near = np.flatnonzero(distances <= np.partition(distances, each)[each])
        chosen.append(random.choice(near, each, replace=False))
    return np.unique(np.concatenate(chosen))


def _release(problem: Problem, plan: Mask, customers: Indices) -> Problem:
    """Takes these customers' offers out of the plan, and gives their problem within what the others leave."""
    plan[customers] = False
    return Problem(problem.gains[customers], problem.limits.after(_within_limits(problem, plan).sum(axis=0)))


def _within_limits(problem: Problem, plan: Mask) -> Mask:
    """Drops the poorest offers, in place, until every limit holds exactly: solvers work to a tolerance."""
    cost = problem.limits.cost
    excess = np.ceil(-problem.limits.after(plan.sum(axis=0)).capacity)
    for output in np.flatnonzero(excess > 0):
        customers = np.flatnonzero(plan[:, output])
        plan[customers[problem.gains[customers, output].argsort()[: int(excess[output])]], output] = False
    while (overspent := -problem.limits.after(plan.sum(axis=0)).budget) > 0:
        customers, outputs = np.nonzero(plan & (cost > 0))
        order = (problem.gains[customers, outputs] / cost[outputs]).argsort()
        dropped = order[: cost[outputs[order]].cumsum().searchsorted(overspent) + 1]
        plan[customers[dropped], outputs[dropped]] = False
    return plan
