"""The forward pass for serving: all members at once, with no state that a call changes."""

from typing import Final

import numpy as np

from propense.learning.engine.activations import UNIT_FUNCTIONS
from propense.learning.engine.network import Network
from propense.learning.engine.program import Array, run

# Values in the widest layer at a time: enough for matrix products at full speed, few enough for the cache.
_CHUNK_VALUES: Final = 100_000
_MIN_CHUNK_ROWS: Final = 128


class Ensemble:
    def __init__(self, network: Network, weights: Array) -> None:
        """`weights` is [members, parameters]."""
        self._members = len(weights)
        self._outputs = network.outputs
        self._activate = UNIT_FUNCTIONS[network.activation].forward
        self._skipping = network.skipping_inputs
        self._skip = network.skip_layer(weights).copy()
        first, *later = network.layers(weights)
        # The members read the same inputs, so their first layers stack into one product.
        self._first = _weights_and_bias(first.reshape(-1, first.shape[-1]))
        self._later = [_weights_and_bias(layer) for layer in later]
        widest = self._members * max((*network.hidden, network.outputs))
        self._chunk = max(_MIN_CHUNK_ROWS, _CHUNK_VALUES // widest)

    @np.errstate(over="ignore", invalid="ignore")
    def forward(self, features: Array) -> Array:
        """[rows, inputs] in either memory order to [members, outputs, rows], before any output function."""
        if len(features) <= self._chunk:
            return self._forward(features.T)
        raw = np.empty((self._members, self._outputs, len(features)), np.float32)
        for start in range(0, len(features), self._chunk):
            rows = slice(start, start + self._chunk)
            raw[:, :, rows] = self._forward(features[rows].T)
        return raw

    def _forward(self, inputs: Array) -> Array:
        weights, bias = self._first
        values: Array = weights @ inputs
        values += bias
        values = values.reshape(self._members, len(weights) // self._members, inputs.shape[1])
        for weights, bias in self._later:
            run(self._activate(values, np.empty_like(values)))
            values = weights @ values
            values += bias
        if self._skipping:
            values += self._skip @ inputs
        return values


def _weights_and_bias(layer: Array) -> tuple[Array, Array]:
    return layer[..., 1:].copy(), layer[..., :1].copy()
