import numpy as np
import pytest

from propense.errors import DivergedError
from propense.learning.engine import training
from tests.engine.problems import fit, linear_problem

NOISY = linear_problem("classes", rows=64, noise=2)
NUMBERS = linear_problem("numbers")


def test_stops_when_validation_loss_has_not_improved_for_the_patience():
    validation = linear_problem("classes", noise=2, seed=1)
    _, trained = fit(NOISY, epochs=199, learning_rate=0.03, patience=7, validation=validation)
    assert (trained.stopped_by, trained.epochs) == ("validation", trained.best.epoch + 7)


@pytest.mark.parametrize(
    ("tolerances", "rule"),
    [
        ({"tolerance": 1e-3, "weight_tolerance": 0}, "converged_error"),
        ({"tolerance": 0, "weight_tolerance": 1e-3}, "converged_weights"),
    ],
)
def test_stops_on_convergence_and_says_of_what(tolerances, rule):
    _, trained = fit(
        NUMBERS, {"hidden": []}, optimizer="backprop", batch_size="full", epochs=999, **tolerances
    )
    _, exact = fit(NUMBERS, {"hidden": []}, optimizer="lbfgs")
    assert trained.stopped_by == rule
    assert trained.best.train_loss == pytest.approx(exact.best.train_loss, abs=0.01)


def test_a_small_table_gets_its_minimum_of_steps():
    _, trained = fit(NOISY, epochs=2, min_steps=101, batch_size=32, tolerance=1000, patience=1)
    assert (trained.epochs, trained.samples) == (51, 51 * 64)


def test_many_short_epochs_are_measured_less_often_but_always_at_the_end():
    points = []
    fit(NOISY, epochs=1003, early_stopping=False, report=lambda _, point: points.append(point))
    assert [point.epoch for point in points if point] == [*range(10, 1001, 10), 1003]


def test_a_long_epoch_reports_progress_and_heeds_the_time_budget(monkeypatch):
    monkeypatch.setattr(training, "_REPORT_SECONDS", 0)
    long, reports = linear_problem("classes", rows=9000), []
    fit(long, epochs=1, batch_size=1, report=lambda *report: reports.append(report))
    assert any(0 < share < 1 and point is None for share, point in reports)
    _, trained = fit(long, epochs=1, batch_size=1, max_seconds=1e-9)
    assert trained.stopped_by == "time"
    assert 0 < trained.samples < 9000


@pytest.mark.parametrize("problem", [NUMBERS, NOISY], ids=["numbers", "classes"])
@pytest.mark.parametrize("activation", ["tanh", "relu"])
@pytest.mark.parametrize("optimizer", ["backprop", "adam"])
def test_a_run_that_blows_up_names_its_learning_rate(optimizer, activation, problem):
    with pytest.raises(DivergedError, match="learning_rate 1000"):
        fit(problem, {"activation": activation}, optimizer=optimizer, learning_rate=1000, epochs=5)


def test_dropout_is_seeded_and_restrains_overfitting():
    plain, dropped, again = (
        fit(NOISY, {"dropout": share}, epochs=150, learning_rate=0.02)[1] for share in (0, 0.7, 0.7)
    )
    assert np.array_equal(dropped.weights, again.weights)
    assert dropped.best.train_loss > 2 * plain.best.train_loss
