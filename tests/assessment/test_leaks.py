import numpy as np
import pandas as pd
import polars as pl
import pytest

from propense.learning.leaks import find_leaks
from tests.assessment.tables import job, sigmoid
from tests.shared_data import data_file


def leaking(frame, targets, task):
    return [leak.column for leak in find_leaks(*job(frame, targets, task))]


def customers(rows=1_000, rate=0):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"usage": random.normal(size=rows), "plan": random.choice(list("abc"), rows)})
    frame["churn"] = random.random(rows) < sigmoid(3 * frame.usage + rate)
    return frame, random


def test_the_departments_targets_give_each_other_away():
    frame = pd.read_csv(data_file("departments.csv")).drop(columns=["household_id", "cutoff"])
    flags = [name for name in frame if name.startswith("buy_")]
    assert leaking(frame, flags, "multilabel") == ["next_department"]
    assert leaking(frame, ["next_department"], "multiclass") == flags


@pytest.mark.parametrize("kept", [["casual", "registered"], ["casual"], ["registered"], []])
def test_the_parts_of_a_total_are_named_together_and_alone(kept):
    frame = pd.read_csv(data_file("bike_hour.csv"), parse_dates=["dteday"])
    assert (
        leaking(frame.drop(columns=list({"casual", "registered"} - set(kept))), ["cnt"], "regression") == kept
    )


@pytest.mark.parametrize(
    ("name", "targets", "task", "options"),
    [
        ("penguins.csv", ["species"], "multiclass", {}),
        ("letter.csv", ["letter"], "multiclass", {}),
        ("adult.data", ["14"], "binary", {"header": None, "na_values": " ?"}),
        ("Telco-Customer-Churn.csv", ["Churn"], "binary", {"na_values": " "}),
        ("california_housing.csv", ["median_house_value"], "regression", {}),
        ("ENB2012_data.xlsx", ["Y1", "Y2"], "regression", {}),
    ],
)
def test_honest_strong_predictors_are_not_named(name, targets, task, options):
    path = data_file(name)
    frame = pl.read_excel(path).to_pandas() if path.suffix == ".xlsx" else pd.read_csv(path, **options)
    assert leaking(frame, targets, task) == []


@pytest.mark.parametrize(("rows", "rate"), [(400, -2), (200_000, -12)])
def test_columns_set_only_for_some_positives_are_named_however_rare(rows, rate):
    frame, random = customers(rows, rate)
    some = frame.churn & (random.random(rows) < 0.6)
    frame["cancelled_on"] = pd.Series(pd.Timestamp("2024-01-31"), frame.index).where(some)
    frame["reason"] = pd.Series(random.choice(["price", "moved"], rows)).where(some)
    frame["refund"] = some * random.lognormal(size=rows)
    leaks = find_leaks(*job(frame, ["churn"], "binary"))
    assert [leak.column for leak in leaks] == ["cancelled_on", "reason", "refund"]
    assert {leak.target for leak in leaks} == {"churn"}


def test_noisy_copies_of_a_class_are_named():
    frame, random = customers()
    frame["flipped"] = frame.churn ^ (random.random(1_000) < 0.03)
    frame["blurred"] = frame.churn + random.normal(0, 0.1, 1_000)
    assert leaking(frame, ["churn"], "binary") == ["flipped", "blurred"]


@pytest.mark.parametrize("classes", [100, 1_000])
def test_another_spelling_of_many_classes_is_named(classes):
    frame, random = customers(20_000)
    frame["code"] = random.integers(classes, size=20_000)
    frame["product"], frame["label"] = "p" + frame.code.astype(str), "l" + frame.code.astype(str)
    assert leaking(frame, ["product"], "multiclass") == ["code", "label"]


def test_copies_of_a_number_are_named():
    frame, random = customers()
    frame["spend"] = np.exp(frame.usage + random.normal(0, 0.3, 1_000))
    frame["logged"] = np.log(frame.spend)
    frame["half_copied"] = frame.spend.where(frame.churn, random.lognormal(size=1_000))
    frame["band"] = pd.qcut(frame.spend, 12).astype(str)
    assert leaking(frame, ["spend"], "regression") == ["logged", "half_copied", "band"]


@pytest.mark.parametrize("rows", [2, 12, 60, 3_000])
@pytest.mark.parametrize("task", ["binary", "regression"])
def test_noise_gaps_and_near_unique_levels_are_not_named(rows, task):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 60)))
    frame["empty"], frame["constant"], frame["count"] = np.nan, 1e30, random.poisson(2, rows)
    frame["street"] = random.integers(rows, size=rows).astype(str)
    frame["y"] = np.arange(rows) % 2 if task == "binary" else random.poisson(2, rows)
    assert leaking(frame, ["y"], task) == []
