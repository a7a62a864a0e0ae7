"""Processes that are killed, frozen or stopped."""

import json
import socket

import psutil

from tests.operations.chaos import ENDLESS, ROWS, SLOW, TABLE, VICTIMS, Chaos, wait_until_at_work
from tests.server import Server, family_of, has_ended, ok, wait_for


def test_all_that_was_acknowledged_survives_a_kill_at_any_moment(tmp_path):
    with Server(tmp_path / "store", lease_seconds=2) as server:
        chaos = Chaos(server, seed=0)
        for victim in VICTIMS:
            chaos.round(victim)
        scratch = server.store / "tmp"
        wait_for(lambda: not any(path.is_dir() for path in scratch.iterdir()), "scratch folders to go")

        assert any(job["attempt"] > 1 for job in chaos.check())


def test_a_frozen_worker_that_wakes_cannot_publish_again(tmp_path):
    with Server(tmp_path / "store", workers=0, lease_seconds=2) as server, server.worker() as worker:
        job = server.submit("shop/train", dataset=server.upload(TABLE)["id"], **SLOW)
        wait_until_at_work(server, job)
        frozen = family_of(worker.pid)

        def freeze_outside_a_write():
            """One that froze with the write lock would hold up everyone; see the deployment page."""
            for process in frozen:
                process.suspend()
            try:
                return server.http.put("/v1/models/none/aliases/a", json={"version": 1}, timeout=1)
            except Exception:
                for process in frozen:
                    process.resume()

        wait_for(freeze_outside_a_write, "the worker to freeze")
        with server.worker():
            assert server.wait(job)["attempt"] == 2
        # The job's own process wakes first, and so runs all the way to publishing.
        for process in frozen[1:]:
            process.resume()
        wait_for(lambda: has_ended(frozen[-1]), "the old attempt to end")
        frozen[0].resume()

        assert server.run("shop/score", dataset=job["dataset"])["version"] == 1
        assert ok(server.http.get("/v1/models/shop/versions"))["total"] == 1


def test_sigterm_answers_requests_in_flight_and_requeues_the_job(tmp_path):
    with Server(tmp_path / "store") as server:
        dataset = server.upload(TABLE)
        server.train("shop", dataset, ["buy_toys"], preset="fast")
        job = server.submit("endless/train", dataset=dataset["id"], **ENDLESS)
        wait_until_at_work(server, job)
        family, body = server.family(), json.dumps({"rows": ROWS}).encode()
        address = ("127.0.0.1", server.settings["port"])
        with socket.create_connection(address) as connection:
            head = f"POST /v1/models/shop/predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}"
            connection.sendall(f"{head}\r\nExpect: 100-continue\r\n\r\n".encode())
            assert connection.recv(100).startswith(b"HTTP/1.1 100")
            server.process.terminate()
            wait_for(
                lambda: all(each.status != psutil.CONN_LISTEN for each in family[0].net_connections()),
                "the port to close",
            )
            connection.sendall(body)
            assert connection.recv(100).startswith(b"HTTP/1.1 200")
        assert server.process.wait(60) == 0
        wait_for(lambda: all(map(has_ended, family)), "everything that it started to end")

    with Server(server.store, workers=0) as restarted:
        assert {"status": "queued", "attempt": 2}.items() <= restarted.job(job).items()
