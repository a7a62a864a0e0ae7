"""From scores and terms to the offers to send, and those that the holdout would have got."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from propense.decisions.campaign.allocation import Allocation, allocate
from propense.decisions.campaign.problem import Limits, Problem
from propense.decisions.gains import UPLIFT_ASSUMED, Tariff
from propense.decisions.terms import read_terms
from propense.schemas.arrays import Floats, Indices, Mask, Scores
from propense.schemas.campaigns import CampaignTerms, OutputPlan, PlanSummary, ShadowPrices
from propense.schemas.signature import Outputs


@dataclass(frozen=True)
class Offers:
    """One entry per offer: by customer, and then the highest gain first."""

    customers: Indices
    outputs: Indices
    scores: Floats
    gains: Floats


@dataclass(frozen=True)
class Campaign:
    to_send: Offers
    withheld: Offers
    summary: PlanSummary


def plan_campaign(
    outputs: Outputs,
    terms: CampaignTerms,
    scores: Scores,
    eligible: Mask,
    held_out: Mask,
    on_step: Callable[[], None] = lambda: None,
) -> Campaign:
    """`eligible` is [customers, outputs], and `held_out` is [customers]."""
    tariff, capacity = read_terms(terms, outputs)
    limits = Limits(
        terms.offers_per_customer, capacity, tariff.cost, np.inf if terms.budget is None else terms.budget
    )

    def plan_for(group: Mask, share: float) -> tuple[Offers, Allocation]:
        customers = np.flatnonzero(group)
        gains = tariff.gains(scores[customers])
        gains *= (gains > 0) & eligible[customers] & tariff.offered
        own = limits.scaled(share)
        allocation = allocate(Problem(gains, replace(own, capacity=own.capacity.round())), on_step)
        rows, columns = np.nonzero(allocation.plan)
        order = np.lexsort((-gains[rows, columns], rows))
        rows, columns = rows[order], columns[order]
        return Offers(
            customers[rows], columns, scores[customers[rows], columns], gains[rows, columns]
        ), allocation

    to_send, allocation = plan_for(~held_out, 1)
    # The holdout is planned in the same way with limits in proportion, so that both sides pick alike. The
    # mailed side's prices would not do: where scores tie, they take all of the tied customers or none.
    withheld, _ = plan_for(held_out, max(held_out.sum(), 1) / max((~held_out).sum(), 1))
    return Campaign(to_send, withheld, _summarise(outputs, terms, tariff, limits, to_send, allocation))


def _summarise(
    outputs: Outputs,
    terms: CampaignTerms,
    tariff: Tariff,
    limits: Limits,
    offers: Offers,
    allocation: Allocation,
) -> PlanSummary:
    counts = allocation.plan.sum(axis=0)
    profits = np.bincount(offers.outputs, offers.gains, len(counts))
    prices = dict(zip(outputs.names, allocation.prices[:-1], strict=True))
    return PlanSummary(
        expected_profit=allocation.gain,
        upper_bound=allocation.upper_bound,
        greedy_profit=allocation.greedy_gain,
        gain_over_greedy=allocation.gain - allocation.greedy_gain,
        offers=counts.sum(),
        customers=allocation.plan.any(axis=1).sum(),
        spend=float(limits.spend(counts)),
        per_output={
            name: OutputPlan(
                offers=counts[at],
                expected_profit=profits[at],
                spend=float(limits.spend(counts * (np.arange(len(counts)) == at))),
                capacity=terms.capacity.get(name),
            )
            for at, name in enumerate(outputs.names)
            if tariff.offered[at]
        },
        shadow_prices=ShadowPrices(
            capacity={name: prices[name] for name in terms.capacity},
            budget=None if terms.budget is None else allocation.prices[-1],
        ),
        uplift=terms.uplift,
        notes=list(_notes(tariff, allocation)),
    )


def _notes(tariff: Tariff, allocation: Allocation) -> Iterator[str]:
    if tariff.assumes_uplift:
        yield UPLIFT_ASSUMED
    if not allocation.plan.any():
        yield "The plan is empty: no eligible offer gains more than it costs, or the limits allow none."
