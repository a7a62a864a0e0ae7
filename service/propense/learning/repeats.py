"""Tells rows that are alike by chance from rows that are copies."""

from collections.abc import Iterable
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from propense.learning.dealing import scramble
from propense.schemas.arrays import Floats, Indices, Keys

MIN_EXPECTED_TWINS: Final = 0.1


def separate_chance_repeats(keys: Keys, columns: Iterable[NDArray[Any]]) -> Keys:
    """For keys that hash the rows' content: gives each of the rows that are alike by chance its own key.

    Copies of one record must stay on one side of a split. But with a few coarse inputs, different customers
    are alike too, and holding out every "north, basic plan, churned" would teach that none of them churn.
    Rows count as alike by chance where independent columns would be expected to give them 0.1 twins or
    more. The n-th such row always gets the same key, so keys survive appending. `columns` is read only
    as far as needed.
    """
    order = np.argsort(keys, kind="stable")
    _, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
    by_chance = counts > 1
    if not by_chance.any():
        return keys
    by_chance[by_chance] = _expected_twins(columns, len(keys), order[starts[by_chance]]) >= MIN_EXPECTED_TWINS
    occurrence = (np.arange(len(keys)) - np.repeat(starts, counts)).astype(np.uint64)
    later = np.repeat(by_chance, counts) & (occurrence > 0)
    separate = keys.copy()
    separate[order[later]] = scramble(keys[order[later]] ^ scramble(occurrence[later]))
    return separate


def _expected_twins(columns: Iterable[NDArray[Any]], rows: int, repeated: Indices) -> Floats:
    expected = np.full(len(repeated), float(rows))
    for column in columns:
        likely = expected >= MIN_EXPECTED_TWINS
        if not likely.any():
            break
        ordered, wanted = np.sort(column), column[repeated[likely]]
        equal = np.searchsorted(ordered, wanted, side="right") - np.searchsorted(ordered, wanted)
        expected[likely] *= equal / rows
    return expected
