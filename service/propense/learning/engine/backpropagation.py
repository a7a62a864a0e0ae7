"""The forward and backward programs for a batch of one fixed size."""

from dataclasses import dataclass
from functools import partial
from typing import Final

import numpy as np

from propense.learning.engine.activations import UNIT_FUNCTIONS
from propense.learning.engine.examples import Block
from propense.learning.engine.losses import Loss
from propense.learning.engine.network import Network
from propense.learning.engine.program import Array, Call, Program, buffer, product
from propense.schemas.arrays import Indices

_DISTINCT_MASKS: Final = 16_384


@dataclass(frozen=True, slots=True)
class Dropout:
    share: float
    rng: np.random.Generator

    def bind(self, values: Array, slope: Array) -> Call:
        """Drawing a mask costs more than the layer, so each is a random window on one long mask."""
        size = values.size
        kept = self.rng.random(size + _DISTINCT_MASKS, np.float32) >= self.share
        pool = kept * np.float32(1 / (1 - self.share))
        values, slope = values.reshape(size), slope.reshape(size)
        starts: list[int] = []

        def drop() -> None:
            if not starts:
                starts.extend(self.rng.integers(_DISTINCT_MASKS, size=256).tolist())
            start = starts.pop()
            mask = pool[start : start + size]
            np.multiply(values, mask, values)
            np.multiply(slope, mask, slope)

        return drop


@dataclass(frozen=True, slots=True)
class Wiring:
    """What batches of every size share."""

    network: Network
    loss: Loss
    weights: Array
    gradient: Array
    scale: Array
    """A 0-d factor on the gradient. It is applied at the outputs, where there are fewest numbers."""
    dropout: Dropout | None = None


class Batch:
    """After `load`, `forward` gives `total_loss()`, and `backward` then overwrites the gradient.

    Activations are [1 + units, rows], with a first row of ones. So the biases need no calls of their own,
    and the units' values stay contiguous.
    """

    def __init__(self, wiring: Wiring, rows: int) -> None:
        network = wiring.network
        self.features = buffer(rows, 1 + network.inputs)
        self.targets = buffer(rows, network.outputs)
        self.forward: Program = wiring.loss.smooth(self.targets.T)
        self.backward: Program = []
        self._wiring = wiring
        self._rows = rows

        raw = self._connect_layers(self.features.T)
        if network.skipping_inputs:
            self._connect_skip(self.features.T[1:], raw)
        loss = wiring.loss.bind(raw, self.targets.T)
        self.total_loss = loss.total
        self.forward += loss.forward
        self.backward[:0] = [*loss.backward, partial(np.multiply, raw, wiring.scale, raw)]

    def load(self, block: Block, positions: Indices) -> None:
        # Under the default mode, which checks bounds, `take` writes through a temporary copy.
        block.features.take(positions, 0, self.features, "clip")
        block.targets.take(positions, 0, self.targets, "clip")

    def _connect_layers(self, inputs: Array) -> Array:
        """Each layer appends its forward calls and prepends its backward ones. Returns the raw outputs."""
        wiring = self._wiring
        layers, gradients = wiring.network.layers(wiring.weights), wiring.network.layers(wiring.gradient)
        raw = buffer(wiring.network.outputs, self._rows)
        errors = [buffer(1 + width, self._rows, aligned_at=self._rows) for width in wiring.network.hidden]
        deltas = [*(error[1:] for error in errors), raw]
        for depth, error in enumerate(errors):
            activations = buffer(*error.shape, aligned_at=self._rows)
            activations[0] = 1
            values, delta = activations[1:], deltas[depth]
            self.forward.append(product(layers[depth], inputs, values))
            find_slope, slope = self._activate(values)
            self.backward[:0] = [
                product(layers[depth + 1].T, deltas[depth + 1], error),
                *find_slope,
                partial(np.multiply, delta, slope, delta),
                product(delta, inputs.T, gradients[depth]),
            ]
            inputs = activations
        self.forward.append(product(layers[-1], inputs, raw))
        self.backward.insert(0, product(raw, inputs.T, gradients[-1]))
        return raw

    def _activate(self, values: Array) -> tuple[Program, Array]:
        """Returns the calls that the backward pass still needs to get the slope, and its buffer."""
        function, dropout = UNIT_FUNCTIONS[self._wiring.network.activation], self._wiring.dropout
        slope = buffer(*values.shape)
        self.forward += function.forward(values, slope)
        if dropout is None:
            return function.slope(values, slope), slope
        self.forward += [*function.slope(values, slope), dropout.bind(values, slope)]
        return [], slope

    def _connect_skip(self, skipping: Array, raw: Array) -> None:
        wiring, direct = self._wiring, np.empty_like(raw)
        self.forward += [
            product(wiring.network.skip_layer(wiring.weights), skipping, direct),
            partial(np.add, raw, direct, raw),
        ]
        self.backward.append(product(raw, skipping.T, wiring.network.skip_layer(wiring.gradient)))


class Batches(dict[int, Batch]):
    """A batch for each size, built on first use."""

    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring

    def __missing__(self, rows: int) -> Batch:
        self[rows] = Batch(self._wiring, rows)
        return self[rows]
