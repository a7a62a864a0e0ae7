"""Writes a small synthetic store, and its answers, for later releases to open. Never remake an old one.

python -m tests.stored.make format-1
"""

import json
import sys
import tarfile
import tempfile
from pathlib import Path

import polars as pl

from propense.features.synthetic_store import MARGINS, synthetic_history
from tests.server import Server, ok

KEY = "the-stored-stores-admin-key"
SMALL = {"network": {"hidden": [4], "members": 2}, "inputs": {"bins": 3}, "id_column": "customer_id"}
FLAGS = ["buy_toys", "buy_garden"]


def fill(server):
    """Returns the requests whose answers must never change."""
    table = synthetic_history(100, 4).with_columns(pl.col("homeowner").cast(pl.String))
    first = server.upload(table.head(300))
    dataset = server.upload(table.tail(100), onto=first["id"])
    inputs = {"features": ["cutoff", "age", "gender", "homeowner", "visits_last_year"]}
    server.train("flags", first, FLAGS, **SMALL, **inputs)
    money = {"values": {name: MARGINS[name] for name in FLAGS}, "cost": 1}
    ok(
        server.http.post(
            "/v1/models/flags/policies/compare", json={"objective": "profit", "adopt": True, **money}
        )
    )
    server.run("flags/retrain", promote="always")
    server.train("number", dataset, ["average_balance"], **SMALL, **inputs)
    server.train(
        "classes", dataset, ["region"], preset="classic", network={"hidden": [3]}, inputs={"pca": 3}, **inputs
    )
    server.train("binary", dataset, ["buy_beauty"], split={"time": "cutoff"}, **SMALL, **inputs)
    ok(server.http.put("/v1/models/flags/schedule", json={"cron": "0 3 1 1 *"}))
    last = {"dataset": dataset["id"], "where": {"cutoff": {"eq": str(table["cutoff"].max())}}}
    campaign = server.wait(server.submit("flags/campaigns", holdout=0.3, **last, **money))
    rows = json.loads(table.tail(3).write_json())
    rows += [rows[0] | {"age": None, "gender": "unheard of", "visits_last_year": 10_000}]
    models = ("flags", "flags@1", "number", "classes", "binary")
    return [
        *(("POST", f"/v1/models/{ref}/predict", {"rows": rows}) for ref in models),
        ("POST", f"/v1/jobs/{campaign['id']}/outcomes", last),
        ("GET", f"/v1/jobs/{campaign['id']}", None),
        ("GET", f"/v1/datasets/{dataset['id']}/rows?offset=397", None),
        ("GET", "/v1/models", None),
        ("GET", "/v1/models/flags/history", None),
        ("GET", "/v1/models/flags/schedule", None),
    ]


def main(name):
    folder = Path(__file__).parent
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch) / "store", api_key=KEY) as server:
        answers = [
            {
                "method": method,
                "path": path,
                "body": body,
                "reply": ok(server.http.request(method, path, json=body)),
            }
            for method, path, body in fill(server)
        ]
        key = ok(server.http.post("/v1/keys", json={"scope": "write"}), 201)["key"]
        server.stop()
        with tarfile.open(folder / f"{name}.tar.xz", "x:xz") as archive:
            for part in ("propense.db", "datasets", "outputs"):
                archive.add(server.store / part, part)
    (folder / f"{name}.json").write_text(json.dumps({"key": key, "answers": answers}) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
