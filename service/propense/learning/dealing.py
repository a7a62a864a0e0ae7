"""Deals groups of rows to the sides of a split by their keys.

A key gives its group a fixed place between 0 and 1: the lowest places test, the next validate and the rest
train. So a test row stays a test row as the data grows. Where that gives a side less than half of its share
of the rows, all groups are dealt again by class, in the order of their places; where it does so only for some
classes, only their groups are, unless both held-out sides have five rows of the class anyway. Every class,
and both values of every flag, reach the training side.
"""

from typing import Final

import numpy as np

from propense.schemas.arrays import Floats, Indices, Keys, Mask, Targets
from propense.schemas.signature import Outputs
from propense.schemas.splits import SplitSettings

TEST: Final = 0
VALIDATION: Final = 1
TRAIN: Final = 2

ENOUGH_HELD_OUT_OF_CLASS: Final = 5

_GOLDEN_RATIO: Final = 0.6180339887498949


def scramble(keys: Keys) -> Keys:
    """SplitMix64's mixing step. Changing it would move rows between the sides of stored versions."""
    mixed = keys + np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(mixed ^ (mixed >> np.uint64(31)))


class Groups:
    """The distinct keys, in the order of their places."""

    def __init__(self, keys: Keys) -> None:
        distinct, self.of_row, self.sizes = np.unique(scramble(keys), return_inverse=True, return_counts=True)
        self.places: Floats = (distinct >> np.uint64(11)) / 2.0**53

    def __len__(self) -> int:
        return len(self.sizes)


class _Classes:
    """Which groups hold each class. A flag counts as two classes, and numeric targets as one."""

    def __init__(self, groups: Groups, outputs: Outputs, targets: Targets) -> None:
        of_row = groups.of_row.astype(np.int32)
        if outputs.are_classes:
            members = np.split(of_row[np.argsort(targets)], np.cumsum(np.bincount(targets))[:-1])
        elif outputs.task == "multilabel":
            members = [of_row[flags == value] for flags in targets.T for value in (True, False)]
        else:
            members = [of_row]
        self.members = sorted((rows for rows in members if len(rows)), key=len)
        """Per class, the rarest first: the group of each of its rows."""
        self._groups = len(groups)

    def rarest(self) -> Indices:
        """Each group's rarest class."""
        rarest = np.zeros(self._groups, np.intp)
        for index in reversed(range(len(self.members))):
            rarest[self.members[index]] = index
        return rarest

    def sole_trainers(self, side: Indices) -> Mask:
        """The groups without which some class would be absent from training."""
        sole = np.zeros(self._groups, bool)
        for members in self.members:
            training = members[side[members] == TRAIN]
            sole[training[0]] |= (training == training[0]).all()
        return sole


def deal(groups: Groups, outputs: Outputs, targets: Targets, settings: SplitSettings) -> tuple[Indices, bool]:
    """Each group's side, and whether any differs from the one that its key alone gives."""
    shares = np.array([settings.test, settings.validation, 1 - settings.test - settings.validation])
    classes = _Classes(groups, outputs, targets)
    by_key = _side_at(groups.places, shares)
    side = by_key.copy()
    short = np.array(
        [_is_short(side[members], shares, ENOUGH_HELD_OUT_OF_CLASS) for members in classes.members]
    )
    short |= _is_short(side[groups.of_row], shares)
    if short.any():
        strata = classes.rarest()
        side = np.where(short[strata], _stratify(groups.sizes, strata, shares), side)
    for members in classes.members:
        if not (side[members] == TRAIN).any():
            side[members.max()] = TRAIN
    for which in (TEST, VALIDATION):
        if shares[which] and not (side == which).any():
            _fill(which, side, groups.sizes, classes)
    return side, bool((side != by_key).any())


def _side_at(places: Floats, shares: Floats) -> Indices:
    return np.searchsorted(np.cumsum(shares[:TRAIN]), places, side="right")


def _is_short(side_of_row: Indices, shares: Floats, enough: float = np.inf) -> bool:
    """Whether a side that is due a row or more has less than half of its due, and less than `enough`."""
    due = shares * len(side_of_row)
    least = np.minimum(due / 2, [enough, enough, np.inf])
    return bool(((np.bincount(side_of_row, minlength=3) < least) & (due >= 1)).any())


def _stratify(sizes: Indices, strata: Indices, shares: Floats) -> Indices:
    """Spreads each stratum's rows evenly between 0 and 1, keeping the order of the groups' places."""
    held_out = shares[:TRAIN].sum()
    side = np.full(len(sizes), TRAIN)
    # A group that is larger than both held-out sides together can only train.
    movable = np.flatnonzero(sizes <= held_out * sizes.sum())
    if not len(movable):
        return side
    order = movable[np.argsort(strata[movable], kind="stable")]
    size, stratum = sizes[order], strata[order]
    totals = np.bincount(stratum, weights=size)
    before = np.cumsum(size) - size - (np.cumsum(totals) - totals)[stratum]
    # Each stratum rounds at another point, or a thousand small classes would all round the same way.
    rounding = (0.5 + _GOLDEN_RATIO * stratum) % 1
    # The others make up for the groups that can only train, but give half of their rows at most.
    stretch = max(1, min(sizes.sum() / size.sum(), 0.5 / held_out))
    side[order] = _side_at((before + size * rounding) / totals[stratum], shares * stretch)
    return side


def _fill(which: int, side: Indices, sizes: Indices, classes: _Classes) -> None:
    """Gives an empty side the smallest group that another can spare. The test side has the first claim."""
    spare = (side == TRAIN) & ~classes.sole_trainers(side)
    other = side == (VALIDATION if which == TEST else TEST)
    if np.count_nonzero(other) > 1 or (which == TEST and not spare.any()):
        spare = other
    if spare.any():
        candidates = np.flatnonzero(spare)
        side[candidates[sizes[candidates].argmin()]] = which
