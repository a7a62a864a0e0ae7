import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import log_loss

from propense.learning.gate import breaking_changes, judge
from propense.learning.metrics import average_answer
from propense.schemas.signature import InputColumn, Outputs, Signature
from propense.schemas.statistics import paired_interval, student_reach
from tests.assessment.tables import outputs_of, own_keys, sigmoid


def judged(task, targets, live, candidate, keys=None, average=None):
    outputs = outputs_of(task, live.shape[1])
    average = average_answer(outputs, targets) if average is None else average
    return judge(outputs, targets, live, candidate, average, own_keys(len(live)) if keys is None else keys)


def flags_and_logits(rows, seed=0):
    random = np.random.default_rng(seed)
    logits = 1.5 * random.normal(size=(rows, 1))
    return random.random((rows, 1)) < sigmoid(logits), logits


@pytest.mark.parametrize("freedom", [1, 2, 4, 29, 1_000, 2_000_000])
@pytest.mark.parametrize("level", [0.95, 0.9998])
def test_student_quantiles_match_scipy(freedom, level):
    assert student_reach(level, freedom) == pytest.approx(stats.t.ppf((1 + level) / 2, freedom), rel=1e-4)


def test_the_interval_is_the_t_interval_and_copies_do_not_narrow_it():
    differences = np.random.default_rng(0).normal(size=40)
    expected = tuple(stats.ttest_1samp(differences, 0).confidence_interval())
    for copies in (1, 10):
        interval = paired_interval(np.tile(differences, copies), np.tile(own_keys(40), copies))
        assert (interval.low, interval.high) == pytest.approx(expected, rel=1e-4)
    assert paired_interval(differences, np.zeros(40, np.uint64)).low is None


def test_only_a_lower_loss_is_better():
    flags, logits = flags_and_logits(2_000)
    sharp, blunt = sigmoid(logits), sigmoid(logits / 3)
    verdict = judged("multilabel", flags, blunt, sharp)
    assert verdict.better
    assert verdict.difference.mean == pytest.approx(log_loss(flags, sharp) - log_loss(flags, blunt))
    assert verdict.difference.high < 0
    for live, candidate in ((sharp, blunt), (sharp, sharp)):
        verdict = judged("multilabel", flags, live, candidate)
        assert not verdict.better
        assert "not below the live version's" in verdict.reason


def test_an_ordinary_model_passes_on_two_hundred_rows():
    passed = 0
    for seed in range(50):
        flags, logits = flags_and_logits(200, seed)
        passed += judged("multilabel", flags, sigmoid(-logits), sigmoid(logits)).better
    assert passed >= 48


@pytest.mark.parametrize(("rows", "groups"), [(0, 1), (1, 1), (29, 29), (1_000, 4)])
def test_too_few_rows_is_not_better(rows, groups):
    flags, _ = flags_and_logits(rows)
    verdict = judged("multilabel", flags, 1.0 - flags, 1.0 * flags, own_keys(rows) % groups, np.array([0.5]))
    assert not verdict.better
    assert "Too few rows" in verdict.reason


@pytest.mark.parametrize("task", ["multilabel", "multiclass", "regression"])
def test_a_model_of_shuffled_labels_never_passes(task):
    for seed in range(300):
        random = np.random.default_rng(seed)
        rows, outputs = random.choice([30, 100, 1_000]), outputs_of(task, 3)
        inputs = np.column_stack([np.ones(4 * rows), random.normal(size=(4 * rows, 4))])
        targets = {
            "multilabel": random.random((4 * rows, 3)) < [0.5, 0.2, 0.03],
            "multiclass": random.choice(3, 4 * rows, p=[0.7, 0.25, 0.05]),
            "regression": random.lognormal(size=(4 * rows, 3)),
        }[task]
        fitted = inputs[:rows] @ np.linalg.lstsq(inputs[rows:], outputs.as_matrix(targets[rows:]) * 1.0)[0]
        average = average_answer(outputs, targets[rows:])
        # Early stopping leaves such a model anywhere between the average and its full fit.
        candidate = average + (fitted - average) * random.choice([0.001, 0.1, 1])
        verdict = judged(task, targets[:rows], np.zeros((rows, 3)), candidate, average=average)
        assert not verdict.better
        assert "learned nothing" in verdict.reason


def test_a_lucky_constant_does_not_pass_when_the_average_has_moved():
    actual = np.random.default_rng(0).normal(5, 1, (1_000, 1))
    verdict = judged("regression", actual, actual * 0, np.full((1_000, 1), 5.0), average=np.array([3.0]))
    assert verdict.baseline_difference.high < 0
    assert not verdict.better


def test_one_huge_target_does_not_block_a_good_model():
    actual = np.random.default_rng(0).lognormal(size=(300, 1))
    actual[0] = 1e4
    verdict = judged("regression", actual, actual * 0.5, actual * 0.95)
    assert verdict.better
    assert verdict.candidate_loss == pytest.approx(0.05 * np.sqrt(np.mean(actual**2)))
    assert verdict.difference.mean == pytest.approx(verdict.candidate_loss - verdict.live_loss)


def test_several_numbers_count_alike_whatever_their_units():
    actual, noise = np.random.default_rng(0).normal(size=(2, 500, 2))
    live, candidate = actual + noise * [0.8, 0.3], actual + noise * [0.1, 0.4]
    plain, scaled = (
        judged("regression", actual * units, live * units, candidate * units)
        for units in ([1, 1], [1e-3, 1e9])
    )
    assert scaled.better
    assert scaled.candidate_loss == pytest.approx(plain.candidate_loss)
    assert scaled.baseline_loss == pytest.approx(1)


def signature(inputs="age:number plan:category", id_column="id", levels=("a",), **outputs):
    pairs = (column.split(":") for column in inputs.split())
    return Signature(
        inputs=[InputColumn(name=name, type=kind, levels=list(levels)) for name, kind in pairs],
        outputs=Outputs(**{"task": "binary", "columns": ["churn"], "names": ["No", "Yes"]} | outputs),
        id_column=id_column,
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"inputs": "age:number zip:category"}, "do not send: 'zip'"),
        ({"inputs": "age:category"}, "'age' changes from a number to a category"),
        ({"names": ["Yes", "No"]}, "positive label changes from 'Yes' to 'No'"),
        ({"names": ["No", "yes"]}, "no longer scores 'Yes'"),
        ({"names": ["No", "Yes", "Maybe"]}, "do not know: 'Maybe'"),
        ({"task": "multiclass"}, "from binary to multiclass"),
        ({"columns": ["renewed"]}, "from 'churn' to 'renewed'"),
        ({"id_column": None}, "from 'id' to none"),
    ],
)
def test_a_breaking_change_is_named(change, message):
    assert message in " ".join(breaking_changes(signature(), signature(**change)))


def test_harmless_changes_break_nobody():
    live = signature(task="multiclass", names=["a", "b", "c"])
    new = signature("plan:category", levels=("b", "a"), task="multiclass", names=["c", "a", "b"])
    assert breaking_changes(live, new) == []
