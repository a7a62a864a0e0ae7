import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import huber, log_expit, log_softmax

from propense.learning.engine.backpropagation import Dropout
from propense.learning.engine.examples import Examples
from propense.learning.engine.losses import Loss
from propense.learning.engine.network import Network
from propense.learning.engine.objective import Objective
from tests.engine.problems import FUNCTIONS, plain_forward

ACTIVATIONS = ["logistic", "tanh", "relu", "silu"]
LOSSES = [
    Loss("softmax"),
    Loss("softmax", smoothing=0.1),
    Loss("sigmoid"),
    Loss("sigmoid", smoothing=0.1),
    Loss("squared"),
    Loss("squared", "logistic"),
    Loss("squared", "tanh"),
    Loss("huber", huber_delta=0.5),
    Loss("huber", "tanh", huber_delta=0.5),
]


def plain_loss(loss, raw, targets):
    classes = targets.shape[1] if loss.kind == "softmax" else 2
    targets = targets * (1 - loss.smoothing) + loss.smoothing / classes
    if loss.kind == "softmax":
        return -(targets * log_softmax(raw, axis=1)).sum(axis=1).mean()
    if loss.kind == "sigmoid":
        return -(targets * log_expit(raw) + (1 - targets) * log_expit(-raw)).sum(axis=1).mean()
    error = FUNCTIONS[loss.output](raw) - targets
    return (huber(loss.huber_delta, error) if loss.kind == "huber" else error**2 / 2).sum(axis=1).mean()


def numerical_gradient(function, weights, step):
    nudges = step * np.eye(len(weights), dtype=weights.dtype)
    return np.array([function(weights + nudge) - function(weights - nudge) for nudge in nudges]) / (2 * step)


def random_case(network, rows):
    rng = np.random.default_rng(0)
    targets = np.eye(network.outputs)[rng.integers(network.outputs, size=rows)]
    return network.random_weights(rng, 0.8), rng.standard_normal((rows, network.inputs)), targets


def check_against_numerical_gradient(network, loss, rows, penalty=0.0, spread=1):
    weights, features, targets = random_case(network, rows)
    features *= spread

    def plain(weights):
        decay = penalty * (network.decay_mask() * weights**2).sum() / 2
        return plain_loss(loss, plain_forward(network, weights, features), targets) + decay

    objective = Objective(network, loss, Examples.of(features, targets), penalty=penalty)
    with np.errstate(over="ignore"):
        value, gradient = objective.value_and_gradient(weights)
    exact = weights.astype(np.float64)
    assert value == pytest.approx(plain(exact), rel=1e-4, abs=1e-6)
    assert gradient == pytest.approx(numerical_gradient(plain, exact, 1e-7), rel=1e-3, abs=1e-5 * spread)


@pytest.mark.parametrize("loss", LOSSES, ids=str)
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_every_activation_and_loss(activation, loss):
    check_against_numerical_gradient(Network(4, (5, 3), 3, activation, skip=True), loss, rows=9)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    hidden=st.lists(st.integers(1, 4), max_size=3),
    outputs=st.sampled_from([1, 2, 17]),
    activation=st.sampled_from(ACTIVATIONS),
    skip=st.booleans(),
    loss=st.sampled_from(LOSSES),
    rows=st.sampled_from([1, 2, 7]),
    penalty=st.sampled_from([0.0, 0.3]),
)
def test_any_shape(hidden, outputs, activation, skip, loss, rows, penalty):
    network = Network(3, tuple(hidden), outputs, activation, skip)
    check_against_numerical_gradient(network, loss, rows, penalty)


def test_rows_summed_over_several_chunks():
    network = Network(3, (6,), 2, "relu", skip=True)
    check_against_numerical_gradient(network, Loss("softmax"), rows=4500)


@pytest.mark.parametrize("kind", ["softmax", "sigmoid"])
@pytest.mark.parametrize("rows", [1, 8])
def test_outputs_far_past_the_range_of_exp(kind, rows):
    check_against_numerical_gradient(Network(3, (), 3), Loss(kind), rows, spread=1000)


@pytest.mark.parametrize("activation", ["logistic", "tanh", "silu"])
def test_gradient_under_a_fixed_dropout_mask(activation):
    network = Network(2, (4, 3), 2, activation)
    weights, features, targets = random_case(network, 6)

    def objective():
        dropout = Dropout(0.4, np.random.default_rng(1))
        return Objective(network, Loss("softmax"), Examples.of(features, targets), dropout=dropout)

    expected = numerical_gradient(lambda weights: objective().value(weights), weights, 1e-2)
    assert objective().value_and_gradient(weights)[1] == pytest.approx(expected, abs=2e-4)


def test_dropout_drops_its_share_keeps_the_mean_and_changes_its_mask():
    values, slope = np.ones((2, 64, 256), np.float32)
    drop = Dropout(0.25, np.random.default_rng(0)).bind(values, slope)
    drop()
    assert ((values == 0).mean(), values.mean()) == pytest.approx((0.25, 1), abs=0.02)
    assert np.array_equal(values, slope)
    drop()
    assert (values == 0).mean() == pytest.approx(1 - 0.75**2, abs=0.02)
