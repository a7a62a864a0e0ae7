"""How customers' offers would change if a new version went live."""

import numpy as np

from propense.decisions.ledger import PROFIT, Holdout, Ledger
from propense.decisions.policies import Selector
from propense.schemas.arrays import Keys, Scores, Targets
from propense.schemas.contest import Objective, OfferChanges, OfferShift, ProfitChange
from propense.schemas.policies import ExpectedValuePolicy, Policy
from propense.schemas.signature import Outputs
from propense.schemas.statistics import paired_interval


def offer_changes(
    outputs: Outputs,
    live_policy: Policy,
    live_scores: Scores,
    new_policy: Policy,
    new_scores: Scores,
    targets: Targets,
    keys: Keys,
    objective: Objective | None,
) -> OfferChanges:
    """Both versions' scores are of the same rows (at least one), in the order of `outputs`."""
    live = Selector(live_policy, outputs).select(live_scores).mask()
    new = Selector(new_policy, outputs).select(new_scores).mask()
    profit = None
    if priced := _with_margins(objective, live_policy):
        ledger = Ledger(outputs, Holdout(new_scores, targets, keys), priced)
        before, after = ledger.by_row(live)[PROFIT], ledger.by_row(new)[PROFIT]
        difference = paired_interval(after - before, keys)
        profit = ProfitChange(live=before.mean(), new=after.mean(), difference=difference)
    return OfferChanges(
        changed_share=np.any(live != new, axis=1).mean(),
        per_output={
            name: OfferShift(live=was, new=now, shift=now - was)
            for name, was, now in zip(outputs.names, live.mean(axis=0), new.mean(axis=0), strict=True)
        },
        profit=profit,
    )


def _with_margins(objective: Objective | None, policy: Policy) -> Objective | None:
    """The objective comes first: under a cap, the policy's cost holds a surcharge that nobody pays."""
    if objective and objective.economics:
        return objective
    if isinstance(policy, ExpectedValuePolicy):
        return Objective(values=policy.values, cost=policy.cost, uplift=policy.uplift, exclude=policy.exclude)
    return None
