"""What holds for every task and preset."""

from dataclasses import replace

import numpy as np
import pytest

from propense.learning.metrics import average_answer
from propense.learning.model import Model, check_model
from propense.learning.predictor import Predictor
from propense.learning.row_losses import row_losses
from propense.schemas.arrays import Rows
from propense.schemas.model import ModelSpec
from tests.model.problems import TASKS, mixed_problem

BRIEF = {"classic": {"training": {"epochs": 30}}, "fast": {}, "balanced": {"network": {"members": 2}}}


@pytest.fixture(scope="module", params=[(task, preset) for task in TASKS for preset in BRIEF], ids=str)
def fitted(request):
    task, preset = request.param
    problem = mixed_problem(task)
    return problem, problem.fit(preset=preset, **BRIEF[preset]).model


def test_it_beats_the_average_on_unseen_rows(fitted):
    problem, model = fitted
    outputs, scores = problem.signature.outputs, Predictor(model).score(problem.test_rows)
    average = average_answer(outputs, problem.targets)
    ours, baseline = (
        row_losses(outputs, each, problem.test_targets, average).mean()
        for each in (scores, 0 * scores + average)
    )

    assert ours < 0.75 * baseline


def test_a_row_scores_alike_alone_in_any_company_and_after_saving(fitted):
    problem, model = fitted
    saved = Model(ModelSpec.model_validate_json(model.spec.model_dump_json()), model.weights.copy())
    check_model(saved)
    scores = Predictor(model).score(problem.rows)
    tolerance = 1e-5 * np.abs(scores).max(axis=0).clip(1)

    for index in (np.array([7]), np.random.default_rng(0).integers(len(scores), size=5000)):
        assert (np.abs(Predictor(saved).score(problem.rows.take(index)) - scores[index]) <= tolerance).all()


def test_extreme_and_missing_inputs_give_finite_scores(fitted):
    _, model = fitted
    numbers = np.repeat([[1e30], [-1e30], [np.nan], [0]], 3, axis=1)

    assert np.isfinite(Predictor(model).score(Rows(numbers, np.array([[0], [1], [0], [1]], np.int32)))).all()


def test_weights_follow_from_the_seed_and_not_from_the_cores_or_the_test_rows():
    problem, recipe = mixed_problem("regression"), {"search": {"candidates": [{}, {"inputs": {"bins": 2}}]}}
    spoiled = replace(problem, targets=problem.targets.copy(), rows=problem.rows.take(np.arange(600)))
    spoiled.targets[problem.sides.test] = spoiled.rows.numbers[problem.sides.test] = 1e9
    weights = problem.fit(**recipe).model.weights

    assert np.array_equal(spoiled.fit(cores=2, **recipe).model.weights, weights)
    assert not np.array_equal(problem.fit(training={"seed": 1}, **recipe).model.weights[0], weights[0])
