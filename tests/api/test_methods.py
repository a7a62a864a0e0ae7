"""The classical methods, each through the API and against a known answer."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, LogisticRegression

from tests.engine.test_worked_examples import FAT_AND_SALT, LIKES, START, TEXTBOOK, TRAINED
from tests.server import new_name, ok, refused

RANDOM = np.random.default_rng(0)
FACTORS = RANDOM.normal(size=(400, 2))
INPUTS = (FACTORS @ RANDOM.normal(size=(2, 6)) + RANDOM.normal(0, 0.1, (400, 6))).round(3)
NAMES = list("abcdef")
TABLE = pl.DataFrame(INPUTS, NAMES).with_columns(
    amount=(50 + FACTORS @ [10, -5] + RANDOM.normal(size=400)).round(2),
    likely=RANDOM.random(400) < expit(FACTORS @ [2, 1]),
    side=np.array(["left", "middle", "right"])[np.c_[FACTORS, -FACTORS.sum(1)].argmax(1)],
)
CHEESE = pl.DataFrame(FAT_AND_SALT, ["fat", "salt"]).with_columns(
    taste=np.where(LIKES[:, 0], "like", "dislike")
)
ALL_ROWS = {"split": {"test": 0, "validation": 0}}
OPTIMIZERS = [
    "perceptron",
    "backprop",
    "adam",
    "muon",
    "conjugate_gradient",
    "lbfgs",
    "hill_climbing",
    "annealing",
]


@pytest.fixture(scope="module")
def train(server):
    dataset = server.upload(TABLE)

    def train(target, **request):
        name = new_name()
        server.train(name, dataset, [target], **{"features": NAMES, "preset": "classic"} | request)
        return server.model(name)

    return train


def scores_of(server, model, output, rows=TABLE):
    return [each["scores"][output] for each in server.predict(model["name"], rows.to_dicts())["predictions"]]


def cheese(server, weights, **training):
    name, dataset = new_name(), server.upload(CHEESE)
    request = {"inputs": {"scaling": "none"}, "network": TEXTBOOK | {"initial_weights": weights}}
    training |= {"optimizer": "backprop", "momentum": 0, "epochs": 1, "shuffle": False}
    server.train(name, dataset, ["taste"], positive="like", training=training, **request, **ALL_ROWS)
    return {"name": name}


def test_the_cheese_network_gives_the_worked_answers(server):
    start, trained = (cheese(server, weights, learning_rate=1e-12) for weights in (START, TRAINED))

    assert scores_of(server, start, "like", CHEESE)[0] == pytest.approx(0.506193, abs=1e-6)
    assert scores_of(server, trained, "like", CHEESE) == pytest.approx(
        [0.999510, 0.000006, 0.000259, 0.002632, 0.997867, 0.999925], abs=2e-6
    )


def test_a_logistic_output_is_scaled_back_to_the_worked_house_price(server):
    name, dataset = new_name(), server.upload("rooms,price\n3,103000\n5,180000\n8,250000\n")
    network = {
        "hidden": [],
        "output": "logistic",
        "initial_weights": [[[float(np.log(0.49815 / 0.50185)), 0]]],
    }
    server.train(name, dataset, ["price"], network=network, training={"learning_rate": 1e-12, "epochs": 1})

    assert round(scores_of(server, {"name": name}, "price", pl.DataFrame({"rooms": [4]}))[0]) == 176_228


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_each_optimiser_converges_by_default_and_says_why_it_stopped(train, optimizer):
    model = train("side", training={"optimizer": optimizer})

    assert model["metrics"]["test"]["accuracy"] > 0.85
    assert model["fit"]["stopped_by"] and model["curve"][-1]["epoch"] == model["fit"]["epochs"]


@pytest.mark.parametrize(("output", "activation"), [("logistic", "logistic"), ("tanh", "relu")])
def test_classes_are_learned_under_both_codings(train, output, activation):
    network = {"hidden": [6], "output": output, "activation": activation, "initial_range": 0.5, "members": 2}
    model = train(
        "side",
        network=network,
        training={"optimizer": "backprop", "batch_size": "full", "learning_rate": 0.5},
    )

    assert model["metrics"]["test"]["accuracy"] > 0.85


def test_no_hidden_layer_is_scikit_learns_unpenalised_regression(server, train):
    request = {"network": {"hidden": [], "skip": True}, "training": {"optimizer": "lbfgs"}, **ALL_ROWS}
    linear = LinearRegression().fit(INPUTS, TABLE["amount"])
    logistic = LogisticRegression(C=np.inf, tol=1e-10, max_iter=10_000).fit(INPUTS, TABLE["likely"])

    assert scores_of(server, train("amount", **request), "amount") == pytest.approx(
        linear.predict(INPUTS), abs=0.02
    )
    assert scores_of(server, train("likely", **request), "true") == pytest.approx(
        logistic.predict_proba(INPUTS)[:, 1], abs=0.003
    )


@pytest.mark.parametrize(
    ("scaling", "center", "spread"),
    [
        ("minmax", lambda x: (x.max() + x.min()) / 2, lambda x: np.ptp(x) / 2),
        ("unit", np.min, np.ptp),
        ("standard", np.mean, np.std),
        ("robust", np.median, lambda x: np.ptp(np.percentile(x, [25, 75]))),
        ("none", lambda _: 0, lambda _: 1),
    ],
)
def test_each_scaling(train, scaling, center, spread):
    found = train("amount", inputs={"scaling": scaling}, training={"epochs": 1}, **ALL_ROWS)["scaling"]["a"]

    assert (found["center"], found["spread"]) == pytest.approx(
        (center(INPUTS[:, 0]), spread(INPUTS[:, 0])), rel=0.02
    )


def test_components_and_eigen_find_the_two_factors(server, train):
    inputs, exact = {"scaling": "standard", "pca": 0.95}, {"optimizer": "lbfgs"}
    model = train("amount", inputs=inputs, network={"hidden": []}, training=exact, **ALL_ROWS)
    components = PCA(0.95).fit_transform((INPUTS - INPUTS.mean(0)) / INPUTS.std(0))
    expected = LinearRegression().fit(components, TABLE["amount"]).predict(components)

    assert len(ok(server.http.get(f"/v1/models/{model['name']}/network"))["features"]) == 2
    assert scores_of(server, model, "amount") == pytest.approx(expected, abs=0.02)
    assert train("amount", network={"hidden": "eigen"})["settings"]["network"]["hidden"] == [2]


@pytest.mark.parametrize("folds", [None, 3])
def test_a_search_keeps_the_best_candidate_and_reports_them_all(train, folds):
    candidates = [
        {"training": {"optimizer": "backprop", "learning_rate": rate}} for rate in (1e-6, 0.02, 1e5)
    ]
    model = train("amount", search={"candidates": candidates, "folds": folds}, training={"epochs": 20})

    assert [each["status"] for each in model["fit"]["search"]] == ["tried", "chosen", "failed"]
    assert model["settings"]["training"]["learning_rate"] == 0.02


def test_the_default_search_and_a_time_budget(train):
    assert len(train("amount", preset="fast", search={})["fit"]["search"]) == 5
    endless = {"epochs": 10**7, "early_stopping": False, "max_seconds": 0.2}
    assert train("amount", training=endless)["fit"]["stopped_by"] == "time"


def test_bad_settings_are_refused_or_fail_with_their_cause(server):
    request, name = {"dataset": server.upload(TABLE)["id"], "targets": ["amount"]}, new_name()
    clash = request | {"training": {"optimizer": "lbfgs", "batch_size": 32}}
    job = server.submit(f"{name}/train", **request, training={"optimizer": "backprop", "learning_rate": 1e4})

    assert "batch_size" in refused(server.http.post(f"/v1/models/{name}/train", json=clash))
    assert "diverged" in server.wait(job)["error"]
    refused(server.http.get(f"/v1/models/{name}"), 404)


def test_a_column_of_50_000_levels_trains_with_its_rare_ones_pooled(server):
    levels = np.r_[np.arange(50_000), RANDOM.integers(10, size=20_000)]
    table = pl.DataFrame(
        {"shop": [f"s{level}" for level in levels], "y": (levels < 5) + RANDOM.normal(0, 0.1, 70_000)}
    )
    name = new_name()
    server.train(name, server.upload(table), ["y"], preset="fast")
    model, rows = server.model(name), pl.DataFrame({"shop": ["s1", "s7", "s40000"]})

    assert len(model["scaling"]["shop"]["levels"]) == 10
    assert scores_of(server, model, "y", rows) == pytest.approx([1, 0, 0], abs=0.05)
