"""Every release opens the stores that earlier ones wrote."""

import json
import tarfile
from pathlib import Path

import pytest

from tests.server import Server, ok


def assert_holds(reply, expected):
    """A later release may add fields, and reword its sentences."""
    if isinstance(expected, dict):
        for name in expected.keys() - {"warnings", "notes", "verdict"}:
            assert_holds(reply[name], expected[name])
    elif isinstance(expected, list):
        for pair in zip(reply, expected, strict=True):
            assert_holds(*pair)
    elif isinstance(expected, float):
        assert reply == pytest.approx(expected, rel=1e-5, abs=1e-5)
    else:
        assert reply == expected


@pytest.mark.parametrize("record", sorted(Path(__file__).parent.glob("*.json")), ids=lambda path: path.stem)
def test_it_gives_the_same_answers_and_can_be_worked_on(record, tmp_path):
    stored = json.loads(record.read_text())
    with tarfile.open(record.with_suffix(".tar.xz")) as archive:
        archive.extractall(tmp_path / "store", filter="data")

    with Server(tmp_path / "store", output_retention_days=1e6) as server:
        server.http.headers["Authorization"] = f"Bearer {stored['key']}"
        for each in stored["answers"]:
            assert_holds(
                ok(server.http.request(each["method"], each["path"], json=each["body"])), each["reply"]
            )
        for model in ok(server.http.get("/v1/models"))["items"]:
            assert server.model(model["name"])["metrics"]["test"]["rows"]
            assert ok(server.http.get(f"/v1/models/{model['name']}/drift"))["columns"]
        assert ok(server.http.post("/v1/models/flags/policies/compare"))["best"]

        # The gate has these rows only if they hash to the sides that they had.
        before = server.model("flags")["metrics"]["test"]["rows"]
        assert server.run("flags/retrain")["gate"]["loss"]["rows"] == before
