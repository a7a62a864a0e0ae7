import numpy as np
import pandas as pd
import pytest

from propense.learning.explain import contributions, permutation_importance, typical_row
from propense.schemas.arrays import FIRST_LEVEL_CODE
from tests.assessment.tables import describe, outputs_of, rows_of, sigmoid


def table(frame, task="regression", outputs=1):
    signature = describe(frame, outputs_of(task, outputs))
    return signature, rows_of(frame, signature)


def noise(rows, columns):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns)))


class Counting:
    def __init__(self, score):
        self.score, self.rows = score, 0

    def __call__(self, rows):
        self.rows += len(rows)
        return self.score(rows)


def test_the_typical_row_is_also_a_record():
    frame = pd.DataFrame(
        {
            "plan": ["a", "b", "b", None],
            "age": [30, np.nan, 50, 40],
            "active": [True, True, True, False],
            "joined": pd.to_datetime(["2024-01-31"] * 4),
            "seen": pd.to_datetime(["2024-01-31 10:30"] * 4),
            "empty": np.nan,
        }
    )
    assert typical_row(*table(frame)).model_dump_json(include={"record"}) == (
        '{"record":{"plan":"b","age":40,"active":true,"joined":"2024-01-31",'
        '"seen":"2024-01-31T10:30:00","empty":null}}'
    )


def test_contributions_are_the_shapley_values_in_the_inputs_order():
    frame = pd.DataFrame({"plan": ["a", "a", "b"], "x": [0, 0, 2], "y": [0, 0, 3], "z": [1, 1, 5]})
    signature, rows = table(frame)

    def score(rows):
        x, y, _ = rows.numbers.T
        other_plan = rows.codes[:, 0] - FIRST_LEVEL_CODE
        return (1 + x + x * y * other_plan)[:, None]

    baseline, moves = contributions(score, signature, typical_row(signature, rows), rows)
    assert baseline.tolist() == [1]
    assert moves[:, :, 0] == pytest.approx(np.array([[0, 0, 0, 0], [0, 0, 0, 0], [2, 4, 2, 0]]))


@pytest.mark.parametrize("columns", [1, 7, 40])
def test_contributions_add_up_and_do_not_depend_on_the_other_rows(columns):
    frame = noise(9, columns)
    signature, rows = table(frame.mask(frame > 1), "multilabel", 3)
    weights, typical = np.random.default_rng(1).normal(size=(columns, 3)), typical_row(signature, rows)

    def score(rows):
        return sigmoid(np.nan_to_num(rows.numbers, nan=2) @ weights)

    baseline, moves = contributions(score, signature, typical, rows)
    assert baseline + moves.sum(axis=1) == pytest.approx(score(rows), abs=1e-12)
    assert contributions(score, signature, typical, rows.take(slice(4, 5)))[1] == pytest.approx(moves[4:5])


@pytest.mark.parametrize(("columns", "budget"), [(40, 512), (2_000, 4_000)])
def test_a_linear_model_is_explained_exactly_within_the_budget(columns, budget):
    signature, rows = table(noise(9, columns))
    weights, typical = np.arange(columns), typical_row(signature, rows)
    score = Counting(lambda rows: rows.numbers @ weights[:, None])
    _, moves = contributions(score, signature, typical, rows.take(slice(1)))
    assert moves[0, :, 0] == pytest.approx((rows.numbers[0] - typical.numbers) * weights, abs=1e-6)
    assert score.rows <= budget


@pytest.mark.parametrize("size", [30, 50_000])
def test_importance_ranks_what_the_model_uses_within_the_budget(size):
    frame = noise(size, 40).rename(columns=str)
    frame.insert(0, "plan", np.where(np.arange(size) % 2, "a", "b"))
    signature, rows = table(frame)
    score = Counting(lambda rows: 20 * rows.codes + 3 * rows.numbers[:, 5:6] + rows.numbers[:, :1])
    actual, before = score.score(rows), rows.numbers.copy()
    ranked = permutation_importance(score, signature, rows, actual)
    assert [own.column for own in ranked[:3]] == ["plan", "5", "0"]
    assert ranked[1].importance == pytest.approx(3 * np.sqrt(2) * frame["5"].std(), rel=0.15)
    assert {own.importance for own in ranked[3:]} == {0}
    assert sum(own.share for own in ranked) == pytest.approx(1)
    assert score.rows <= 30_000
    assert (rows.numbers == before).all()
    assert permutation_importance(score, signature, rows, actual) == ranked
    assert permutation_importance(score, signature, rows.take(slice(0)), actual[:0]) == []
