"""A network's shape, and how its weights lie in one flat vector."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from propense.errors import InvalidInputError
from propense.learning.engine.program import Array, buffer
from propense.schemas.engine import Activation


@dataclass(frozen=True, slots=True)
class Network:
    """The vector holds each layer as [units, 1 + its inputs], bias first, and then the skip weights.

    With no hidden layer the outputs read every input, and `skip` has no effect.
    """

    inputs: int
    hidden: tuple[int, ...]
    outputs: int
    activation: Activation = "tanh"
    skip: bool = False
    """Whether the inputs also connect directly to the outputs."""

    @property
    def skipping_inputs(self) -> int:
        return self.inputs if self.skip and self.hidden else 0

    @property
    def layer_shapes(self) -> list[tuple[int, int]]:
        reads = (self.inputs, *self.hidden)
        return [(units, 1 + read) for units, read in zip((*self.hidden, self.outputs), reads, strict=True)]

    @property
    def parameters(self) -> int:
        return sum(map(math.prod, self.layer_shapes)) + self.outputs * self.skipping_inputs

    def layers(self, weights: Array) -> list[Array]:
        """Views of a vector's layers, or of [members, parameters] with the members in front."""
        views, start = [], 0
        for shape in self.layer_shapes:
            end = start + math.prod(shape)
            views.append(weights[..., start:end].reshape(*weights.shape[:-1], *shape))
            start = end
        return views

    def skip_layer(self, weights: Array) -> Array:
        """A view [outputs, skipping inputs], which is empty when there are none."""
        start = self.parameters - self.outputs * self.skipping_inputs
        return weights[..., start:].reshape(*weights.shape[:-1], self.outputs, self.skipping_inputs)

    def decay_mask(self) -> Array:
        """1 for each weight that decays. Biases do not."""
        mask = np.ones(self.parameters, np.float32)
        for layer in self.layers(mask):
            layer[:, 0] = 0
        return mask

    def random_weights(
        self, rng: np.random.Generator, initial_range: float | None = None, prior: ArrayLike | None = None
    ) -> Array:
        """Uniform weights, by default in Glorot's range. With `prior` the raw outputs start at just that."""
        weights = buffer(self.parameters)
        layers = self.layers(weights)
        for layer in layers:
            limit = initial_range or math.sqrt(6 / sum(layer.shape))
            layer[...] = rng.uniform(-limit, limit, layer.shape)
        if initial_range:
            skip = self.skip_layer(weights)
            skip[...] = rng.uniform(-initial_range, initial_range, skip.shape)
        if prior is not None:
            self.skip_layer(weights)[...] = 0
            layers[-1][:, 1:] = 0
            layers[-1][:, 0] = prior
        return weights

    def to_lists(self, weights: Array) -> list[list[list[float]]]:
        """Per layer and unit: the bias, the inputs' weights, and for an output unit its skip weights."""
        *hidden, output = self.layers(weights)
        return [layer.tolist() for layer in (*hidden, np.hstack([output, self.skip_layer(weights)]))]

    def from_lists(self, given: Sequence[Sequence[Sequence[float]]]) -> Array:
        """The inverse of `to_lists`."""
        *shapes, (outputs, width) = self.layer_shapes
        _check_shapes(given, [*shapes, (outputs, width + self.skipping_inputs)])
        *hidden, output = (np.array(layer, np.float32) for layer in given)
        return np.concatenate([part.ravel() for part in (*hidden, output[:, :width], output[:, width:])])


def _check_shapes(given: Sequence[Sequence[Sequence[float]]], shapes: list[tuple[int, int]]) -> None:
    if len(given) != len(shapes):
        raise InvalidInputError(
            f"initial_weights has {len(given)} layers, but the network has {len(shapes)}. "
            "Give one list for each hidden layer and one for the outputs."
        )
    for number, (layer, (units, width)) in enumerate(zip(given, shapes, strict=True), start=1):
        if len(layer) != units or any(len(unit) != width for unit in layer):
            raise InvalidInputError(
                f"Layer {number} of initial_weights must be {units} lists of {width} numbers: "
                "for each unit its bias, then one weight for each of its inputs."
            )
