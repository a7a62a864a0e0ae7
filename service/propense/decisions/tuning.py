"""Tunes each kind of policy on validation rows.

Each kind has one dial that lets pairs in, in a fixed order. Sorting them once and summing their tallies gives
the result of every setting that the scores can tell apart.
"""

from typing import Final

import numpy as np

from propense.decisions.ledger import HITS, OFFERS, PROFIT, Ledger
from propense.decisions.policies import rank
from propense.schemas.arrays import Floats, Indices, Mask
from propense.schemas.policies import (
    ExpectedValuePolicy,
    MaxPolicy,
    PercentOfMaxPolicy,
    Policy,
    ThresholdPolicy,
    TopKPolicy,
)

EVIDENCE: Final = 3.0
"""Standard errors by which an output's own threshold must beat the shared rule. Without this, thresholds per
output fit the validation rows' noise, win every contest there, and do worse afterwards."""


def tuned_policies(ledger: Ledger) -> dict[str, Policy]:
    """By name. Of policies that do equally well, the earlier one is to be preferred."""
    policies: dict[str, Policy] = {}
    if ledger.tariff:
        policies["expected value"] = _expected_value(ledger)
    policies["max"] = MaxPolicy(exclude=ledger.objective.exclude)
    policies["top k"] = _top_k(ledger)
    policies["threshold"] = _threshold(ledger)
    policies["percent of max"] = _percent_of_max(ledger)
    if ledger.outputs.task != "binary" and ledger.counted.sum() > 1:
        shared = [
            ledger.select(policies[name]) for name in ("expected value", "threshold") if name in policies
        ]
        start = max(shared, key=lambda selected: float(ledger.merit(ledger.total(selected))))
        policies["threshold per output"] = _threshold_per_output(ledger, start)
    return {name: _within_cap(ledger, policy) for name, policy in policies.items()}


def baseline_policies(ledger: Ledger) -> dict[str, Policy]:
    """What can be done without a model. They give everyone the same outputs."""
    popular = (-ledger.bought.sum(axis=0)).argsort(kind="stable")
    popular = popular[ledger.counted[popular]]
    count = _best(ledger, ledger.pairs.sum(axis=1)[:, popular].cumsum(axis=1)) + 1

    def always(outputs: Indices) -> Policy:
        return TopKPolicy(k=len(outputs), exclude=np.delete(ledger.outputs.names, outputs).tolist())

    return {"the most popular": always(popular[:count]), "everything to everyone": always(popular)}


def _top_k(ledger: Ledger) -> TopKPolicy:
    order = rank(np.where(ledger.open, ledger.scores, -np.inf), len(ledger.open))[:, : ledger.open.sum()]
    by_place = np.take_along_axis(ledger.pairs, order[None], axis=2).sum(axis=1)
    return TopKPolicy(k=_best(ledger, by_place.cumsum(axis=1)) + 1, exclude=ledger.objective.exclude)


def _threshold(ledger: Ledger) -> ThresholdPolicy:
    if ledger.outputs.task == "binary":
        negative, positive = ledger.pairs[:, :, 0], ledger.pairs[:, :, 1]
        value = _best_bar(ledger, ledger.scores[:, 1], positive - negative, negative.sum(axis=1))
    else:
        value = _best_bar(ledger, ledger.scores.ravel(), ledger.pairs.reshape(3, -1))
    return ThresholdPolicy(value=value, exclude=ledger.objective.exclude)


def _percent_of_max(ledger: Ledger) -> PercentOfMaxPolicy:
    best = ledger.scores[:, ledger.open].max(axis=1, keepdims=True)
    always = ledger.scores == best
    depends = (ledger.scores >= 0) & (ledger.scores < best)
    percents = 100 * ledger.scores[depends] / np.broadcast_to(best, depends.shape)[depends]
    percent = _best_bar(ledger, percents, ledger.pairs[:, depends], ledger.total(always), span=(0, 100))
    return PercentOfMaxPolicy(percent=percent, exclude=ledger.objective.exclude)


def _expected_value(ledger: Ledger) -> ExpectedValuePolicy:
    """It has no dial. To meet a cap, a surcharge on each offer leaves out those that gain least."""
    tariff, economics = ledger.tariff, ledger.objective.economics
    assert tariff and economics
    policy = ExpectedValuePolicy(**dict(economics), exclude=ledger.objective.exclude)
    selected = ledger.select(policy)
    if ledger.is_within_cap(ledger.total(selected)):
        return policy
    gains = tariff.gains(ledger.scores)[selected]
    surcharge = _best_bar(ledger, gains, ledger.pairs[:, selected], span=(0, 2 * gains.max()))
    if isinstance(policy.cost, dict):
        costs = {name: own + surcharge for name, own in policy.cost.items()}
        return policy.model_copy(update={"cost": costs})
    return policy.model_copy(update={"cost": policy.cost + surcharge})


def _threshold_per_output(ledger: Ledger, start: Mask) -> ThresholdPolicy:
    """Moves an output's threshold away from the `start` selection only where the gain is clear."""
    outputs = np.flatnonzero(ledger.counted)
    order = (-ledger.scores.T[outputs]).argsort(axis=1)
    edges = [_edges(ledger.scores[rows, output]) for rows, output in zip(order, outputs, strict=True)]
    worth = np.take_along_axis(_worth(ledger, start).T[outputs], order, axis=1)
    sure = np.array([_sure_gains(*own) for own in zip(worth, start.sum(axis=0)[outputs], strict=True)])
    sure[np.diff(edges) == 0] = -np.inf
    cuts = _best_cuts(ledger, sure, highest_price=(1 + EVIDENCE) * float(np.abs(worth).max()) + 1)
    value = {
        ledger.outputs.names[output]: _round_between(own[cut + 1], own[cut])
        for output, own, cut in zip(outputs, edges, cuts, strict=True)
    }
    return ThresholdPolicy(value=value, exclude=ledger.objective.exclude)


def _worth(ledger: Ledger, start: Mask) -> Floats:
    """What each pair adds to the objective. F1 rises with offers that hit more often than half of it."""
    if ledger.objective.objective == "profit":
        return np.asarray(ledger.pairs[PROFIT])
    return np.asarray(ledger.pairs[HITS] - ledger.merit(ledger.total(start)) / 2)


def _sure_gains(worth: Floats, start: int) -> Floats:
    """For each number of one output's offers: the gain over making `start` of them, less its uncertainty."""
    sums, squares = np.append(0, worth.cumsum()), np.append(0, (worth**2).cumsum())
    # Where wins are rare, a run of losses looks steady. At break-even the variance is a win times a loss.
    wins, losses = worth[worth > 0], -worth[worth < 0]
    at_break_even = wins.mean() * losses.mean() if len(wins) and len(losses) else 0
    moved = np.abs(np.arange(len(sums)) - start)
    variance = np.maximum(np.abs(squares - squares[start]), moved * at_break_even)
    return np.asarray(sums - sums[start] - EVIDENCE * variance**0.5)


def _best_cuts(ledger: Ledger, gains: Floats, highest_price: float) -> Indices:
    """Each output's best number of offers, at the lowest price per offer that keeps to the cap."""
    offers = np.arange(gains.shape[1])
    low, price, high = 0.0, 0.0, highest_price
    best = np.zeros(len(gains), np.intp)
    for _ in range(20):
        cuts = (gains - price * offers).argmax(axis=1)
        if ledger.is_within_cap(np.array([cuts.sum()])):
            best, high = cuts, price
        else:
            low = price
        if high == 0:
            break
        price = (low + high) / 2
    return best


def _within_cap(ledger: Ledger, policy: Policy) -> Policy:
    """Where the least that a policy can offer is still too much, the least promising rows are rejected."""
    if ledger.objective.max_offers_per_row is None:
        return policy
    by_row = ledger.by_row(ledger.select(policy))
    if ledger.is_within_cap(by_row.sum(axis=1)):
        return policy
    min_score = _best_bar(ledger, ledger.scores[:, ledger.open].max(axis=1), by_row)
    return policy.model_copy(update={"min_score": min_score})


def _best_bar(
    ledger: Ledger,
    keys: Floats,
    tallies: Floats,
    given: Floats | None = None,
    span: tuple[float, float] | None = None,
) -> float:
    """The best bar, where each key above it adds its tally to the `given` one."""
    order = (-keys).argsort()
    edges = _edges(keys[order], span)
    totals = np.pad(tallies.take(order, axis=1).cumsum(axis=1), ((0, 0), (1, 0)))
    cuts = np.flatnonzero(np.diff(edges))
    cut = cuts[_best(ledger, totals.take(cuts, axis=1) + (0 if given is None else given[:, None]))]
    return _round_between(edges[cut + 1], edges[cut])


def _best(ledger: Ledger, tallies: Floats) -> int:
    """The first of the best settings within the cap; if there is none, the one with the fewest offers."""
    allowed = ledger.is_within_cap(tallies)
    if not allowed.any():
        return int(tallies[OFFERS].argmin())
    return int(np.where(allowed, ledger.merit(tallies), -np.inf).argmax())


def _edges(descending: Floats, span: tuple[float, float] | None = None) -> Floats:
    """A bar between entries n and n + 1 of the result lets the first n keys through."""
    low, high = span or (descending[-1] - abs(descending[-1]) - 1, descending[0] + abs(descending[0]) + 1)
    return np.concatenate([[high], descending, [low]])


def _round_between(low: float, high: float) -> float:
    """The number with the fewest decimals strictly between two others, so that a policy is easy to read."""
    middle = float(low + high) / 2
    return next(
        (near for decimals in range(30) if low < (near := round(middle, decimals)) < high), float(low)
    )
