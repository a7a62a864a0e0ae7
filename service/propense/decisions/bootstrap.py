"""Paired bootstrap intervals for the objective, by group."""

from collections.abc import Sequence
from typing import Final

import numpy as np

from propense.decisions.ledger import Ledger
from propense.schemas.arrays import Floats, Mask
from propense.schemas.intervals import Interval

RESAMPLES: Final = 1_000
MOST_BLOCKS: Final = 1_000
"""Past this many groups they are dealt into blocks. Blocks of independent groups are independent too, so the
interval is the same at a cost that no longer grows."""


def bootstrap(ledger: Ledger, selections: Sequence[Mask]) -> list[tuple[Interval, Interval]]:
    """For each selection: the objective, and its difference from the first one's on the same resamples."""
    block_of_row = np.unique(ledger.keys, return_inverse=True)[1] % MOST_BLOCKS
    blocks = int(block_of_row.max()) + 1
    draws = np.random.default_rng(0).integers(blocks, size=(RESAMPLES, blocks))
    # The first line takes every block once, and so gives the estimate itself.
    weights = np.array([np.ones(blocks), *(np.bincount(draw, minlength=blocks) for draw in draws)])

    def resampled(by_row: Floats) -> Floats:
        return weights @ np.bincount(block_of_row, by_row)

    def interval(values: Floats) -> Interval:
        low, high = np.quantile(values[1:], [0.025, 0.975]) if blocks > 1 else (None, None)
        return Interval(mean=values[0], low=low, high=high)

    rows, purchases = resampled(np.ones(ledger.rows)), resampled(ledger.bought.sum(axis=1))
    merits = [
        ledger.merit(np.array([resampled(amounts) for amounts in ledger.by_row(selected)]), rows, purchases)
        for selected in selections
    ]
    return [(interval(merit), interval(merit - merits[0])) for merit in merits]
