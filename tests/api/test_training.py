"""Training requests and their jobs."""

import json

import numpy as np
import polars as pl
import pytest

from tests.server import new_name, ok, refused, wait_for

ENDLESS = {"training": {"epochs": 1_000_000, "early_stopping": False}, "preset": "classic"}


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    size, colour = random.normal(size=600), random.choice(["red", "green", "blue"], 600)
    days = random.integers(0, 12, 600)
    return pl.DataFrame(
        {
            "customer": [f"C{number:04}" for number in range(600)],
            "household": random.integers(0, 150, 600),
            "size": np.where(random.random(600) < 0.05, np.nan, size),
            "colour": colour,
            "member": random.random(600) < 0.5,
            "seen": np.datetime64("2024-01-01") + days.astype("timedelta64[D]"),
            "comment": [f"a longer remark that is written only once, number {n} of them" for n in range(600)],
            "country": "NL",
            "price": 1000 + 200 * size + 300 * (colour == "red") + random.normal(0, 20, 600),
            "weight": 5 - size + random.normal(0, 0.2, 600),
            "large": np.where(size + random.normal(0, 0.3, 600) > 0.5, "Yes", "No"),
            "reddish": ((colour == "red") ^ (random.random(600) < 0.1)).astype(int),
            "grade": np.array(["low", "middle", "high"])[
                np.digitize(size + random.normal(0, 0.3, 600), [-1, 1])
            ],
        }
    ).fill_nan(None)


@pytest.fixture(scope="module")
def dataset(server, table):
    return server.upload(table)


INPUTS = ["size", "colour", "member", "seen"]
TARGETS = ["price", "weight", "large", "reddish", "grade"]


@pytest.mark.parametrize(
    ("targets", "task", "outputs"),
    [
        (["price"], "regression", {"price"}),
        (["price", "weight"], "regression", {"price", "weight"}),
        (["large"], "binary", {"Yes", "No"}),
        (["reddish"], "binary", {"0", "1"}),
        (["grade"], "multiclass", {"low", "middle", "high"}),
        (["large", "reddish"], "multilabel", {"large", "reddish"}),
    ],
)
def test_each_task_is_inferred_and_learned(server, table, dataset, targets, task, outputs):
    name = new_name()
    ignore = ["household", *(each for each in TARGETS if each not in targets)]
    result = server.train(name, dataset, targets, ignore=ignore)
    model = server.model(name)
    loss = "rmse" if task == "regression" else "log_loss"

    assert (result["version"], result["promoted"], model["task"]) == (1, True, task)
    assert model["inputs"] == INPUTS == list(model["scaling"])
    assert {each["column"] for each in result["left_out"]} == {"customer", "comment", "country"}
    assert all(
        model["metrics"][side][loss] < 0.8 * model["metrics"][side]["baseline"][loss]
        for side in model["metrics"]
    )
    assert model["curve"]
    assert (
        set(server.predict(name, json.loads(table.head(1).write_json()))["predictions"][0]["scores"])
        == outputs
    )


def test_scaling_is_fitted_on_the_training_rows_alone(server):
    name, days = new_name(), np.arange(100)
    dataset = server.upload(pl.DataFrame({"day": days, "level": days * 1.5, "sales": days % 7 + days}))
    result = server.train(
        name, dataset, ["sales"], features=["level"], split={"time": "day"}, preset="classic"
    )

    assert (result["split"]["train"], result["split"]["validation"], result["split"]["test"]) == (75, 10, 15)
    assert 74 * 1.5 in server.model(name)["scaling"]["level"].values()


def test_groups_and_conditions_choose_the_rows(server, table, dataset):
    where = {"seen": {"lt": "2024-01-07"}, "colour": {"in": ["red", "blue"]}}
    chosen = table.filter(pl.col("seen").dt.day() < 7, pl.col("colour") != "green")
    result = server.train(
        new_name(),
        dataset,
        ["price"],
        features=INPUTS,
        where=where,
        split={"group_by": "household"},
        preset="fast",
    )

    assert result["rows"]["used"] == len(chosen)
    assert result["split"]["groups"] == chosen["household"].n_unique()


def test_a_first_version_can_be_kept_from_going_live(server, dataset):
    name = new_name()
    result = server.train(name, dataset, ["price"], features=INPUTS, promote="never", preset="fast")

    assert not result["promoted"]
    assert "no live version" in refused(server.http.get(f"/v1/models/{name}"), 404)
    assert server.model(f"{name}@1")["aliases"] == []


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"targets": ["prize"]}, "prize"),
        ({"targets": []}, "targets"),
        ({"features": ["sise"]}, "sise"),
        ({"ignore": ["sise"]}, "sise"),
        ({"features": ["price"]}, "is a target"),
        ({"features": []}, "No column is left"),
        ({"id_column": "nobody"}, "nobody"),
        ({"epochs": 5}, "epochs: no such field"),
        ({"training": {"learning_rate": -1}}, "learning_rate"),
        ({"split": {"test": 0.5, "validation": 0.5}}, "too few rows"),
        ({"split": {"time": "colour"}}, "date or number"),
        ({"where": {"size": {"gt": 1000}}}, "No row"),
        ({"where": {"size": {"gt": "many"}}}, "many"),
        ({"network": {"hidden": [4000, 4000]}}, "limit"),
    ],
)
def test_a_request_that_cannot_work_is_refused_at_once(server, dataset, request_, cause):
    body = {"dataset": dataset["id"], "targets": ["price"]} | request_
    assert cause in refused(server.http.post(f"/v1/models/{new_name()}/train", json=body))


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"targets": ["country"]}, "country"),
        ({"targets": ["large"], "where": {"large": {"eq": "Yes"}}}, "large"),
        ({"targets": ["grade"], "task": "regression"}, "grade"),
        ({"targets": ["grade"], "task": "binary"}, "grade"),
        ({"targets": ["grade", "price"]}, "grade"),
        ({"targets": ["large"], "positive": "Maybe"}, "Maybe"),
    ],
)
def test_targets_that_cannot_be_learned_leave_no_model(server, dataset, request_, cause):
    name = new_name()
    reply = server.http.post(f"/v1/models/{name}/train", json={"dataset": dataset["id"], **request_})
    message = server.wait(reply.json())["error"] if reply.status_code == 202 else refused(reply)

    assert cause in message
    refused(server.http.get(f"/v1/models/{name}/versions"), 404)


def test_a_running_job_shows_its_curve_holds_its_dataset_and_can_be_cancelled(server, table):
    name, dataset = new_name(), server.upload(table)
    job = server.submit(f"{name}/train", dataset=dataset["id"], targets=["price"], **ENDLESS)
    try:
        wait_for(lambda: len(server.job(job)["curve"]) > 1, "a learning curve")
        assert 0 < server.job(job)["progress"] < 1
        assert job["id"] in refused(server.http.delete(f"/v1/datasets/{dataset['id']}"), 409)
    finally:
        cancelled = ok(server.http.post(f"/v1/jobs/{job['id']}/cancel"))

    assert cancelled["status"] == "cancelled"
    assert server.train(name, dataset, ["price"], preset="fast")["version"] == 1
    assert server.job(job)["status"] == "cancelled"


def test_events_follow_a_job_to_its_end(server, dataset):
    reply = server.http.post(
        f"/v1/models/{new_name()}/train", json={"dataset": dataset["id"], "targets": ["large"]}
    )
    with server.http.stream("GET", f"{reply.headers['location']}/events") as stream:
        events = [json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:")]

    assert [event["progress"] for event in events] == sorted(event["progress"] for event in events)
    assert (events[-1]["status"], events[-1]["progress"]) == ("succeeded", 1)
