from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from propense.errors import InvalidInputError
from propense.learning.engine.ensemble import Ensemble
from propense.learning.engine.network import Network
from tests.engine.problems import plain_forward

NETWORKS = st.builds(
    Network,
    inputs=st.just(5),
    hidden=st.lists(st.sampled_from([1, 4, 300]), max_size=2).map(tuple),
    outputs=st.integers(1, 3),
    activation=st.sampled_from(["logistic", "tanh", "relu", "silu"]),
    skip=st.booleans(),
)


def random_members(network, count):
    return np.stack([network.random_weights(np.random.default_rng(seed), 0.3) for seed in range(count)])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(NETWORKS, st.integers(1, 3), st.sampled_from([0, 1, 5, 400]), st.sampled_from("CF"))
def test_an_ensemble_gives_each_members_own_outputs(network, members, rows, order):
    weights = random_members(network, members)
    features = np.asarray(np.random.default_rng(0).standard_normal((rows, 5)), np.float32, order)
    expected = np.stack([plain_forward(network, member, features.astype(float)).T for member in weights])
    np.testing.assert_allclose(Ensemble(network, weights).forward(features), expected, atol=1e-4)


def test_threads_can_share_an_ensemble():
    network = Network(5, (64, 32), 2, "silu", skip=True)
    ensemble = Ensemble(network, random_members(network, 3))
    requests = np.random.default_rng(0).standard_normal((40, 100, 5), np.float32)
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(
            list(pool.map(ensemble.forward, requests)), list(map(ensemble.forward, requests))
        )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("activation", ["logistic", "silu"])
def test_saturated_units_stay_finite_and_quiet(activation):
    network = Network(5, (8,), 2, activation)
    raw = Ensemble(network, random_members(network, 1)).forward(np.full((1, 5), 1e6, np.float32))
    assert np.isfinite(raw).all()


@settings(derandomize=True, deadline=None, max_examples=30)
@given(NETWORKS)
def test_weights_survive_being_listed(network):
    [weights] = random_members(network, 1)
    assert np.array_equal(network.from_lists(network.to_lists(weights)), weights)


def test_parameter_count():
    assert Network(2, (3,), 1).parameters == 13
    assert Network(10, (4,), 2, skip=True).parameters == 4 * 11 + 2 * 5 + 2 * 10
    assert Network(10, (), 2, skip=True).parameters == 22


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([[[0, 0, 0]]], "has 1 layers, but the network has 2"),
        ([[[0, 0]], [[0, 0]]], "Layer 1 .* 1 lists of 3 numbers"),
        ([[[0, 0, 0]], [[0, 0], [0, 0]]], "Layer 2 .* 1 lists of 2 numbers"),
    ],
)
def test_starting_weights_of_the_wrong_shape_are_refused(given, message):
    with pytest.raises(InvalidInputError, match=message):
        Network(2, (1,), 1).from_lists(given)


def test_starting_weights_fill_their_range():
    weights = Network(20, (30,), 2, skip=True).random_weights(np.random.default_rng(0), 0.05)
    assert 0.049 < np.abs(weights).max() <= 0.05
    assert weights.all()


def test_a_network_started_at_the_prior_answers_it_for_every_row():
    network = Network(5, (4,), 2, skip=True)
    weights = network.random_weights(np.random.default_rng(0), 0.5, prior=[-2, 1])
    assert plain_forward(network, weights, np.eye(5)).tolist() == [[-2, 1]] * 5


def test_biases_do_not_decay():
    network = Network(2, (1,), 1, skip=True)
    assert network.to_lists(network.decay_mask()) == [[[0, 1, 1]], [[0, 1, 1, 1]]]
