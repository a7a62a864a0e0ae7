"""Which rows each network learns from, and which it is judged on."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from propense.learning.dealing import Groups
from propense.schemas.arrays import Indices, Keys


@dataclass(frozen=True, slots=True)
class Fold:
    learning: Indices
    held_out: Indices


def deal_folds(rows: Indices, keys: Keys, count: int) -> Iterator[Fold]:
    """Holds each row out once, with all that share its key. Gives fewer folds where groups are few."""
    groups = Groups(keys[rows])
    count = min(count, len(groups))
    if count > 1:
        fold_of_row = groups.of_row % count
        for fold in range(count):
            yield Fold(rows[fold_of_row != fold], rows[fold_of_row == fold])


def member_folds(given: Fold, keys: Keys, members: int) -> list[Fold]:
    """The first member keeps to the given sides. The others each hold out another part of the training
    rows and learn from the validation rows instead, so that the ensemble has learned from all."""
    if members == 1 or not len(given.held_out):
        return [given] * members
    parts = max(3, round(len(given.learning) / len(given.held_out)))
    others = [
        Fold(np.concatenate([fold.learning, given.held_out]), fold.held_out)
        for fold in islice(deal_folds(given.learning, keys, parts), members - 1)
    ]
    return ([given, *others] * members)[:members]
