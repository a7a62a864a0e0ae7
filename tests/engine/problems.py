"""Small synthetic problems, a short way to train on them, and a plain float64 network to check against."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from propense.learning.engine.ensemble import Ensemble
from propense.learning.engine.examples import Examples
from propense.learning.engine.losses import choose_loss
from propense.learning.engine.network import Network
from propense.learning.engine.training import train
from propense.schemas.engine import NetworkSettings, TrainingSettings, resolve_settings

FUNCTIONS = {
    "linear": lambda z: z,
    "logistic": expit,
    "tanh": np.tanh,
    "relu": lambda z: np.maximum(z, 0),
    "silu": lambda z: z * expit(z),
}


class Problem(NamedTuple):
    features: np.ndarray
    targets: np.ndarray
    kind: str

    def examples(self, **options):
        return Examples.of(self.features, self.targets, **options)


XOR = Problem(np.array([[-1.0, -1], [-1, 1], [1, -1], [1, 1]]), np.array([[0], [1], [1], [0]]), "flags")


def linear_problem(kind, rows=200, outputs=3, noise=1.0, seed=0):
    """The seed changes the rows, not the rule behind them."""
    rule, rng = np.random.default_rng(99).standard_normal((4, outputs)), np.random.default_rng(seed)
    features = rng.standard_normal((rows, 4))
    scores = features @ rule + 0.5 + noise * rng.standard_normal((rows, outputs))
    targets = {"numbers": scores, "flags": scores > 0, "classes": np.eye(outputs)[scores.argmax(1)]}
    return Problem(features, targets[kind], kind)


def fit(problem, shape=None, *, examples=None, validation=None, report=lambda *_: None, **training):
    """Returns the network and the result of training it."""
    task = {"numbers": "regression", "flags": "multilabel", "classes": "multiclass"}[problem.kind]
    shape, settings = resolve_settings(NetworkSettings(**shape or {}), TrainingSettings(**training), task)
    inputs, outputs = problem.features.shape[1], problem.targets.shape[1]
    network = Network(inputs, tuple(shape.hidden), outputs, shape.activation, shape.skip)
    start = network.random_weights(np.random.default_rng(settings.seed), shape.initial_range)
    if shape.initial_weights:
        start = network.from_lists(shape.initial_weights)
    return network, train(
        network,
        choose_loss(shape, settings, problem.kind),
        start,
        examples or problem.examples(),
        settings,
        validation=validation and validation.examples(),
        dropout=shape.dropout,
        report=report,
    )


def predict(network, trained, features):
    """Raw outputs, [rows, outputs]."""
    return Ensemble(network, trained.weights[None]).forward(features.astype(np.float32))[0].T


def plain_forward(network, weights, features):
    *hidden, output = network.layers(weights)
    values = features
    for layer in hidden:
        values = FUNCTIONS[network.activation](layer[:, 0] + values @ layer[:, 1:].T)
    skipped = features[:, : network.skipping_inputs] @ network.skip_layer(weights).T
    return output[:, 0] + values @ output[:, 1:].T + skipped
