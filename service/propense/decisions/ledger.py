"""What selections earn on rows whose outcomes are known."""

from dataclasses import dataclass
from functools import cached_property
from typing import Final

import numpy as np

from propense.decisions.gains import make_tariff
from propense.decisions.names import output_mask
from propense.decisions.policies import Selector
from propense.schemas.arrays import Floats, Indices, Keys, Mask, Scores, Targets
from propense.schemas.contest import Curve, Curves, Measures, Objective, PairMeasures
from propense.schemas.policies import Policy
from propense.schemas.signature import Outputs

OFFERS: Final = 0
HITS: Final = 1
PROFIT: Final = 2
CURVE_POINTS: Final = 20


@dataclass(frozen=True)
class Holdout:
    """Rows that the model never trained on."""

    scores: Scores
    targets: Targets
    keys: Keys

    def __len__(self) -> int:
        return len(self.scores)

    def take(self, rows: Mask | Indices) -> "Holdout":
        return Holdout(self.scores[rows], self.targets[rows], self.keys[rows])


class Ledger:
    """A tally is an array whose first axis holds offers, hits and profit. Tallies add up."""

    def __init__(self, outputs: Outputs, holdout: Holdout, objective: Objective) -> None:
        self.outputs, self.objective = outputs, objective
        self.scores, self.keys, self.rows = holdout.scores, holdout.keys, len(holdout)
        economics = objective.economics
        self.tariff = make_tariff(economics, objective.exclude, outputs) if economics else None
        self.open = ~output_mask(objective.exclude, outputs, "exclude")
        # The negative label of a binary target may be selected without being an offer.
        self.counted = self.tariff.offered if self.tariff else self.open
        outcomes = outputs.as_matrix(holdout.targets)
        self.bought: Mask = (outcomes > 0) & self.counted
        self.pairs = np.zeros((3, *self.scores.shape))
        """The tally of each (row, output), if it is selected."""
        self.pairs[OFFERS], self.pairs[HITS] = self.counted, self.bought
        if self.tariff:
            self.pairs[PROFIT] = self.tariff.gains(outcomes) * self.counted

    @cached_property
    def purchases(self) -> int:
        return int(self.bought.sum())

    def select(self, policy: Policy) -> Mask:
        return Selector(policy, self.outputs).select(self.scores).mask() & self.counted

    def by_row(self, selected: Mask) -> Floats:
        return np.asarray(np.einsum("tro,ro->tr", self.pairs, selected))

    def total(self, selected: Mask) -> Floats:
        return np.asarray(self.pairs.reshape(3, -1) @ selected.ravel())

    def merit(self, tally: Floats, rows: Floats | None = None, purchases: Floats | None = None) -> Floats:
        """The objective's value. `rows` and `purchases` describe a resample; by default, all rows."""
        if self.objective.objective == "profit":
            return np.asarray(tally[PROFIT] / (self.rows if rows is None else rows))
        return _f1(tally, self.purchases if purchases is None else purchases)

    def is_within_cap(self, tally: Floats) -> Mask:
        return np.asarray(tally[OFFERS] / self.rows <= (self.objective.max_offers_per_row or np.inf))

    def measure(self, selected: Mask) -> Measures:
        by_output, purchases = np.einsum("tro,ro->to", self.pairs, selected), self.bought.sum(axis=0)
        return Measures(
            **dict(self._pair_measures(by_output.sum(axis=1), self.purchases)),
            hit_rate=(selected & self.bought).any(axis=1).mean(),
            reject_rate=(~selected.any(axis=1)).mean(),
            per_output={
                self.outputs.names[at]: self._pair_measures(by_output[:, at], purchases[at])
                for at in np.flatnonzero(self.counted)
            },
        )

    def curves(self) -> Curves:
        return Curves(
            overall=_curve(self.scores[:, self.counted].ravel(), self.bought[:, self.counted].ravel()),
            per_output={
                self.outputs.names[at]: _curve(self.scores[:, at], self.bought[:, at])
                for at in np.flatnonzero(self.counted)
            },
        )

    def _pair_measures(self, tally: Floats, purchases: int) -> PairMeasures:
        offers, hits, profit = tally
        return PairMeasures(
            precision=hits / offers if offers else None,
            recall=hits / purchases if purchases else None,
            f1=float(_f1(tally, purchases)),
            offers_per_row=offers / self.rows,
            profit=profit / self.rows if self.tariff else None,
        )


def _f1(tally: Floats, purchases: Floats | int) -> Floats:
    return np.asarray(2 * tally[HITS] / np.maximum(tally[OFFERS] + purchases, 1))


def _curve(scores: Floats, bought: Mask) -> Curve | None:
    if not bought.any():
        return None
    # The curve runs straight through tied scores, so that the order of the rows has no say.
    order = (-scores).argsort()
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    reached = np.append(0, bought[order].cumsum()[ends]) / bought.sum()
    share = np.arange(1, CURVE_POINTS + 1) / CURVE_POINTS
    gain = np.interp(share, np.append(0, ends + 1) / len(scores), reached)
    return Curve(share=share.tolist(), gain=gain.round(5).tolist(), lift=(gain / share).round(4).tolist())
