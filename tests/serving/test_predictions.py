"""Live predictions in every format, alone and in company."""

import contextlib
import io
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import jsonschema_rs
import numpy as np
import polars as pl
import pytest
from prometheus_client.parser import text_string_to_metric_families

from propense.api.formats import MEDIA_TYPES
from propense.features.synthetic_store import DEPARTMENT_COLUMNS, synthetic_customers
from tests.server import Server, ok, refused, wait_for

PREDICT = "/v1/models/shop/predict"
TOP_TWO = {"type": "top_k", "k": 2}
CUSTOMERS = synthetic_customers(30_000, seed=3).drop(DEPARTMENT_COLUMNS)
RECORDS = json.loads(CUSTOMERS.head(300).write_json())
CODECS = {
    "csv": (
        pl.DataFrame.write_csv,
        lambda data: pl.read_csv(data).with_columns(pl.col("selected").str.split("|")),
    ),
    "parquet": (pl.DataFrame.write_parquet, pl.read_parquet),
    "arrow": (pl.DataFrame.write_ipc_stream, pl.read_ipc_stream),
    "jsonl": (pl.DataFrame.write_ndjson, pl.read_ndjson),
}


def scores_in(reply):
    return np.array([list(each["scores"].values()) for each in reply["predictions"]])


@pytest.mark.parametrize("rows", [1, 300, 30_000])
@pytest.mark.parametrize("form", CODECS)
def test_every_format_and_size_gives_the_answers_of_json(server, shop, form, rows):
    write, read = CODECS[form]
    write(CUSTOMERS.head(rows), body := io.BytesIO())
    headers = dict.fromkeys(("Content-Type", "Accept"), MEDIA_TYPES[form])
    reply = server.http.post(
        PREDICT, content=body.getvalue(), headers=headers, params={"policy": json.dumps(TOP_TWO)}
    )
    table, expected = read(io.BytesIO(reply.content)), server.predict("shop", RECORDS[:rows], policy=TOP_TWO)

    assert table["customer_id"].equals(CUSTOMERS["customer_id"].head(rows))
    np.testing.assert_allclose(table.select("^score:.*$").head(300), scores_in(expected), atol=1e-5)
    assert table["selected"].head(300).to_list() == [each["selected"] for each in expected["predictions"]]


def test_requests_that_are_scored_together_keep_their_own_answers_and_errors(server, shop):
    expected = scores_in(server.predict("shop", RECORDS))

    def ask(row):
        record = RECORDS[row] | ({"age": "old"} if row % 5 == 0 else {})
        return server.http.post(
            PREDICT, json={"rows": [record], "policy": {"type": "top_k", "k": 1 + row % 2}}
        )

    with ThreadPoolExecutor(16) as pool:
        for row, reply in enumerate(pool.map(ask, range(300))):
            if row % 5 == 0:
                assert "'age'" in refused(reply)
                continue
            np.testing.assert_allclose(scores_in(ok(reply))[0], expected[row], atol=1e-5)
            assert len(reply.json()["predictions"][0]["selected"]) == 1 + row % 2


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('{"rows": []}', "no rows"),
        ('{"rows": [{"age": NaN}]}', "null"),
        (json.dumps({"rows": RECORDS[:1], "polcy": {}}), "polcy"),
        (json.dumps({"rows": RECORDS[:1], "policy": {"type": "best"}}), "top_k"),
        (json.dumps({"rows": RECORDS[:1], "exclude": [["buy_boats"]]}), "buy_boats"),
        (json.dumps({"rows": RECORDS[:1]}).replace('"gender"', '"gendr"'), "'gendr' a misspelling"),
        ("", "empty"),
    ],
    ids=range(7),
)
def test_a_bad_request_names_its_cause(server, shop, body, cause):
    assert cause in refused(server.http.post(PREDICT, content=body))


def test_large_bodies_leave_no_file_open_whether_they_are_scored_or_refused(server, shop):
    table = CUSTOMERS.write_csv()
    for body, status in ((table, 200), (table.replace("gender", "sex", 1), 422)):
        assert server.http.post(PREDICT, content=body, headers={"Accept": "text/csv"}).status_code == status

    def are_closed():
        with contextlib.suppress(FileNotFoundError):
            files = Path(f"/proc/{server.process.pid}/fd").iterdir()
            return not any("memfd:propense" in str(file.readlink()) for file in files)

    wait_for(are_closed, "the files to be closed", seconds=5)


def test_explanations_add_up_to_the_score(server, shop):
    for each in server.predict("shop", RECORDS[:20], policy=TOP_TWO, explain=True)["predictions"]:
        assert list(each["explanations"]) == each["selected"]
        for name, why in each["explanations"].items():
            total = why["baseline"] + sum(why["contributions"].values())
            assert total == pytest.approx(each["scores"][name], abs=1e-5)


def test_a_models_schema_accepts_its_example_which_can_be_scored(server, shop):
    schema = ok(server.http.get("/v1/models/shop/schema"))

    assert jsonschema_rs.is_valid(schema, schema["examples"][0])
    assert not jsonschema_rs.is_valid(schema, {"rows": [{"age": 3}]})
    assert not ok(server.http.post(PREDICT, json=schema["examples"][0]))["warnings"]


@pytest.fixture(scope="module")
def doubled(server, shop, tmp_path_factory):
    settings = {"workers": 0, "http_workers": 2, "max_predict_rows": 100, "max_predict_bytes": 100_000}
    with Server(tmp_path_factory.mktemp("doubled") / "store", **settings) as doubled:
        for _ in range(2):
            ok(
                doubled.http.post(
                    "/v1/models/shop/import", content=server.http.get("/v1/models/shop/export").content
                ),
                201,
            )
        yield doubled


def on_new_connections(server, count):
    """The kernel deals new connections out among the processes."""
    with httpx.Client(base_url=server.url, headers={"Connection": "close"}, trust_env=False) as http:
        return [ok(http.post(PREDICT, json={"rows": RECORDS[:1]})) for _ in range(count)]


def test_every_process_answers_with_an_acknowledged_change(doubled):
    for turn in range(4):
        version, k = 2 - turn % 2, 1 + turn
        ok(doubled.http.put(f"/v1/models/shop@{version}/policy", json={"type": "top_k", "k": k}))
        ok(doubled.http.put("/v1/models/shop/aliases/production", json={"version": version}))
        replies = on_new_connections(doubled, 12)

        assert {(each["version"], len(each["predictions"][0]["selected"])) for each in replies} == {
            (version, k)
        }


def test_predictions_do_not_wait_for_the_write_lock(doubled):
    with contextlib.closing(sqlite3.connect(doubled.store / "propense.db", timeout=30)) as writer:
        writer.execute("BEGIN IMMEDIATE")

        assert len(on_new_connections(doubled, 100)) == 100


def test_a_request_past_a_limit_is_pointed_to_batch_scoring(doubled):
    bodies = [json.dumps({"rows": RECORDS[:101]}), CUSTOMERS.head(101).write_csv(), CUSTOMERS.write_csv()]

    for body in bodies:
        assert "batch scoring" in refused(doubled.http.post(PREDICT, content=body), 413)


def test_metrics_count_requests_rows_and_selections_under_few_labels(server, shop):
    def samples():
        families = text_string_to_metric_families(server.http.get("/metrics").text)
        return [sample for family in families for sample in family.samples]

    def total(name, **labels):
        return sum(
            each.value for each in samples() if each.name == name and labels.items() <= each.labels.items()
        )

    def totals():
        return np.array(
            [
                total("propense_requests_total", route="/v1/models/{ref}/predict", status="200"),
                total("propense_request_seconds_count", route="/v1/models/{ref}/predict"),
                total("propense_predicted_rows_total", model="shop"),
                total("propense_selections_total", model="shop"),
            ]
        )

    before = totals()
    server.predict("shop", RECORDS[:5], policy=TOP_TWO)
    server.http.get("/v1/never-seen")
    server.http.request("PURGE", "/v1/models")

    assert (totals() - before).tolist() == [1, 1, 5, 10]
    assert "never-seen" not in str(samples()) and total("propense_jobs", status="succeeded") >= 1
