"""What must hold whichever optimiser is chosen."""

from typing import get_args

import numpy as np
import pytest

from propense.errors import DivergedError
from propense.learning.engine import examples
from propense.learning.engine.losses import Loss
from propense.learning.engine.objective import Objective
from propense.schemas.engine import Optimizer
from tests.engine.problems import XOR, Problem, fit, linear_problem, predict

PROBLEM = linear_problem("classes", rows=100, noise=0.3)
UNSEEN = linear_problem("classes", rows=100, noise=0.3, seed=1)


@pytest.fixture(params=get_args(Optimizer))
def optimizer(request):
    return request.param


def test_defaults_learn_classes(optimizer):
    raw = predict(*fit(PROBLEM, optimizer=optimizer, validation=UNSEEN), UNSEEN.features)
    assert (raw.argmax(1) == UNSEEN.targets.argmax(1)).mean() > 0.85


@pytest.mark.parametrize("optimizer", [name for name in get_args(Optimizer) if name != "perceptron"])
class TestWithAHiddenLayer:
    def test_defaults_learn_xor(self, optimizer):
        assert np.array_equal(predict(*fit(XOR, optimizer=optimizer), XOR.features) > 0, XOR.targets)

    def test_defaults_learn_a_curve(self, optimizer):
        x = np.linspace(-1, 1, 64)[:, None]
        found = predict(*fit(Problem(x, np.sin(3 * x), "numbers"), optimizer=optimizer), x)
        assert np.sqrt(np.mean((found - np.sin(3 * x)) ** 2)) < 0.1

    def test_the_best_epoch_is_restored(self, optimizer):
        points, validation = [], linear_problem("classes", rows=30, noise=2, seed=2)
        network, trained = fit(
            PROBLEM,
            optimizer=optimizer,
            epochs=150,
            validation=validation,
            report=lambda _, point: points.append(point),
        )
        lowest = min(point.validation_loss for point in points if point)
        assert trained.best.validation_loss == lowest < points[-1].validation_loss
        assert Objective(network, Loss("softmax"), validation.examples()).value(trained.weights) == lowest


def test_the_seed_decides_the_weights(optimizer):
    first, again, other = (fit(PROBLEM, optimizer=optimizer, epochs=5, seed=seed)[1] for seed in (1, 1, 2))
    assert np.array_equal(first.weights, again.weights)
    assert not np.array_equal(first.weights, other.weights)


def test_rows_encoded_on_demand_give_the_weights_of_held_rows(optimizer, monkeypatch):
    monkeypatch.setattr(examples, "_BLOCK_BYTES", 1024)
    _, held = fit(PROBLEM, optimizer=optimizer, epochs=5)
    _, streamed = fit(PROBLEM, optimizer=optimizer, epochs=5, examples=PROBLEM.examples(held_bytes=0))
    assert np.array_equal(held.weights, streamed.weights)


def test_without_early_stopping_every_epoch_runs_and_is_reported(optimizer):
    reports = []
    _, trained = fit(
        XOR,
        optimizer=optimizer,
        epochs=60,
        early_stopping=False,
        patience=1,
        validation=XOR._replace(targets=1 - XOR.targets),
        report=lambda *report: reports.append(report),
    )
    assert (trained.epochs, trained.best.epoch, trained.stopped_by) == (60, 60, "epochs")
    assert [point.epoch for _, point in reports if point] == list(range(1, 61))
    progress = [share for share, _ in reports]
    assert progress == sorted(progress)
    assert progress[-1] == 1


def test_a_spent_time_budget_stops_training_with_usable_weights(optimizer):
    _, trained = fit(PROBLEM, optimizer=optimizer, epochs=10_000_000, max_seconds=1e-9)
    assert (trained.stopped_by, trained.epochs) == ("time", 1)
    assert np.isfinite(trained.weights).all()


@pytest.mark.parametrize("rows", [1, 33])
def test_one_row_and_a_last_batch_of_one_without_hidden_layers(optimizer, rows):
    _, trained = fit(linear_problem("flags", rows=rows), {"hidden": []}, optimizer=optimizer, epochs=3)
    assert np.isfinite(trained.weights).all()
    assert trained.samples >= rows


def test_a_number_that_is_not_finite_never_gives_a_model(optimizer):
    features = PROBLEM.features.copy()
    features[3, 1] = np.nan
    with pytest.raises(DivergedError):
        fit(PROBLEM._replace(features=features), optimizer=optimizer, epochs=3)
