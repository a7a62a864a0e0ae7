"""Finds inputs that give a numeric target away. An input is named if:

- with other inputs, it adds up to the target exactly;
- it is the target in other units or on another scale, or sorts it into narrow bands;
- it equals the target in a quarter of the rows or more, beyond chance; or
- it is a part of the target: never negative, never above it, and sometimes all of it.
"""

from collections.abc import Iterator
from typing import Final

import numpy as np

from propense.learning.ranking import centred_ranks
from propense.schemas.arrays import Floats, Indices
from propense.schemas.gate import Leak
from propense.schemas.signature import Signature
from propense.schemas.wording import listed

MIN_ROWS: Final = 50
MAX_TERMS: Final = 100
ROWS_PER_TERM: Final = 5
UNEXPLAINED_BY_SUM: Final = 1e-6
UNEXPLAINED_BY_ONE: Final = 0.015
COPIED_SHARE: Final = 0.25
CHANCE_EXCESSES: Final = 50


def numeric_leaks(
    signature: Signature, numbers: Floats, cells: dict[str, Indices], targets: Floats
) -> Iterator[Leak]:
    """The plainest leaks come first. `cells` sorts the rows into ranges or levels, by each input."""
    names = [column.name for column in signature.numeric]
    for target, actual in zip(signature.outputs.names, targets.T, strict=True):
        if len(actual) < MIN_ROWS or not actual.var():
            continue
        terms = [names[index] for index in _terms_of_sum(numbers, actual)]
        for name in terms:
            yield Leak(column=name, target=target, reason=f"{target!r} follows exactly from {listed(terms)}.")
        ranks = centred_ranks(actual)
        for name, own in cells.items():
            if _unexplained(own, ranks) <= UNEXPLAINED_BY_ONE:
                yield Leak(column=name, target=target, reason=f"{name!r} alone all but fixes {target!r}.")
        ordered = np.sort(actual)
        for name, values in zip(names, numbers.T, strict=True):
            if relation := _relation(values, actual, ordered):
                yield Leak(column=name, target=target, reason=f"{name!r} {relation.format(repr(target))}.")


def _terms_of_sum(numbers: Floats, actual: Floats) -> Indices:
    """The columns of which the target is a weighted sum, if it is one. A gap counts as 0."""
    filled = np.nan_to_num(numbers)
    filled -= filled.mean(axis=0)
    filled /= np.maximum(np.linalg.norm(filled, axis=0), 1e-100)
    wanted = actual - actual.mean()
    wanted /= np.linalg.norm(wanted)
    tried = np.sort(np.argsort(-np.abs(wanted @ filled))[: min(MAX_TERMS, len(actual) // ROWS_PER_TERM)])
    terms = filled[:, tried]
    weights = np.linalg.lstsq(terms.T @ terms, wanted @ terms, rcond=1e-12)[0]
    exact = np.sum((terms @ weights - wanted) ** 2) <= UNEXPLAINED_BY_SUM
    return np.asarray(tried[exact & (weights**2 > 100 * UNEXPLAINED_BY_SUM)])


def _unexplained(cells: Indices, ranks: Floats) -> float:
    """The variance of the target's ranks within cells, as a share of the whole."""
    sizes = np.bincount(cells)
    used = sizes > 0
    within = ranks @ ranks - np.sum(np.bincount(cells, weights=ranks)[used] ** 2 / sizes[used])
    freedom = len(ranks) - np.count_nonzero(used)
    return float(within / freedom / ranks.var()) if freedom * 2 >= len(ranks) else 1


def _relation(values: Floats, actual: Floats, ordered: Floats) -> str | None:
    """Zeros prove nothing: a customer who bought nothing last month often buys nothing again."""
    telling = ~np.isnan(values) & (values != 0)
    own, other = values[telling], actual[telling]
    equal = np.count_nonzero(own == other)
    if not equal or len(own) < MIN_ROWS:
        return None
    below, through = (
        np.searchsorted(ordered, own, side=side).sum() / len(ordered) for side in ("left", "right")
    )
    copied = equal - (through - below)
    if copied >= COPIED_SHARE * len(own) and through - below <= COPIED_SHARE * equal:
        return f"equals {{}} in {equal} of the {len(own)} rows checked"
    if below >= CHANCE_EXCESSES and (own > 0).all() and (own <= other).all():
        return "looks like a part of {}: it is never larger, and sometimes equal"
    return None
