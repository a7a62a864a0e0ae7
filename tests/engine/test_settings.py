from pathlib import Path
from typing import get_args

import pytest
from pydantic import ValidationError

from propense.errors import InvalidInputError
from propense.schemas.engine import NetworkSettings, Optimizer, TrainingSettings, resolve_settings

PRESET = (
    NetworkSettings(hidden=[128, 64], activation="silu", dropout=0.1),
    TrainingSettings(optimizer="muon", learning_rate=0.05, min_steps=250, averaging=0.1, label_smoothing=0.1),
)


def resolve(network, training, task="binary"):
    return resolve_settings(NetworkSettings(**network), TrainingSettings(**training), task, *PRESET)


def test_a_request_overrides_single_settings_of_its_preset():
    network, training = resolve({"hidden": [5]}, {"epochs": 3})
    assert (network.hidden, network.activation, network.dropout) == ([5], "silu", 0.1)
    assert (training.optimizer, training.learning_rate) == ("muon", 0.05)
    assert (training.epochs, training.min_steps) == (3, 0)


def test_another_optimiser_brings_its_own_defaults():
    network, training = resolve({}, {"optimizer": "lbfgs"})
    assert (network.hidden, network.dropout) == ([128, 64], 0)
    assert (training.batch_size, training.averaging, training.learning_rate) == ("full", 0, 1)


def test_a_presets_smoothing_gives_way_to_squared_error():
    assert resolve({"output": "tanh"}, {})[1].label_smoothing == 0


@pytest.mark.parametrize("optimizer", get_args(Optimizer))
def test_resolved_settings_can_be_sent_again(optimizer):
    resolved = resolve({}, {"optimizer": optimizer})
    assert resolve(*(part.model_dump(exclude_unset=True) for part in resolved)) == resolved


@pytest.mark.parametrize(
    ("network", "training", "task", "named"),
    [
        ({"hidden": [3]}, {"optimizer": "perceptron"}, "binary", "hidden"),
        ({"hidden": "eigen"}, {"optimizer": "perceptron"}, "binary", "hidden"),
        ({}, {"optimizer": "perceptron"}, "regression", "numeric target"),
        ({"output": "tanh"}, {"optimizer": "perceptron"}, "binary", "output"),
        ({}, {"optimizer": "lbfgs", "batch_size": 32}, "binary", "batch_size 32"),
        ({"dropout": 0.2}, {"optimizer": "conjugate_gradient"}, "binary", "dropout 0.2"),
        ({}, {"optimizer": "annealing", "momentum": 0.9}, "binary", "momentum"),
        ({}, {"optimizer": "hill_climbing", "schedule": "cosine"}, "binary", "schedule"),
        ({}, {"optimizer": "adam", "momentum": 0.99, "beta2": 0.9}, "binary", "beta2"),
        ({}, {"learning_rate": 1, "weight_decay": 2}, "binary", "weight_decay"),
        ({}, {"loss": "cross_entropy"}, "regression", "cross_entropy"),
        ({"output": "tanh"}, {"loss": "cross_entropy"}, "binary", "output tanh"),
        ({}, {"loss": "squared", "label_smoothing": 0.1}, "binary", "label_smoothing"),
        ({"initial_range": 0.1, "initial_weights": [[[0, 0]]]}, {}, "binary", "initial_range"),
    ],
)
def test_settings_that_cannot_work_together_are_refused(network, training, task, named):
    with pytest.raises(InvalidInputError, match=named):
        resolve(network, training, task)


@pytest.mark.parametrize(
    "training",
    [{"epochs": 0}, {"batch_size": 0}, {"learning_rate": float("nan")}, {"momentum": 1}, {"rate": 1}],
)
def test_values_out_of_bounds_are_refused(training):
    with pytest.raises(ValidationError):
        TrainingSettings(**training)


def test_the_manual_names_every_setting_and_optimiser():
    manual = (Path(__file__).parents[2] / "docs" / "networks.md").read_text()
    names = [*NetworkSettings.model_fields, *TrainingSettings.model_fields, *get_args(Optimizer)]
    assert [name for name in names if f"`{name}`" not in manual] == []
