"""Drift, evaluation and importance."""

import polars as pl
import pytest
from sklearn.metrics import log_loss

from propense.features.synthetic_store import DEPARTMENT_COLUMNS, synthetic_customers
from tests.server import Server, new_name, ok, refused, wait_for

FRESH = synthetic_customers(1500, seed=5)
RICHER = FRESH.with_columns(pl.col("average_balance") * 4, region=pl.lit("abroad"), age=None)


def copy_of(shop, source, destination):
    name, file = new_name(), source.http.get(f"/v1/models/{shop.name}/export").content
    ok(destination.http.post(f"/v1/models/{name}/import", content=file), 201)
    return name


def drift(server, name, **query):
    return ok(server.http.get(f"/v1/models/{name}/drift", params=query))


def drifted(report):
    return {column["name"] for column in report["columns"] if column["drifted"]}


def test_usual_traffic_raises_no_alarm(server, shop):
    name = copy_of(shop, server, server)
    server.predict(name, FRESH.head(10).to_dicts())
    assert not drift(server, name)["enough_rows"]

    server.predict(name, FRESH.to_dicts())
    report = drift(server, name)
    assert (report["rows"], report["enough_rows"], report["drifted"]) == (1510, True, False)
    assert drift(server, name, since="2020-01-01T00:00:00Z", until="2020-02-01T00:00:00Z")["rows"] == 0


def test_changed_traffic_and_a_changed_dataset_name_their_columns(server, shop):
    name = copy_of(shop, server, server)
    server.predict(name, RICHER.to_dicts())
    dataset = server.upload(RICHER)
    scored = server.run(f"{name}/score", dataset=dataset["id"])

    for report in (drift(server, name), drift(server, name, dataset=dataset["id"]), scored["drift"]):
        columns = {column["name"]: column for column in report["columns"]}
        assert drifted(report) == {"average_balance", "region", "age"}
        assert (columns["region"]["unknown_rate"], columns["age"]["missing_rate"]) == (1, 1)
        assert next(each for each in report["scores"] if each["name"] == "buy_furniture")["shift"] > 0.05


def test_traffic_is_summed_over_processes_and_restarts_without_keeping_rows(server, shop, tmp_path):
    rows = FRESH.with_columns(region=pl.lit("a-private-address")).head(3).to_dicts()
    with Server(tmp_path / "store", workers=0) as first, Server(tmp_path / "store", workers=0) as second:
        name = copy_of(shop, server, first)
        first.predict(name, rows)
        first.stop()
        second.predict(name, rows)
        first.start()
        wait_for(lambda: drift(first, name)["rows"] == 6, "both processes' counts")

    assert not any(
        b"a-private-address" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()
    )


def test_evaluation_agrees_with_live_scores(server, shop):
    result = server.run(f"{shop.name}/evaluate", dataset=server.upload(FRESH)["id"])
    scores = pl.DataFrame(
        [each["scores"] for each in server.predict(shop.name, FRESH.to_dicts())["predictions"]]
    )
    losses = [log_loss(FRESH[flag], scores[flag]) for flag in DEPARTMENT_COLUMNS]

    assert result["metrics"]["log_loss"] == pytest.approx(sum(losses) / len(losses), abs=1e-5)
    assert (result["metrics"]["rows"], result["fitted_rows"]) == (1500, 0)


def test_evaluation_needs_the_labels(server, shop):
    dataset = server.upload(FRESH.drop("buy_toys"))
    reply = server.http.post(f"/v1/models/{shop.name}/evaluate", json={"dataset": dataset["id"]})
    assert "buy_toys" in refused(reply)


def test_importance_ranks_the_source_columns(server, shop):
    model = server.model(shop.name)
    share = {each["column"]: each["share"] for each in model["importance"]}

    assert set(share) == set(model["inputs"])
    assert share["gender"] > 5 * share["region"]
