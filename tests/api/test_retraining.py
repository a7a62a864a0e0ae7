"""Retraining and its gate."""

from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from propense.features.synthetic_store import DEPARTMENT_COLUMNS, synthetic_customers
from tests.server import new_name, ok, refused

MARGINS = {"values": dict.fromkeys(DEPARTMENT_COLUMNS, 4.0), "cost": 1.0}


def start(server, table, **request):
    name, dataset = new_name(), server.upload(table)
    server.train(name, dataset, DEPARTMENT_COLUMNS, id_column="customer_id", preset="fast", **request)
    return name, dataset


def with_other_tastes(table):
    return table.with_columns(
        buy_furniture="buy_toys", buy_toys="buy_furniture", buy_beauty=1 - pl.col("buy_beauty")
    )


def weeks(*numbers):
    return pl.concat(
        synthetic_customers(600, seed=week).with_columns(customer_id=pl.int_range(600), week=week)
        for week in numbers
    )


def test_retraining_takes_the_newest_descendant_and_retunes_the_policy(server):
    name, first = start(server, synthetic_customers(400))
    contest = {"objective": "profit", "adopt": True, **MARGINS}
    ok(server.http.post(f"/v1/models/{name}/policies/compare", json=contest))
    second = server.upload(synthetic_customers(2000, seed=1), onto=first["id"])
    third = server.upload(synthetic_customers(2000, seed=2), onto=second["id"])
    result = server.run(f"{name}/retrain")
    gate, old, new = result["gate"], server.model(f"{name}@1"), server.model(name)

    assert (result["promoted"], result["rows"]["dataset"], result["rows"]["used"]) == (
        True,
        third["id"],
        4400,
    )
    assert gate["loss"]["difference"]["low"] < gate["loss"]["difference"]["high"] < 0
    assert gate["offers"]["profit"]
    assert 0 < gate["offers"]["changed_share"] < 1
    assert (new["version"], new["objective"], new["inputs"]) == (2, old["objective"], old["inputs"])
    assert any("tuned again" in note for note in result["notes"])


def test_a_model_that_is_better_on_changed_data_is_promoted_with_the_policy(server):
    name, _ = start(server, synthetic_customers(2000))
    policy = ok(server.http.put(f"/v1/models/{name}/policy", json={"type": "top_k", "k": 2}))["policy"]
    changed = server.upload(with_other_tastes(synthetic_customers(2000)))

    assert server.run(f"{name}/retrain", dataset=changed["id"])["promoted"]
    assert server.model(name)["policy"] == policy


def test_shuffled_labels_are_never_promoted_although_they_beat_the_live_version(server):
    table = synthetic_customers(3000)
    name, _ = start(server, table)
    shuffled = server.upload(table.with_columns(pl.col(DEPARTMENT_COLUMNS).shuffle(seed=0)))
    result = server.run(f"{name}/retrain", dataset=shuffled["id"])

    assert result["gate"]["loss"]["candidate_loss"] < result["gate"]["loss"]["live_loss"]
    assert (result["promoted"], server.model(name)["version"]) == (False, 1)
    assert "learned nothing" in result["reason"]
    assert f"PUT /v1/models/{name}/aliases/production" in result["reason"]


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"targets": DEPARTMENT_COLUMNS}, "do not send: 'age'"),
        ({"targets": DEPARTMENT_COLUMNS[1:], "ignore": ["age", DEPARTMENT_COLUMNS[0]]}, "no longer scores"),
    ],
)
def test_a_version_that_would_break_clients_is_not_promoted(server, request_, cause):
    name, dataset = start(server, synthetic_customers(1000), ignore=["age"])
    result = server.train(name, dataset, id_column="customer_id", preset="fast", **request_)

    assert not result["promoted"]
    assert cause in result["reason"]


def test_the_gate_leaves_out_rows_that_the_live_version_was_fitted_on(server):
    name, dataset = start(server, synthetic_customers(1000), split={"test": 0, "validation": 0.1})
    result = server.train(name, dataset, DEPARTMENT_COLUMNS, id_column="customer_id")

    assert (result["promoted"], result["gate"]["loss"]["rows"]) == (False, 0)
    assert "Too few rows" in result["reason"]


def test_after_a_time_split_the_newest_rows_are_learned_too(server):
    name, first = start(server, weeks(1, 2, 3), split={"time": "week"}, ignore=["week"])
    second = server.upload(weeks(4, 5, 6), onto=first["id"])
    result = server.run(f"{name}/retrain")

    assert (result["promoted"], result["refitted"], result["gate"]["loss"]["rows"]) == (True, True, 600)
    for version, fitted_rows in ((1, 0), (2, 600)):
        evaluation = server.run(f"{name}@{version}/evaluate", dataset=second["id"], where={"week": {"eq": 6}})
        assert evaluation["fitted_rows"] == fitted_rows


def test_the_condition_holds_until_another_is_given(server):
    name, _ = start(server, weeks(1, 2), where={"week": {"lt": 2}}, ignore=["week"])
    same = server.run(f"{name}/retrain")

    assert (same["rows"]["used"], same["promoted"]) == (600, False)
    assert server.run(f"{name}/retrain", where={})["rows"]["used"] == 1200


def test_one_idempotency_key_makes_one_job(server):
    name, _ = start(server, synthetic_customers(300))

    def click(body):
        return server.http.post(f"/v1/models/{name}/retrain", json=body, headers={"Idempotency-Key": name})

    with ThreadPoolExecutor(6) as pool:
        jobs = [ok(reply, 202) for reply in pool.map(click, [{}] * 6)]
    server.wait(jobs[0])

    assert {job["id"] for job in jobs} == {ok(click({}), 202)["id"]}
    assert server.model(f"{name}@2")["job"] == jobs[0]["id"]
    assert "Idempotency-Key" in refused(click({"promote": "always"}))


def test_a_model_outlives_its_dataset(server):
    table = synthetic_customers(600)
    name, first = start(server, table)
    second = server.upload(synthetic_customers(600, seed=1), onto=first["id"])
    before = server.predict(name, table.head(3).to_dicts())
    ok(server.http.delete(f"/v1/datasets/{first['id']}"), 204)

    assert server.predict(name, table.head(3).to_dicts()) == before
    assert server.run(f"{name}/retrain")["rows"]["used"] == 1200
    ok(server.http.delete(f"/v1/datasets/{second['id']}"), 204)
    assert "Name one" in refused(server.http.post(f"/v1/models/{name}/retrain"), 409)
