"""Uploads over HTTP, and the public tables."""

import gzip
import socket

import pytest

from benchmarks.public_sets import HELD_OUT, TUNING, training_request
from tests.server import Server, new_name, ok, refused, wait_for
from tests.shared_data import data_file

ROWS = {
    "departments": 32_002, "coil2000": 5822, "wholesale": 440, "california": 20_640, "bike": 17_379,
    "concrete": 1030, "energy": 768, "air quality": 9357, "adult": 32_561, "german": 1000,
    "credit default": 30_000, "telco": 7043, "letter": 20_000, "penguins": 344,
}  # fmt: skip


@pytest.mark.parametrize("name", ROWS)
def test_each_public_table_uploads_as_it_is_and_trains(server, name):
    source = (TUNING | HELD_OUT)[name]
    dataset = server.upload(data_file(source.file), **({"missing": -200} if name == "air quality" else {}))
    request = training_request(source, [column["name"] for column in dataset["columns"]])
    fields = request.model_dump(include={"targets", "ignore", "id_column"})
    result = server.train(new_name(), dataset, **fields, preset="fast")
    test = result["metrics"]["test"]
    loss = "rmse" if result["task"] == "regression" else "log_loss"

    assert (dataset["rows"], result["leaks"]) == (ROWS[name], [])
    # The inputs of coil2000 tell next to nothing, so there a model can only match the average.
    assert test[loss] < test["baseline"][loss] * (1.01 if name == "coil2000" else 1)


def test_a_form_upload_is_named_after_its_file_and_can_be_appended_to(server):
    first = ok(server.http.post("/v1/datasets", files={"file": ("week.csv", "zip,n\n00501,1.5\n")}), 201)
    second = server.upload("n;zip\n2,5;501\n", onto=first["id"])
    rows = ok(server.http.get(f"/v1/datasets/{second['id']}/rows"))["items"]

    assert (second["name"], second["parent"]) == ("week.csv", first["id"])
    assert rows == [{"zip": "00501", "n": 1.5}, {"zip": "501", "n": 2.5}]
    assert "'zip'" in refused(server.http.post(f"/v1/datasets/{first['id']}/append", content="n,zap\n1,2\n"))


def test_uploads_that_are_too_large_or_broken_off_leave_nothing(tmp_path):
    with Server(tmp_path / "store", workers=0, max_upload_bytes=10_000, max_unpacked_bytes=20_000) as server:
        table = b"a,b\n" + b"1,2\n" * 10_000
        for content in (table, iter([table]), gzip.compress(table)):
            assert "limit" in refused(server.http.post("/v1/datasets", content=content), 413)
        with socket.create_connection(("127.0.0.1", server.settings["port"])) as connection:
            head = b"POST /v1/datasets HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000\r\n\r\n"
            connection.sendall(head + table[:4000])
            wait_for(lambda: list(server.store.glob("tmp/*/upload")), "the upload to begin")
        wait_for(lambda: not list(server.store.glob("tmp/*")), "the upload's file to go")

        assert ok(server.http.get("/v1/datasets"))["total"] == len(list(server.store.glob("datasets/*"))) == 0
