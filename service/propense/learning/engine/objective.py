"""The mean loss over many rows and its gradient, summed in chunks that fit the cache."""

from collections.abc import Iterator
from typing import Final

import numpy as np

from propense.learning.engine.backpropagation import Batch, Batches, Dropout, Wiring
from propense.learning.engine.examples import Examples
from propense.learning.engine.losses import Loss
from propense.learning.engine.network import Network
from propense.learning.engine.program import Array, buffer, run, scalar

_CHUNK_VALUES: Final = 65_536
_MIN_CHUNK_ROWS: Final = 256
_MAX_CHUNK_ROWS: Final = 2048


class Objective:
    def __init__(
        self,
        network: Network,
        loss: Loss,
        examples: Examples,
        *,
        penalty: float = 0.0,
        dropout: Dropout | None = None,
    ) -> None:
        """`penalty` adds that much of half the sum of the squared weights."""
        self.rows_seen = 0
        self._examples = examples
        self._penalties = penalty * network.decay_mask() if penalty else None
        weights, gradient = buffer(network.parameters), buffer(network.parameters)
        self._wiring = Wiring(network, loss, weights, gradient, scalar(1 / len(examples)), dropout)
        self._batches = Batches(self._wiring)
        fitting = _CHUNK_VALUES // (network.inputs + sum(network.hidden) + network.outputs)
        self._chunk = min(max(fitting // 64 * 64, _MIN_CHUNK_ROWS), _MAX_CHUNK_ROWS)

    def value(self, weights: Array) -> float:
        total = sum(batch.total_loss() for batch in self._forward(weights))
        return total / len(self._examples) + self._penalty(weights)

    def value_and_gradient(self, weights: Array) -> tuple[float, Array]:
        total = 0.0
        gradient = np.zeros_like(weights) if self._penalties is None else self._penalties * weights
        for batch in self._forward(weights):
            total += batch.total_loss()
            run(batch.backward)
            gradient += self._wiring.gradient
        return total / len(self._examples) + self._penalty(weights), gradient

    def _penalty(self, weights: Array) -> float:
        return 0.0 if self._penalties is None else float((self._penalties * weights) @ weights) / 2

    def _forward(self, weights: Array) -> Iterator[Batch]:
        self._wiring.weights[...] = weights
        self.rows_seen += len(self._examples)
        for block, positions in self._examples.blocks(self._chunk):
            for start in range(0, len(positions), self._chunk):
                chunk = positions[start : start + self._chunk]
                batch = self._batches[len(chunk)]
                batch.load(block, chunk)
                run(batch.forward)
                yield batch
