"""Applies a policy to scores, for one row or millions.

Every policy ranks a row's outputs and keeps the first so many. An output that cannot be selected has the key
-inf, so it ranks last and passes no bar. On one row each numpy call costs more than its work, so `select`
makes only the calls that its policy needs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Final

import numpy as np

from propense.decisions.gains import make_tariff
from propense.decisions.names import output_mask, output_positions, per_output
from propense.schemas.arrays import Floats, Indices, Mask, Scores
from propense.schemas.policies import (
    ExpectedValuePolicy,
    MaxPolicy,
    PercentOfMaxPolicy,
    Policy,
    ThresholdPolicy,
    TopKPolicy,
)
from propense.schemas.signature import Outputs

NEVER: Final = np.array(-np.inf)
SORTED_AT_ONCE: Final = 512
"""Up to so many scores, one sort costs less than the calls that pick the best ones one by one."""
MAX_COMPARED_OUTPUTS: Final = 32
_COMPARED_AT_ONCE: Final = 1 << 17


@dataclass(slots=True)
class Selection:
    order: Indices
    """[rows, at least the largest count]: outputs, best first. Entries past a row's count mean nothing."""
    counts: Indices
    width: int
    """The number of outputs."""

    def pairs(self) -> tuple[Indices, Indices]:
        """The row and the output of each selected pair, by row and then best first."""
        rows, places = np.nonzero(np.arange(self.order.shape[1]) < self.counts[:, None])
        return rows, self.order[rows, places]

    def totals(self) -> Indices:
        """How often each output was selected."""
        depth = int(self.counts.max(initial=0))
        chosen = self.order.T[:depth]
        if self.counts.min(initial=depth) < depth:
            chosen = np.where(np.arange(depth)[:, None] < self.counts, chosen, self.width)
        return np.bincount(chosen.ravel("K"), minlength=self.width)[: self.width]

    def mask(self) -> Mask:
        mask = np.zeros((len(self.counts), self.width), np.bool_)
        mask[self.pairs()] = True
        return mask


class Selector:
    """A policy checked against a model's outputs. It holds no state, so threads may share it."""

    def __init__(self, policy: Policy, outputs: Outputs) -> None:
        self.policy = policy
        self._width = len(outputs.names)
        self._ones = np.ones(self._width, np.intp)
        banned = output_mask(policy.exclude, outputs, "exclude")
        self._banned = banned if banned.any() else None
        self._depth = _most_selected(policy, int((~banned).sum()))
        self._depth_array = np.array([self._depth], np.intp)
        self._rejects = policy.min_score is not None or policy.min_margin is not None
        self._counts_are_fixed = isinstance(policy, MaxPolicy | TopKPolicy)
        if isinstance(policy, ThresholdPolicy):
            self._is_cutoff = is_cutoff(policy, outputs)
            required = ~banned
            required[0] &= not self._is_cutoff
            self._bars = per_output(policy.value, outputs, "value", default=np.inf, required=required)
        elif isinstance(policy, ExpectedValuePolicy):
            self._tariff = make_tariff(policy, policy.exclude, outputs)
            self._bars = np.where(self._tariff.offered, 0, np.inf)

    def select(self, scores: Scores, excluded: Mask | None = None) -> Selection:
        """`excluded` is [rows, outputs], and adds to the policy's own exclusions."""
        if excluded is None:
            banned = self._banned
        else:
            banned = excluded if self._banned is None else excluded | self._banned
        open_scores = scores if banned is None else np.where(banned, NEVER, scores)
        if self._counts_are_fixed and excluded is None:
            keys, counts = open_scores, self._depth_array.repeat(len(scores))
        else:
            keys, passed = self._judge(scores, open_scores)
            if banned is not None:
                passed &= ~banned
            keys, counts = np.where(passed, keys, NEVER), passed.dot(self._ones)
            if self._depth < self._width:
                np.minimum(counts, self._depth_array, out=counts)
        if self._rejects:
            counts *= self._is_confident(open_scores)
        return Selection(rank(keys, self._depth), counts, self._width)

    def _judge(self, scores: Scores, open_scores: Floats) -> tuple[Floats, Mask]:
        """What to rank by, and which outputs the policy's rule lets through."""
        policy = self.policy
        if policy.type == "threshold":
            passed = scores > self._bars
            if self._is_cutoff:
                passed[:, 0] = ~passed[:, 1]
            return scores, passed
        if policy.type == "expected_value":
            gains = self._tariff.gains(scores)
            return gains, gains > self._bars
        if policy.type == "percent_of_max":
            return scores, scores >= _share_of_best(open_scores, policy)
        return scores, np.ones(scores.shape, np.bool_)

    def _is_confident(self, open_scores: Floats) -> Mask:
        ascending = np.sort(open_scores, axis=1)
        # The floor keeps a row with every output excluded from subtracting one infinity from another.
        best = np.maximum(ascending[:, -1], -1e300)
        confident: Mask = best >= (NEVER if self.policy.min_score is None else self.policy.min_score)
        if self.policy.min_margin is not None and self._width > 1:
            confident &= best - ascending[:, -2] >= self.policy.min_margin
        return confident


def rank(keys: Floats, depth: int) -> Indices:
    """At least the `depth` highest columns of each row, best first; ties go to the earlier one."""
    if keys.size > SORTED_AT_ONCE * 4 and keys.shape[1] <= MAX_COMPARED_OUTPUTS and keys.flags.f_contiguous:
        return _rank_by_comparing(keys.T, max(depth, 1)).T
    if depth <= 1:
        best: Indices = keys.argmax(1)
        return best[:, None]
    if keys.size <= SORTED_AT_ONCE or depth > min(keys.shape[1] // 2, 32):
        return (-keys).argsort(1, kind="stable")
    left = np.array(keys, order="C")
    starts = np.arange(0, left.size, left.shape[1])
    order = np.empty((depth, len(left)), np.intp)
    for place in order:
        left.argmax(1, place)
        left.ravel()[starts + place] = NEVER
    return order.T


def _rank_by_comparing(keys: Floats, depth: int) -> Indices:
    """[outputs, rows] to [depth, rows]. An output's place is the number of those that beat it.

    Comparing whole columns has no branches, so for a few outputs it is several times faster than sorting."""
    width, count = keys.shape
    outputs = np.arange(width, dtype=np.int8)[:, None]
    order = np.empty((min(depth, width), count), np.intp)
    step = _COMPARED_AT_ONCE // width
    for start in range(0, count, step):
        block = keys[:, start : start + step]
        places = outputs.repeat(block.shape[1], 1)
        for first in range(width - 1):
            beats_first = (block[first + 1 :] > block[first]).view(np.int8)
            places[first] += np.add.reduce(beats_first, dtype=np.int8)
            places[first + 1 :] -= beats_first
        for place, chosen in enumerate(order):
            chosen[start : start + step] = np.add.reduce(
                (places == place).view(np.int8) * outputs, dtype=np.int8
            )
    return order


def is_cutoff(policy: ThresholdPolicy, outputs: Outputs) -> bool:
    """A binary model's threshold is a cutoff, unless it gives the negative label a value of its own."""
    names_both = isinstance(policy.value, dict) and outputs.names[0] in policy.value
    return outputs.task == "binary" and not names_both


def exclusion_mask(lists: Sequence[Sequence[str]], outputs: Outputs) -> Mask:
    """[rows, outputs], from one list of output names per row."""
    mask = np.zeros((len(lists), len(outputs.names)), np.bool_)
    rows = np.arange(len(lists)).repeat([len(names) for names in lists])
    mask[rows, output_positions(chain.from_iterable(lists), outputs, "exclude")] = True
    return mask


def _most_selected(policy: Policy, available: int) -> int:
    own = 1 if isinstance(policy, MaxPolicy) else policy.k if isinstance(policy, TopKPolicy) else available
    return min(own, available, available if policy.limit is None else policy.limit)


def _share_of_best(open_scores: Floats, policy: PercentOfMaxPolicy) -> Floats:
    """[rows, 1]. A share of a negative number lies above it, and the best must always reach the bar."""
    best = np.maximum.reduce(open_scores, 1, keepdims=True)
    bar: Floats = np.minimum(np.maximum(best, 0) * (policy.percent / 100), best)
    return bar
