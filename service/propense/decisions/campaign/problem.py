"""The allocation problem, and what customers would take if each limit had a price.

With prices on the limits, customers no longer compete: each takes the offers whose gain most exceeds their
charge. Their surplus, plus the worth of the limits at those prices, is a bound that no plan can exceed.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from propense.decisions.policies import rank
from propense.schemas.arrays import Floats, Indices, Mask

BLOCK_CELLS = 65_536
"""Gains handled at once: few enough to stay in the processor's cache."""


@dataclass(frozen=True)
class Limits:
    per_customer: int
    capacity: Floats
    """Offers per output; inf where there is no limit."""
    cost: Floats
    budget: float = np.inf

    @cached_property
    def _all_amounts(self) -> Floats:
        return np.append(self.capacity, self.budget)

    @cached_property
    def stated(self) -> Mask:
        """Which of the capacities, and then the budget, are limits. There is one price for each of them."""
        return np.isfinite(self._all_amounts)

    @cached_property
    def units(self) -> Floats:
        """The budget counts in dearest offers, so that all prices are of one size for the solver."""
        return np.append(np.ones(len(self.cost)), self.cost.max() or 1)[self.stated]

    @cached_property
    def usage(self) -> Floats:
        """[stated limits, outputs]: how much of each limit one offer takes."""
        capped = np.equal.outer(np.flatnonzero(self.stated[:-1]), np.arange(len(self.cost)))
        rows = np.vstack([capped, self.cost])[: len(self.units)]
        return np.asarray(rows / self.units[:, None])

    @cached_property
    def amounts(self) -> Floats:
        return np.asarray(self._all_amounts[self.stated] / self.units)

    def spend(self, counts: Indices) -> Fraction:
        """In the decimals that the user wrote, where three offers at 0.1 fit a budget of 0.3."""
        return sum(
            (int(n) * _as_written(cost) for n, cost in zip(counts, self.cost, strict=True)), Fraction()
        )

    def after(self, counts: Indices) -> "Limits":
        """What is left once so many offers are made; negative where they exceed a limit."""
        left = float(_as_written(self.budget) - self.spend(counts)) if self.stated[-1] else np.inf
        return replace(self, capacity=self.capacity - counts, budget=left)

    def scaled(self, share: float) -> "Limits":
        return replace(self, capacity=self.capacity * share, budget=self.budget * share)


@dataclass(frozen=True)
class Demand:
    """What customers take at some prices, whatever the limits."""

    prices: Floats
    gain: float
    used: Floats
    bound: float


@dataclass(frozen=True)
class Problem:
    gains: Floats
    """[customers, outputs]; 0 where an offer is not allowed or would lose money."""
    limits: Limits

    def demand(self, prices: Floats) -> Demand:
        surplus, counts = 0.0, np.zeros(self.gains.shape[1])
        for _, outputs, net in self._choices(prices):
            surplus += float(np.maximum(net, 0).sum())
            counts += np.bincount(outputs.ravel(), (net > 0).ravel(), len(counts))
        used = self.limits.usage @ counts
        gain, bound = surplus + float(prices @ used), surplus + float(prices @ self.limits.amounts)
        return Demand(prices, gain, used, bound)

    def choose(self, prices: Floats) -> Mask:
        """[customers, outputs]: the offers behind `demand`."""
        plan = np.zeros(self.gains.shape, np.bool_)
        for block, outputs, net in self._choices(prices):
            np.put_along_axis(plan[block], outputs, net > 0, axis=1)
        return plan

    def distances(self, prices: Floats) -> Floats:
        """[outputs, customers]: how far an offer's charge must move to change the customer's choice of it."""
        distances = np.empty(self.gains.shape[::-1])
        most = min(self.limits.per_customer, self.gains.shape[1])
        for block, net in self._net_gains(prices):
            ranked = np.sort(np.pad(np.maximum(net, 0), ((0, 0), (0, 1))), axis=1)
            last_in, first_out = ranked[:, -most, None], ranked[:, -most - 1, None]
            distance = np.where(net > first_out, net - first_out, last_in - net)
            distances[:, block] = np.where(self.gains[block] > 0, distance, np.inf).T
        return distances

    def value(self, plan: Mask) -> float:
        return float(self.gains[plan].sum())

    def _choices(self, prices: Floats) -> Iterator[tuple[slice, Indices, Floats]]:
        """Block by block: each customer's best outputs, and their gains net of the charges."""
        most = self.limits.per_customer
        for block, net in self._net_gains(prices):
            outputs = rank(net, most)[:, :most]
            yield block, outputs, net.take(outputs + np.arange(0, net.size, net.shape[1])[:, None])

    def _net_gains(self, prices: Floats) -> Iterator[tuple[slice, Floats]]:
        size = max(1, BLOCK_CELLS // self.gains.shape[1])
        charges = np.tile(prices @ self.limits.usage, (min(size, len(self.gains)), 1))
        for start in range(0, len(self.gains), size):
            gains = self.gains[start : start + size]
            yield slice(start, start + size), gains - charges[: len(gains)]


def _as_written(amount: float) -> Fraction:
    return Fraction(str(amount))
