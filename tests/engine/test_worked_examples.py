"""The cheese tasters are from Shmueli et al., Data Mining for Business Analytics."""

import numpy as np
import pytest
from scipy.special import expit

from propense.learning.engine.ensemble import Ensemble
from propense.learning.engine.network import Network
from tests.engine.problems import XOR, Problem, fit, predict

FAT_AND_SALT = np.array([[0.2, 0.9], [0.1, 0.1], [0.2, 0.4], [0.2, 0.5], [0.4, 0.5], [0.3, 0.8]], np.float32)
LIKES = np.array([[1], [0], [0], [0], [1], [1]])
CHEESE = Network(2, (3,), 1, "logistic")
START = [[[-0.3, 0.05, 0.01], [0.2, -0.01, 0.03], [0.05, 0.02, -0.01]], [[-0.015, 0.01, 0.05, 0.015]]]
TRAINED = [
    [
        [0.13368045, -1.30656481, -0.04399727],
        [4.07247552, -4.20427792, -4.91606924],
        [7.00768104, -13.29587332, -6.03356987],
    ],
    [[14.30748676, -0.27348313, -9.01211573, -17.63504694]],
]
TEXTBOOK = {"hidden": [3], "activation": "logistic", "output": "logistic", "initial_weights": START}


def test_cheese_outputs_from_the_start_and_the_trained_weights():
    weights = np.stack([CHEESE.from_lists(START), CHEESE.from_lists(TRAINED)])
    start, trained = expit(Ensemble(CHEESE, weights).forward(FAT_AND_SALT)[:, 0])
    assert start[0] == pytest.approx(0.506193, abs=1e-6)
    assert trained == pytest.approx([0.999510, 0.000006, 0.000259, 0.002632, 0.997867, 0.999925], abs=1e-6)


def test_cheese_after_one_case_update():
    first_row = Problem(FAT_AND_SALT[:1], LIKES[:1], "flags")
    _, trained = fit(
        first_row, TEXTBOOK, optimizer="backprop", learning_rate=0.5, momentum=0, batch_size=1, epochs=1
    )
    hidden, output = CHEESE.layers(trained.weights)
    assert output[0] == pytest.approx([0.046716, 0.036551, 0.084315, 0.046552], abs=1e-6)
    assert hidden[:, 0] == pytest.approx([-0.2998487, 0.2007618, 0.0502313], abs=1e-7)


def test_cheese_is_learned_from_the_start_weights():
    network, trained = fit(Problem(FAT_AND_SALT, LIKES, "flags"), TEXTBOOK, optimizer="lbfgs")
    assert expit(predict(network, trained, FAT_AND_SALT)) == pytest.approx(LIKES, abs=0.01)


@pytest.mark.parametrize("optimizer", ["perceptron", "backprop", "lbfgs"])
def test_xor_is_out_of_reach_without_a_hidden_layer(optimizer):
    network, trained = fit(XOR, {"hidden": []}, optimizer=optimizer, epochs=50)
    assert not np.array_equal(predict(network, trained, XOR.features) > 0, XOR.targets)


@pytest.mark.parametrize(("output", "low"), [("logistic", 0), ("tanh", -1)])
def test_xor_under_both_codings_of_the_classes(output, low):
    coded = XOR._replace(targets=np.where(XOR.targets, 1, low))
    network, trained = fit(coded, {"hidden": [4], "output": output}, optimizer="conjugate_gradient")
    function = expit if output == "logistic" else np.tanh
    assert function(predict(network, trained, XOR.features)) == pytest.approx(coded.targets, abs=0.02)
