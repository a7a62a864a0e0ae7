"""What the default preset must get right without being asked."""

import numpy as np
import pytest
from scipy.special import expit

from propense.learning.predictor import Predictor
from tests.model.problems import problem_of, rows_of


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_straight_trend_goes_on_beyond_the_training_range(rng):
    inputs = rng.uniform(0, 10, (1000, 2))
    score = problem_of(inputs, 5 + 3 * inputs[:, 0] + np.sin(inputs[:, 1]) + rng.normal(size=1000)).scorer()

    assert score(rows_of([[30, np.pi], [-20, np.pi]]))[:, 0] == pytest.approx([95, -55], abs=3)


def test_a_few_wild_targets_and_inputs_do_not_spoil_the_rest(rng):
    inputs = rng.normal(size=(1000, 2))
    targets = 100 + 10 * inputs[:, 0] + rng.normal(size=1000)
    targets[[1, 2, 203, 415]], inputs[[5, 6], 0] = 1e9, 1e12
    fitted = problem_of(inputs, targets).fit()

    assert Predictor(fitted.model).score(rows_of([[-1, 0], [1, 0]]))[:, 0] == pytest.approx(
        [90, 110], abs=1.5
    )
    assert "Left out 4" in fitted.summary.notes[0]


def test_a_skewed_target_keeps_its_mean_and_stays_positive(rng):
    inputs = rng.normal(size=(4000, 2))
    problem = problem_of(inputs, np.exp(3 + inputs[:, 0] + rng.normal(0, 0.7, 4000)))
    scores = problem.scorer()(problem.rows)[:, 0]

    assert scores.min() >= 0 and scores.mean() == pytest.approx(problem.targets.mean(), rel=0.06)
    assert np.corrcoef(scores, np.exp(inputs[:, 0]))[0, 1] > 0.9


def test_probabilities_are_close_to_the_true_ones_for_common_and_rare_flags(rng):
    inputs = rng.normal(size=(8000, 5))
    chances = expit(inputs[:, :2] + np.array([0, -4]))
    problem = problem_of(inputs, rng.random((8000, 2)) < chances)
    scores, truth = problem.scorer()(problem.test_rows), chances[problem.sides.test]

    assert (np.abs(scores - truth).mean(axis=0) < [0.035, 0.01]).all()
    assert scores.mean(axis=0) == pytest.approx(truth.mean(axis=0), rel=0.15)


def test_a_pure_interaction_is_not_taken_for_noise(rng):
    inputs = rng.normal(size=(1500, 4))
    clean = problem_of(inputs, (inputs[:, 0] * inputs[:, 1] > 0).astype(np.int32))
    noisy = problem_of(inputs, rng.integers(2, size=1500).astype(np.int32))
    fits = [problem.fit() for problem in (clean, noisy)]

    assert [len(each.settings.network.hidden) for each in fits] == [3, 1]
    assert (Predictor(fits[0].model).score(clean.test_rows).argmax(1) == clean.test_targets).mean() > 0.95
    assert np.abs(Predictor(fits[1].model).score(noisy.test_rows) - 0.5).mean() < 0.06


def test_a_high_momentum_is_not_refused_over_the_presets_own_beta2(rng):
    problem = problem_of(rng.normal(size=(60, 1)), rng.normal(size=60))

    assert problem.fit(preset="fast", training={"momentum": 0.99}).settings.training.beta2 == 0.999


def test_a_rate_without_an_optimiser_is_adams(rng):
    problem = problem_of(rng.normal(size=(60, 1)), rng.normal(size=60))
    asked = ({}, {"learning_rate": 0.001})

    assert [problem.fit(preset="fast", training=each).settings.training.optimizer for each in asked] == [
        "muon",
        "adam",
    ]
