"""Rows to learn from: held encoded when they fit in memory, else encoded a block at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Final, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from propense.learning.engine.program import Array
from propense.schemas.arrays import Indices

HELD_BYTES: Final = 256 * 2**20
_BLOCK_BYTES: Final = 8 * 2**20

Encode: TypeAlias = Callable[[Indices], tuple[NDArray[Any], NDArray[Any]]]
"""Row numbers to features [rows, inputs] and targets [rows, outputs], in any memory order and number type."""


class Block(NamedTuple):
    features: Array
    """[rows, 1 + inputs]. The first column is ones, for the biases."""
    targets: Array


@dataclass(frozen=True, slots=True)
class Examples:
    _rows: Indices
    _encode: Encode
    _block_rows: int
    _held: Block | None

    @staticmethod
    def encoded_by(encode: Encode, rows: int, held_bytes: int = HELD_BYTES) -> "Examples":
        """Rows 0 to `rows`, of which there is at least one."""
        numbers = np.arange(rows)
        first = _encode_block(encode, numbers[:1])
        row_bytes = first.features.nbytes + first.targets.nbytes
        examples = Examples(numbers, encode, max(1, _BLOCK_BYTES // row_bytes), None)
        return examples.held() if rows * row_bytes <= held_bytes else examples

    @staticmethod
    def of(features: NDArray[Any], targets: NDArray[Any], held_bytes: int = HELD_BYTES) -> "Examples":
        return Examples.encoded_by(lambda rows: (features[rows], targets[rows]), len(features), held_bytes)

    def __len__(self) -> int:
        return len(self._rows)

    def subset(self, positions: Indices) -> "Examples":
        """Some of the rows. What is held is shared, so folds cost no memory and no encoding."""
        return replace(self, _rows=self._rows[positions])

    def held(self) -> "Examples":
        if self._held is not None:
            return self
        first = _encode_block(self._encode, self._rows[:1])
        held = Block(*(np.empty((len(self), part.shape[1]), np.float32) for part in first))
        for start in range(0, len(self), self._block_rows):
            span = slice(start, start + self._block_rows)
            held.features[span, 0] = 1
            held.features[span, 1:], held.targets[span] = self._encode(self._rows[span])
        return replace(self, _rows=np.arange(len(self)), _held=held)

    def blocks(self, batch: int, rng: np.random.Generator | None = None) -> Iterator[tuple[Block, Indices]]:
        """Every row once, shuffled if `rng` is given, as blocks and the positions to take from each.

        Only the last block may end in part of a batch.
        """
        rows = self._rows if rng is None else rng.permutation(self._rows)
        if self._held is not None:
            yield self._held, rows
            return
        size = batch * max(1, self._block_rows // batch)
        for start in range(0, len(rows), size):
            chosen = rows[start : start + size]
            yield _encode_block(self._encode, chosen), np.arange(len(chosen))


def _encode_block(encode: Encode, rows: Indices) -> Block:
    features, targets = encode(rows)
    with_ones = np.empty((len(rows), 1 + features.shape[1]), np.float32)
    with_ones[:, 0] = 1
    with_ones[:, 1:] = features
    return Block(with_ones, np.ascontiguousarray(targets, np.float32))
