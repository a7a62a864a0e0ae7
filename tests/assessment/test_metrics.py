import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as peer

from propense.learning.metrics import average_answer, measure
from propense.schemas.metrics import Metrics
from tests.assessment.tables import outputs_of


def measured(task, scores, targets, **more):
    outputs = outputs_of(task, scores.shape[1])
    return measure(outputs, scores, targets, average_answer(outputs, targets), **more)


def assert_figures(figures, **expected):
    assert {name: getattr(figures, name) for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("digits", [1, 12])
def test_binary_figures_match_scikit_learn_with_and_without_ties(digits):
    random = np.random.default_rng(0)
    chance = random.random(500).round(digits)
    labels = (random.random(500) < 0.1 + 0.7 * chance).astype(np.int32)
    metrics = measured("binary", np.column_stack([1 - chance, chance]), labels)
    assert_figures(
        metrics,
        log_loss=peer.log_loss(labels, chance),
        accuracy=peer.accuracy_score(labels, chance > 0.5),
        auc=peer.roc_auc_score(labels, chance),
        average_precision=peer.average_precision_score(labels, chance),
        precision=peer.precision_score(labels, chance > 0.5),
        recall=peer.recall_score(labels, chance > 0.5),
        f1=peer.f1_score(labels, chance > 0.5),
        brier=peer.brier_score_loss(labels, chance),
    )
    assert_figures(metrics.baseline, auc=0.5, log_loss=peer.log_loss(labels, np.full(500, labels.mean())))


def test_multiclass_figures_match_scikit_learn():
    random = np.random.default_rng(0)
    scores = random.dirichlet(np.ones(4), 600)
    labels = random.multinomial(1, scores).argmax(axis=1).astype(np.int32)
    metrics = measured("multiclass", scores, labels)
    assert_figures(
        metrics,
        log_loss=peer.log_loss(labels, scores),
        accuracy=peer.accuracy_score(labels, scores.argmax(axis=1)),
        auc=peer.roc_auc_score(labels, scores, multi_class="ovr"),
        f1=peer.f1_score(labels, scores.argmax(axis=1), average="macro"),
    )
    assert metrics.confusion.counts == peer.confusion_matrix(labels, scores.argmax(axis=1)).tolist()
    assert metrics.baseline.accuracy == np.bincount(labels).max() / 600


def test_multilabel_log_loss_is_over_all_pairs():
    random = np.random.default_rng(0)
    scores = random.random((400, 3)) ** [1, 2, 4]
    flags = random.random((400, 3)) < scores
    assert_figures(
        measured("multilabel", scores, flags),
        log_loss=peer.log_loss(flags.ravel(), scores.ravel()),
        accuracy=1 - peer.hamming_loss(flags, scores > 0.5),
        auc=peer.roc_auc_score(flags, scores),
    )


def test_regression_figures_match_scikit_learn():
    random = np.random.default_rng(0)
    actual = random.normal(size=(1_000, 2)) * [1, 1e4]
    scores = actual * 0.8 + random.normal(size=(1_000, 2))
    metrics = measured("regression", scores, actual)
    assert_figures(
        metrics,
        rmse=peer.root_mean_squared_error(actual, scores),
        mae=peer.mean_absolute_error(actual, scores),
        r2=peer.r2_score(actual, scores),
    )
    assert metrics.baseline.r2 == pytest.approx(0, abs=1e-12)
    scatter = metrics.per_output[0].scatter
    assert len(scatter.actual) == 300
    assert set(zip(scatter.predicted, scatter.actual, strict=True)) <= set(
        zip(scores[:, 0], actual[:, 0], strict=True)
    )


def test_gains_and_reliability_of_a_known_ranking():
    scores = np.repeat([0.9, 0.1], [20, 80])[:, None]
    flags = np.repeat([True, False, True, False], [15, 5, 5, 75])[:, None]
    output = measured("multilabel", scores, flags).per_output[0]
    gains = {round(point.depth, 2): (point.gain, point.lift) for point in output.gains}
    assert gains[0.1] == pytest.approx((0.375, 3.75))
    assert gains[0.2] == pytest.approx((0.75, 3.75))
    assert gains[0.6] == pytest.approx((0.875, 0.875 / 0.6))
    assert gains[1] == (1, 1)
    curve = [(round(point.score, 9), point.actual, point.rows) for point in output.calibration]
    assert curve == [(0.1, 0.0625, 80), (0.9, 0.75, 20)]
    assert output.calibration_error == pytest.approx(0.8 * 0.0375 + 0.2 * 0.15)


def test_a_figure_without_a_value_is_null_with_the_reason():
    flags = np.array([[True, False], [False, False]])
    metrics = measured("multilabel", np.array([[0.9, 0.1], [0.2, 0.1]]), flags)
    assert metrics.per_output[1].auc is None
    assert metrics.per_output[1].reasons["auc"] == "These rows have no positives."
    assert metrics.auc == 1
    assert "1 of 2 outputs" in metrics.reasons["auc"]
    constant = measured("regression", np.zeros((3, 1)), np.full((3, 1), 0.1))
    assert constant.r2 is None
    assert "does not vary" in constant.reasons["r2"]
    empty = measure(outputs_of("binary", 2), np.empty((0, 2)), np.empty(0, np.int32), np.array([0.5, 0.5]))
    assert (empty.rows, empty.log_loss) == (0, None)
    assert "no rows" in empty.reasons["log_loss"]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    seed=st.integers(0, 2**32),
    rows=st.integers(1, 12),
    task=st.sampled_from(["binary", "multiclass", "multilabel", "regression"]),
)
def test_extremes_give_finite_figures_that_survive_json(seed, rows, task):
    random = np.random.default_rng(seed)
    scores, targets = np.eye(2)[random.integers(2, size=rows)], random.integers(2, size=rows, dtype=np.int32)
    if task == "multilabel":
        targets = random.random((rows, 2)) < 0.5
    if task == "regression":
        scores, targets = random.choice([0, 1e-160, 1, -1e30, 1e30], (2, rows, 2))
    metrics = measured(task, scores, targets)
    assert Metrics.model_validate_json(metrics.model_dump_json()) == metrics
    for name in ("rmse", "r2") if task == "regression" else ("log_loss", "auc", "precision"):
        assert getattr(metrics, name) is not None or metrics.reasons[name]


def test_charts_are_bounded_for_a_thousand_classes_and_can_be_left_out():
    random = np.random.default_rng(0)
    scores, labels = random.dirichlet(np.ones(1_000), 500), random.integers(1_000, size=500, dtype=np.int32)
    metrics = measured("multiclass", scores, labels)
    assert sum(output.gains is not None for output in metrics.per_output) == 50
    assert (np.shape(metrics.confusion.counts), metrics.confusion.pooled) == ((31, 31), 970)
    assert np.sum(metrics.confusion.counts) == 500
    plain = measured("multiclass", scores, labels, charts=False)
    assert plain.confusion is None
    assert not any(output.gains or output.calibration for output in plain.per_output)
    assert plain.auc == metrics.auc
