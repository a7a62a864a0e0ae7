from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from sklearn.metrics import f1_score, precision_score, recall_score

from propense.decisions.changes import offer_changes
from propense.decisions.contest import compare, retune
from propense.decisions.policies import Selector
from propense.errors import InvalidInputError
from propense.schemas.contest import CompareRequest, Comparison, Objective
from propense.schemas.policies import POLICY, ExpectedValuePolicy, MaxPolicy, TopKPolicy
from tests.decisions.samples import BINARY, outputs_of, synthetic_holdout

OUTPUTS = outputs_of(4)
VALUES = {"d0": 12.0, "d1": 1.0, "d2": 4.0, "d3": 1.5}
PROFIT = {"objective": "profit", "values": VALUES, "cost": 1.0}
VALIDATION, TEST = synthetic_holdout(4000, 4, seed=1), synthetic_holdout(4000, 4, seed=2)


def contest(validation=VALIDATION, test=TEST, outputs=OUTPUTS, **request):
    return compare(outputs, validation, test, CompareRequest(**request))


def named(comparison, name):
    return next(entry for entry in comparison.results + comparison.baselines if entry.name == name)


def mask_of(policy, holdout, outputs=OUTPUTS):
    return Selector(POLICY.validate_python(policy), outputs).select(holdout.scores).mask()


def test_measures_agree_with_scikit_learn_and_plain_sums():
    comparison = contest(**PROFIT, uplift=0.9)
    for entry in comparison.results + comparison.baselines:
        selected, truth = mask_of(entry.policy, TEST), TEST.targets
        assert entry.test.precision == pytest.approx(precision_score(truth, selected, average="micro"))
        assert entry.test.recall == pytest.approx(recall_score(truth, selected, average="micro"))
        assert entry.test.f1 == pytest.approx(f1_score(truth, selected, average="micro"))
        profit = selected * (truth * 0.9 * np.array(list(VALUES.values())) - 1)
        assert entry.test.profit == pytest.approx(profit.sum(axis=1).mean()) == entry.interval.mean
        assert entry.test.per_output["d2"].profit == pytest.approx(profit[:, 2].mean())
        assert entry.test.hit_rate == pytest.approx((selected & truth).any(axis=1).mean())
        assert entry.test.reject_rate == pytest.approx(1 - selected.any(axis=1).mean())


@pytest.mark.parametrize("cap", [None, 1.3])
@pytest.mark.parametrize(("task", "width"), [("multilabel", 4), ("regression", 3), ("binary", 2)])
def test_no_setting_beats_the_tuned_one(task, width, cap):
    outputs, rows = outputs_of(width, task), synthetic_holdout(40, width, task=task)
    comparison = contest(rows, rows, outputs, max_offers_per_row=cap)
    truth = outputs.as_matrix(rows.targets) > 0
    percents = (100 * rows.scores / rows.scores.max(axis=1, keepdims=True) - 1e-9).clip(0, 100)
    for name, candidates in {
        "top k": [{"type": "top_k", "k": k + 1} for k in range(width)],
        "threshold": [{"type": "threshold", "value": value} for value in [-99, *rows.scores.ravel()]],
        "percent of max": [{"type": "percent_of_max", "percent": percent} for percent in percents.ravel()],
    }.items():
        masks = [mask_of(policy, rows, outputs) for policy in candidates]
        best = max(
            2 * (m & truth).sum() / (m.sum() + truth.sum()) for m in masks if m.sum() <= 40 * (cap or 9)
        )
        assert named(comparison, name).validation.f1 == pytest.approx(best)


def test_test_labels_never_influence_the_choice():
    honest, flipped = contest(**PROFIT), contest(test=replace(TEST, targets=~TEST.targets), **PROFIT)
    assert [entry.policy for entry in honest.results] == [entry.policy for entry in flipped.results]
    assert honest.best == flipped.best == retune(OUTPUTS, VALIDATION, honest.objective)
    assert honest.results[0].test != flipped.results[0].test


def test_with_calibrated_scores_expected_value_clearly_wins():
    comparison = contest(**PROFIT)
    assert comparison.best == ExpectedValuePolicy(values=VALUES, cost=1)
    assert comparison.clear_winner
    assert "`uplift` is 1" in comparison.notes[0]


def test_an_output_whose_scores_mislead_gets_its_own_threshold():
    def skewed(holdout):
        return replace(holdout, scores=holdout.scores * [1, 1, 1, 0.2])

    winner = contest(skewed(VALIDATION), skewed(TEST)).results[0]
    assert winner.name == "threshold per output"
    assert winner.test.f1 > 0.97 * contest().results[0].test.f1


def test_scores_without_information_give_no_clear_winner():
    noise = synthetic_holdout(4000, 4, seed=3).scores
    comparison = contest(replace(VALIDATION, scores=noise), replace(TEST, scores=noise))
    assert not comparison.clear_winner
    assert "no clear winner" in comparison.verdict


def test_an_own_policy_over_the_cap_cannot_win():
    comparison = contest(max_offers_per_row=0.5, policies=[TopKPolicy(k=3)])
    assert (comparison.results[-1].name, comparison.results[-1].within_cap) == ("your policy 1", False)
    assert all(0.4 < entry.validation.offers_per_row <= 0.5 for entry in comparison.results[:-1])


def test_baselines_give_everyone_the_same():
    comparison = contest(max_offers_per_row=1)
    assert named(comparison, "the most popular").policy == TopKPolicy(k=1, exclude=["d0", "d1", "d2"])
    assert named(comparison, "everything to everyone").test.recall == 1


def test_a_binary_cutoff_lands_near_break_even():
    sides = [synthetic_holdout(8000, 2, seed, "binary") for seed in (1, 2)]
    comparison = contest(*sides, BINARY, objective="profit", values={"Yes": 10}, cost=7)
    assert named(comparison, "threshold").policy.value == pytest.approx(0.7, abs=0.06)
    assert list(comparison.results[0].test.per_output) == ["Yes"]


def test_copies_of_a_customer_do_not_narrow_the_interval():
    def width(test):
        interval = named(contest(test=test), "max").interval
        return interval.high - interval.low

    once = TEST.take(np.arange(400))
    copies = TEST.take(np.arange(400).repeat(9))
    assert width(copies) == pytest.approx(width(once))
    assert width(replace(copies, keys=TEST.keys[:3600])) == pytest.approx(width(once) / 3, rel=0.2)


def test_the_gains_curve_of_perfect_and_of_constant_scores():
    perfect = contest(test=replace(TEST, scores=TEST.targets * 1.0)).curves.per_output["d3"]
    assert perfect.lift[0] == pytest.approx(1 / TEST.targets[:, 3].mean(), abs=1e-3)
    constant = contest(test=replace(TEST, scores=TEST.scores * 0)).curves.overall
    assert constant.gain == pytest.approx(constant.share)


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    task=st.sampled_from(["binary", "multiclass", "multilabel", "regression"]),
    rows=st.sampled_from([2, 3, 30]),
    decimals=st.sampled_from([-3, 0, 1, 9]),
    cap=st.sampled_from([None, 0.01, 0.6, 2]),
    margin=st.sampled_from([None, -1, 0, 5]),
    exclude=st.sampled_from([[], ["d0"], ["d1"]]),
)
def test_any_small_or_tied_holdout_gives_a_sound_report(task, rows, decimals, cap, margin, exclude):
    outputs = outputs_of(2 if task == "binary" else 3, task)
    holdout = synthetic_holdout(rows, len(outputs.names), task=task)
    holdout = replace(holdout, scores=holdout.scores.round(decimals))
    money = {} if margin is None else {**PROFIT, "values": dict.fromkeys(outputs.names, margin)}
    comparison = contest(holdout, holdout.take([]), outputs, max_offers_per_row=cap, exclude=exclude, **money)
    assert Comparison.model_validate_json(comparison.model_dump_json()) == comparison
    assert all(entry.within_cap for entry in comparison.results)
    assert comparison.validation_rows + comparison.test_rows == rows


def test_impossible_contests_name_the_cause():
    with pytest.raises(InvalidInputError, match="too few held-out rows"):
        contest(TEST.take([]), TEST.take([]))
    with pytest.raises(InvalidInputError, match="single number"):
        contest(outputs=outputs_of(1, "regression"))
    with pytest.raises(InvalidInputError, match="leaves no output"):
        contest(exclude=OUTPUTS.names)
    with pytest.raises(ValidationError, match="need `values`"):
        CompareRequest(objective="profit")


def test_offer_changes_count_rows_outputs_and_profit():
    live, new = np.array([[0.9, 0.1]] * 4), np.array([[0.9, 0.1]] * 3 + [[0.2, 0.8]])
    targets, keys = np.array([[True, False]] * 3 + [[False, True]]), np.arange(4, dtype=np.uint64)
    arguments = outputs_of(2), MaxPolicy(), live, MaxPolicy(), new, targets, keys
    changes = offer_changes(*arguments, Objective(values={"d0": 2, "d1": 8}, cost=1))
    assert changes.changed_share == changes.per_output["d1"].shift == 0.25
    assert (changes.profit.live, changes.profit.new, changes.profit.difference.mean) == (0.5, 2.5, 2)
    assert offer_changes(*arguments, None).profit is None
