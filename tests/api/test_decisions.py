import io

import numpy as np
import polars as pl
import pytest

from propense.features.synthetic_store import DEPARTMENT_COLUMNS, synthetic_customers
from tests.server import new_name, ok, refused
from tests.shared_data import data_file

VALUES = dict(zip(DEPARTMENT_COLUMNS, [9.0, 7, 30, 6, 5, 8, 12], strict=True))
TERMS = {"values": VALUES, "cost": 1.1}
TOP_TWO = {"type": "top_k", "k": 2}


def compare(server, ref, **request):
    return server.http.post(f"/v1/models/{ref}/policies/compare", json=request)


def finish(server, path, dataset, **request):
    job = server.wait(server.submit(path, dataset=dataset["id"], **request))
    assert job["status"] == "succeeded", job["error"]
    return job


def download(server, job, **options):
    response = server.http.get(f"/v1/jobs/{job['id']}/output", params=options)
    assert response.status_code == 200, response.text
    return response


def output(server, job, part="main"):
    return pl.read_parquet(io.BytesIO(download(server, job, format="parquet", part=part).content))


def outcomes(server, job, dataset, **request):
    return server.http.post(f"/v1/jobs/{job['id']}/outcomes", json={"dataset": dataset["id"], **request})


def with_cells(table, column, cells):
    return table.with_columns(table[column].cast(pl.String).scatter(list(cells), list(cells.values())))


@pytest.fixture(scope="module")
def customers(server):
    table = synthetic_customers(3000, seed=5)
    return table, server.upload(table)


def test_an_adopted_winner_serves_even_after_the_dataset_is_deleted(server, shop):
    name, dataset = new_name(), server.upload(shop.table)
    server.train(name, dataset, DEPARTMENT_COLUMNS, id_column="customer_id", preset="fast")
    ok(server.http.delete(f"/v1/datasets/{dataset['id']}"), 204)
    report = ok(compare(server, name, objective="profit", **TERMS, policies=[TOP_TWO]))
    kinds = {entry["policy"]["type"] for entry in report["results"]}
    assert kinds == {"max", "top_k", "threshold", "percent_of_max", "expected_value"}
    assert report["results"][0]["test"]["profit"] > max(
        entry["test"]["profit"] for entry in report["baselines"]
    )
    assert server.model(name)["policy"] == {"type": "max"}

    best = ok(compare(server, name, objective="profit", **TERMS, adopt=True))["best"]
    assert server.model(name)["policy"] == best
    assert server.predict(name, shop.rows(20)) == server.predict(name, shop.rows(20), policy=best)


def test_a_contest_on_another_dataset_is_measured_on_its_rows(server, shop, customers):
    table, dataset = customers
    report = ok(compare(server, "shop", dataset=dataset["id"], where={"region": {"eq": "north"}}))
    north = table.filter(region="north")
    assert report["validation_rows"] + report["test_rows"] == len(north)
    everything = report["baselines"][1]
    hits = sum(everything[side]["precision"] * 7 * report[f"{side}_rows"] for side in ("validation", "test"))
    assert hits == pytest.approx(north[DEPARTMENT_COLUMNS].to_numpy().sum())
    assert report["notes"] == []
    assert "flatters" in ok(compare(server, "shop", dataset=shop.dataset["id"]))["notes"][0]


def test_a_contest_names_what_is_wrong(server, shop):
    assert "need `values`" in refused(compare(server, "shop", objective="profit"))
    assert "'buy_toys'" in refused(compare(server, "shop", values={"buy_toy": 1}))


def test_batch_scores_are_the_live_ones_and_rejects_add_up(server, shop, customers):
    table = with_cells(customers[0], "average_balance", {3: "ask Ann", 2999: "1e39"})
    table = with_cells(table, "region", {4: "moon"})
    policy = {"type": "threshold", "value": 0.4}
    job = finish(server, "shop/score", server.upload(table), policy=policy)
    scored, rejects, result = output(server, job), output(server, job, "rejects"), job["result"]
    assert scored.columns == ["row", "customer_id", *(f"score:{name}" for name in VALUES), "selected"]
    assert scored["row"].to_list() == [row for row in range(3000) if row not in (3, 2999)]
    assert rejects.select("row", "column").rows() == [(3, "average_balance"), (2999, "average_balance")]
    assert "ask Ann" in rejects["reason"][0]
    assert (result["rows"], result["scored"], result["rejected"]) == (3000, 2998, 2)
    assert "moon" in result["warnings"][0]
    assert not result["drift"]["drifted"]

    live = server.predict("shop", table[scored["row"]].to_dicts(), policy=policy)["predictions"]
    assert scored["customer_id"].to_list() == [row["id"] for row in live]
    assert scored["selected"].to_list() == [row["selected"] for row in live]
    assert np.allclose(scored[:, 2:-1], [list(row["scores"].values()) for row in live], atol=1e-5)
    assert sum(result["selected"].values()) == scored["selected"].list.len().sum()


def test_csv_keeps_formulas_as_text_and_rows_keep_their_numbers(server, shop, customers):
    table = with_cells(customers[0].head(100), "customer_id", {row: f"=c{row}" for row in range(100)})
    job = finish(server, "shop/score", server.upload(table), policy=TOP_TWO, where={"children": {"gt": 0}})
    lines, exact = pl.read_csv(download(server, job).content), output(server, job)
    assert lines["row"].to_list() == (table["children"] > 0).arg_true().to_list()
    assert lines["customer_id"].to_list() == [f"'=c{row}" for row in lines["row"]]
    assert exact["customer_id"].to_list() == [f"=c{row}" for row in lines["row"]]
    assert lines["selected"].to_list() == exact["selected"].list.join("|").to_list()


def test_jobs_whose_rows_are_all_rejected_give_empty_tables(server, shop, customers):
    dataset = server.upload(customers[0].head(5).with_columns(age=pl.lit("old")))
    for job in (
        finish(server, "shop/score", dataset),
        finish(server, "shop/campaigns", dataset, **TERMS, holdout=0.5),
    ):
        assert (len(output(server, job)), len(output(server, job, "rejects"))) == (0, 5)
        assert download(server, job).text.startswith("row,customer_id,")


def test_a_single_number_is_scored_without_a_selection_and_can_be_planned_for(server, shop):
    name = new_name()
    server.train(name, shop.dataset, ["average_balance"], preset="fast")
    scored = output(server, finish(server, f"{name}/score", shop.dataset))
    assert scored.columns == ["row", "score:average_balance"]
    terms = {"values": {"average_balance": 0.1}, "capacity": {"average_balance": 10}}
    plan = output(server, finish(server, f"{name}/campaigns", shop.dataset, **terms))
    assert set(plan["row"]) == set(scored.top_k(10, by="score:average_balance")["row"])
    assert "single number" in refused(compare(server, name))
    request = {"dataset": shop.dataset["id"], **terms, "holdout": 0.1}
    assert "id_column" in refused(server.http.post(f"/v1/models/{name}/campaigns", json=request))


@pytest.mark.parametrize(
    ("route", "request_", "cause"),
    [
        ("score", {"policy": {"type": "max", "exclude": ["toys"]}}, "'toys'"),
        ("score", {"where": {"age": {"gt": 500}}}, "No row"),
        ("score", {"id_column": "customer"}, "customer_id"),
        ("campaigns", {"values": {"buy_toys": 1}}, "no entry for 'buy_womens_apparel'"),
        ("campaigns", {**TERMS, "capacity": {"buy_toys": -1}}, "capacity"),
        ("campaigns", {**TERMS, "opted_out": "region"}, "yes/no"),
        ("campaigns", {**TERMS, "already_owns": {"buy_toys": "has_toys"}}, "has_toys"),
    ],
)
def test_bad_requests_are_refused_at_submission(server, shop, route, request_, cause):
    response = server.http.post(f"/v1/models/shop/{route}", json={"dataset": shop.dataset["id"], **request_})
    assert cause in refused(response)


def test_an_absent_input_is_refused_at_submission(server, shop):
    dataset = server.upload(shop.table.head(50).drop("age", "region"))
    detail = refused(server.http.post("/v1/models/shop/score", json={"dataset": dataset["id"]}))
    assert "'age'" in detail and "'region'" in detail


def test_a_campaign_keeps_every_limit_whatever_the_row_order(server, shop, customers):
    table = customers[0].with_columns(
        stop=pl.when(pl.col("region") == "east").then(pl.lit("yes")).otherwise(pl.lit("no"))
    )
    table = with_cells(with_cells(table, "stop", {0: "maybe", 1: None}), "customer_id", {2: None})
    request = TERMS | {
        "offers_per_customer": 2,
        "capacity": dict.fromkeys(VALUES, 250),
        "budget": 1500,
        "opted_out": "stop",
        "already_owns": {"buy_toys": "children"},
        "holdout": 0.1,
        "seed": 7,
    }
    job, shuffled = (
        finish(server, "shop/campaigns", server.upload(rows), **request)
        for rows in (table, table.sample(fraction=1, shuffle=True, seed=1))
    )
    plan, withheld, result = output(server, job), output(server, job, "holdout"), job["result"]
    assert plan.columns == ["row", "customer_id", "output", "score", "expected_profit"]
    assert plan.drop("row").equals(output(server, shuffled).drop("row"))
    assert plan["output"].value_counts()["count"].max() == 250
    assert plan["customer_id"].value_counts()["count"].max() == 2
    assert len(plan) == 1500 // 1.1
    assert table[plan["row"]]["customer_id"].cast(pl.Int64).equals(plan["customer_id"])
    for offers in (plan, withheld):
        assert "yes" not in table[offers["row"]]["stop"]
        assert table[offers.filter(output="buy_toys")["row"]]["children"].sum() == 0
    assert len(withheld) and not set(withheld["customer_id"]) & set(plan["customer_id"])
    assert output(server, job, "rejects").select("row", "column").rows() == [(0, "stop"), (2, "customer_id")]
    assert result["expected_profit"] == pytest.approx(plan["expected_profit"].sum())
    assert result["greedy_profit"] < result["expected_profit"] <= result["upper_bound"]
    assert result["expected_profit"] > 0.999 * result["upper_bound"]


def test_a_customer_who_appears_twice_is_refused_by_name(server, shop, customers):
    table = customers[0]
    dataset = server.upload(pl.concat([table.head(60), table[41]]))
    job = server.wait(server.submit("shop/campaigns", dataset=dataset["id"], **TERMS))
    assert job["status"] == "failed"
    assert (
        f"Customer {table['customer_id'][41]} of 'customer_id' appears twice, in rows 41 and 60"
        in job["error"]
    )


def test_outcomes_find_a_planted_uplift_among_buyers_only(server, shop):
    table = synthetic_customers(20_000, seed=6)
    job = finish(server, "shop/campaigns", server.upload(table), **TERMS, holdout=0.3, seed=1)
    plan = output(server, job)
    bought = table[DEPARTMENT_COLUMNS].to_numpy().copy()
    offered = plan["row"].to_numpy(), np.array([DEPARTMENT_COLUMNS.index(name) for name in plan["output"]])
    # A share of the non-buyers is won over, and what that adds is the true effect.
    won = (bought[offered] == 0) & (np.random.default_rng(0).random(len(plan)) < 0.2)
    bought[offered] |= won
    later = pl.DataFrame(bought, schema=DEPARTMENT_COLUMNS).with_columns(table["customer_id"])
    buyers = later.filter(bought.any(axis=1))

    measured = ok(outcomes(server, job, server.upload(buyers.reverse())))
    assert 0 < measured["interval"]["low"] < won.sum() / plan["score"].sum() < measured["interval"]["high"]
    assert measured["mailed"]["purchases"] == bought[offered].sum()
    assert measured["mailed"]["absent"] == len(set(plan["customer_id"]) - set(buyers["customer_id"])) > 0
    assert "bought nothing" in measured["notes"][0]
    assert "None of the campaign's customers" in refused(outcomes(server, job, shop.dataset))
    assert "buy_" in refused(outcomes(server, job, server.upload(table.head(50).drop(DEPARTMENT_COLUMNS))))


def test_outcomes_need_a_campaign_with_a_holdout(server, shop):
    job = finish(server, "shop/campaigns", shop.dataset, **TERMS)
    assert job["result"]["holdout"] is None
    assert "held nobody out" in refused(outcomes(server, job, shop.dataset), 409)
    assert "score job" in refused(
        outcomes(server, finish(server, "shop/score", shop.dataset), shop.dataset), 409
    )


def test_a_churn_campaign_outlives_its_model_and_finds_no_effect_where_nobody_was_mailed(server):
    name, dataset = new_name(), server.upload(data_file("Telco-Customer-Churn.csv"))
    server.train(name, dataset, ["Churn"], id_column="customerID", preset="fast")
    terms = {"values": {"Yes": 100}, "cost": 20}
    assert ok(compare(server, name, objective="profit", **terms))["results"][0]["test"]["profit"] > 0
    job = finish(server, f"{name}/campaigns", dataset, **terms, holdout=0.2, seed=1)
    assert output(server, job)["output"].unique().to_list() == ["Yes"]
    ok(server.http.delete(f"/v1/models/{name}"), 204)
    interval = ok(outcomes(server, job, dataset))["interval"]
    assert interval["low"] < 0 < interval["high"]
