"""Jobs and stores that meet a limit: time, memory, the queue, the disk, and retention."""

import os
import resource
from pathlib import Path

import pytest

from propense.errors import UnavailableError
from propense.storage.files import disk_errors
from propense.tables.writers import sink_pieces
from tests.operations.chaos import ENDLESS, QUICK, ROWS, TABLE
from tests.server import Server, ok, refused, wait_for

HUGE = ENDLESS | {"network": {"hidden": [100_000]}, "training": {"epochs": 1000, "batch_size": 1024}}


def test_a_job_past_its_time_or_memory_fails_with_that_reason_and_the_next_one_runs(tmp_path):
    with Server(tmp_path / "store", job_seconds=5, job_memory_bytes=400 * 2**20) as server:
        dataset = server.upload(TABLE)
        slow, huge = (server.submit("shop/train", dataset=dataset["id"], **each) for each in (ENDLESS, HUGE))

        assert "time limit of 5 seconds" in server.wait(slow)["error"]
        assert "out of memory" in server.wait(huge)["error"]
        assert server.train("shop", dataset, **QUICK)["version"] == 1


def test_a_full_queue_is_a_429_until_a_job_leaves_it(tmp_path):
    with Server(tmp_path / "store", workers=0, max_queued_jobs=1) as server:
        request = {"dataset": server.upload(TABLE)["id"], **QUICK}
        job = server.submit("shop/train", **request)
        reply = server.http.post("/v1/models/shop/train", json=request)

        assert "PROPENSE_MAX_QUEUED_JOBS" in refused(reply, 429) and reply.headers["Retry-After"]
        assert 'propense_jobs{status="queued"} 1' in server.http.get("/metrics").text
        ok(server.http.post(f"/v1/jobs/{job['id']}/cancel"))
        server.submit("shop/train", **request)


def limit_file_size(server, size):
    """Writes past it fail as they do on a full disk, and it needs no privilege."""
    for process in server.family():
        process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_a_disk_that_takes_no_more_loses_nothing_and_predictions_go_on(tmp_path):
    with Server(tmp_path / "store", lease_seconds=2) as server:
        dataset = server.upload(TABLE)
        server.train("shop", dataset, **QUICK)
        before = server.predict("shop", ROWS)
        limit_file_size(server, 1000)

        assert "disk" in refused(server.http.post("/v1/datasets", content=TABLE.write_csv()), 503)
        reply = server.http.post("/v1/models/shop/score", json={"dataset": dataset["id"]})
        if reply.status_code == 202:
            assert "disk" in server.wait(reply.json())["error"]
        else:
            assert "disk" in refused(reply, 503)
        assert server.predict("shop", ROWS) == before

        limit_file_size(server, resource.RLIM_INFINITY)
        assert server.run("shop/score", dataset=server.upload(TABLE)["id"])["scored"] == TABLE.height
        assert ok(server.http.get("/v1/datasets"))["total"] == len(list(server.store.glob("datasets/*"))) == 2


def test_a_result_that_meets_a_full_disk_says_so():
    with pytest.raises(UnavailableError, match="No space left"), disk_errors():
        sink_pieces(iter([TABLE]), Path("/dev/full"))


@pytest.mark.sqlite
def test_orphans_and_old_outputs_are_swept_but_no_other_file(tmp_path):
    with Server(tmp_path / "store") as server:
        dataset = server.upload(TABLE)
        server.train("shop", dataset, **QUICK)
        job = server.wait(server.submit("shop/score", dataset=dataset["id"]))
    names = [
        "datasets/lost.parquet",
        "tmp/lost.doubt",
        f"tmp/{dataset['id']}.doubt",
        "datasets/other.parquet",
    ]
    for path in (server.store / name for name in names):
        path.touch()
        os.utime(path, (0, 0))

    with Server(server.store, workers=0, lease_seconds=1, output_retention_days=1e-6) as later:
        wait_for(lambda: not list(server.store.glob("outputs/*")), "the old output to go")
        assert "kept for" in refused(later.http.get(f"/v1/jobs/{job['id']}/output"), 404)
    assert {path.stem for path in server.store.glob("datasets/*")} == {dataset["id"], "other"}
    assert not list(server.store.glob("tmp/*"))
