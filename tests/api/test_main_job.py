"""The main job on real data, over HTTP, with default settings."""

import shutil
from contextlib import closing

import numpy as np
import polars as pl
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from propense.features.preparation import prepare
from propense.schemas.training import TrainRequest
from propense.settings import Settings
from propense.storage.store import Store
from tests.server import Server
from tests.shared_data import data_file

POLICIES = [
    {"type": "max"},
    {"type": "top_k", "k": 3},
    {"type": "threshold", "value": 0.3},
    {"type": "percent_of_max", "percent": 80},
]


@pytest.fixture(autouse=True)
def one_thread():
    """BLAS threads spin while other tests hold the cores."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="module")
def table():
    return pl.read_csv(data_file("departments.csv"), infer_schema_length=None)


@pytest.fixture(scope="module")
def flags(table):
    return [name for name in table.columns if name.startswith("buy_")]


@pytest.fixture(scope="module")
def trained(tmp_path_factory, flags):
    path = data_file("departments.csv")
    with Server(tmp_path_factory.mktemp("departments") / "store") as server:
        dataset, common = server.upload(path), {"id_column": "household_id"}
        server.train("flags", dataset, flags, ignore=["cutoff", "next_department"], **common)
        server.train("label", dataset, ["next_department"], ignore=["cutoff", *flags], **common)
        yield server


def sides_of(server, name, table):
    """The rows that the model was fitted on, and its test rows."""
    with closing(Store(Settings(**server.settings))) as store:
        data = prepare(store, name, TrainRequest.model_validate(server.model(name)["request"]))
    fitted = np.union1d(data.sides.train, data.sides.validation)
    return (table[data.examples.positions[side]] for side in (fitted, data.sides.test))


def encoded(inputs, *frames):
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    encoder = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    ).fit(frames[0][inputs].to_pandas())
    return (encoder.transform(frame[inputs].to_pandas()) for frame in frames)


def served_scores(server, name, frame):
    predictions = server.predict(name, frame.to_dicts())["predictions"]
    return pl.DataFrame([each["scores"] for each in predictions])


def test_flags_beat_logistic_regression_on_the_same_rows(trained, table, flags):
    model = trained.model("flags")
    train, test = sides_of(trained, "flags", table)
    known, unseen = encoded(model["inputs"], train, test)
    peer = np.mean(
        [
            log_loss(
                test[flag], LogisticRegression(max_iter=500).fit(known, train[flag]).predict_proba(unseen)
            )
            for flag in flags
        ]
    )
    scores = served_scores(trained, "flags", test)
    ours = np.mean([log_loss(test[flag], scores[flag]) for flag in flags])

    assert not set(train["household_id"]) & set(test["household_id"])
    assert model["metrics"]["test"]["log_loss"] == pytest.approx(ours, abs=1e-5)
    assert ours < peer < model["metrics"]["test"]["baseline"]["log_loss"]


def test_the_single_label_beats_logistic_regression_on_the_same_rows(trained, table):
    model = trained.model("label")
    train, test = sides_of(trained, "label", table)
    known, unseen = encoded(model["inputs"], train, test)
    regression = LogisticRegression(max_iter=500).fit(known, train["next_department"])
    labels = list(regression.classes_)
    peer = log_loss(test["next_department"], regression.predict_proba(unseen), labels=labels)
    scores = served_scores(trained, "label", test)[labels].to_numpy()
    actual = [labels.index(label) for label in test["next_department"]]
    ours = -np.log(scores[np.arange(len(test)), actual]).mean()

    assert model["metrics"]["test"]["log_loss"] == pytest.approx(ours, abs=1e-5)
    assert ours < peer


@pytest.mark.parametrize("name", ["flags", "label"])
def test_each_policy_selects_by_its_rule(trained, table, name):
    rows = table.head(50).to_dicts()
    replies = [trained.predict(name, rows, policy=policy)["predictions"] for policy in POLICIES]
    for row, best, top, above, near in zip(rows, *replies, strict=True):
        scores = best["scores"]
        ranked = sorted(scores, key=lambda output: -scores[output])
        assert best["id"] == row["household_id"]
        assert best["selected"] == ranked[:1]
        assert top["selected"] == ranked[:3]
        assert above["selected"] == [output for output in ranked if scores[output] > 0.3]
        assert near["selected"] == [output for output in ranked if scores[output] >= 0.8 * scores[ranked[0]]]


@pytest.mark.sqlite
def test_the_database_alone_gives_the_same_answers(trained, table, tmp_path):
    rows = table.head(50).to_dicts()

    def answers(server):
        return [
            server.predict(name, rows, policy=policy) for name in ("flags", "label") for policy in POLICIES
        ]

    # Copied without a shutdown, so the file must be whole without its write-ahead log.
    (tmp_path / "store").mkdir()
    shutil.copy(trained.store / "propense.db", tmp_path / "store")
    with Server(tmp_path / "store", workers=0) as restarted:
        assert answers(restarted) == answers(trained)


def test_house_prices_come_back_in_dollars(trained):
    path = data_file("california_housing.csv")
    result = trained.train("houses", trained.upload(path), ["median_house_value"])
    houses = pl.read_csv(path).sample(500, seed=0)
    predictions = trained.predict("houses", houses.to_dicts())["predictions"]
    prices = np.array([each["scores"]["median_house_value"] for each in predictions])

    assert result["metrics"]["test"]["rmse"] < 55_000 < result["metrics"]["test"]["baseline"]["rmse"]
    assert np.median(np.abs(prices - houses["median_house_value"].to_numpy())) < 30_000
    assert "selected" not in predictions[0]
