"""Works a service while its processes are killed, and checks that all it acknowledged survives."""

import contextlib
import json
import random
import threading
import time

import httpx
import polars as pl
import psutil

from propense.features.synthetic_store import DEPARTMENT_COLUMNS, synthetic_customers
from tests.server import family_of, has_ended, kill_all, ok, wait_for

VICTIMS = ("a job's child", "the worker", "the API", "everything")
TABLE = synthetic_customers(3000)
ROWS = json.loads(TABLE.head(3).write_json())
QUICK = {"targets": DEPARTMENT_COLUMNS, "id_column": "customer_id", "preset": "fast"}
SLOW = QUICK | {"preset": "classic", "training": {"epochs": 150, "batch_size": 8, "early_stopping": False}}
ENDLESS = SLOW | {"training": SLOW["training"] | {"epochs": 1_000_000}}


def workers_of(server):
    return [each for each in server.family()[:1] for each in each.children() if _runs(each, "spawn_main")]


def job_children(worker_pid):
    """Jobs fork from the worker's fork server."""
    servers = [each for each in psutil.Process(worker_pid).children() if _runs(each, "forkserver")]
    return [child for each in servers for child in each.children()]


def _runs(process, word):
    with contextlib.suppress(psutil.NoSuchProcess):
        return word in " ".join(process.cmdline())


def wait_until_at_work(server, job, attempt=1):
    def is_at_work():
        now = server.job(job)
        return (now["status"], now["attempt"]) == ("running", attempt) and now["progress"] > 0

    wait_for(is_at_work, f"attempt {attempt} to be at work")


class Chaos:
    def __init__(self, server, seed):
        self.server, self.random = server, random.Random(seed)
        self.datasets, self.jobs, self.faults = [server.upload(TABLE)], [], []
        server.train("shop", self.datasets[0], **QUICK)
        self.answer = server.predict("shop@1", ROWS)

    def round(self, victim):
        stopping = threading.Event()
        client = threading.Thread(target=self._work, args=(stopping,))
        wait_for(lambda: workers_of(self.server), "a worker")
        client.start()
        # The random moment of the kill is the point of the test.
        time.sleep(self.random.uniform(0.02, 1.2))
        self._kill(victim)
        stopping.set()
        client.join()
        if victim in ("the API", "everything"):
            self.server.start()
        self.check()

    def _kill(self, victim):
        family, [worker] = self.server.family(), workers_of(self.server)
        if victim == "a job's child":
            kill_all(wait_for(lambda: job_children(worker.pid), "a job's child", pause=0.005))
            return
        dying = family_of(worker.pid) if victim == "the worker" else family
        kill_all(family if victim == "everything" else dying[:1])
        wait_for(lambda: all(map(has_ended, dying)), f"the descendants of {victim} to end")
        if victim != "the worker":
            self.server.process.wait()

    def _work(self, stopping):
        server = self.server
        try:
            while not stopping.is_set():
                self.datasets.append(dataset := server.upload(TABLE))
                self.jobs.append(
                    server.submit("shop/train", dataset=dataset["id"], promote="always", **QUICK)
                )
                self.jobs.append(job := server.submit("shop@1/score", dataset=dataset["id"]))
                wait_for(lambda job=job: stopping.is_set() or server.job(job)["result"], "the scores")
        except httpx.TransportError:
            pass
        except AssertionError as error:
            self.faults.append(error)

    def check(self):
        server = self.server

        def all_ended():
            jobs = self._all("/v1/jobs")
            return all(job["status"] not in ("queued", "running") for job in jobs) and jobs

        jobs, versions = (
            wait_for(all_ended, "every job to end", pause=0.2),
            self._all("/v1/models/shop/versions"),
        )
        assert not self.faults
        assert {job["id"] for job in self.jobs} <= {job["id"] for job in jobs}
        assert {(job["status"], job["error"]) for job in jobs} == {("succeeded", None)}
        published = sorted((job["result"]["version"], job["id"]) for job in jobs if job["kind"] == "train")
        assert published == sorted((version["version"], version["job"]) for version in versions)
        assert server.model("shop")["version"] == len(versions)
        assert server.predict("shop", ROWS)["predictions"] == self.answer["predictions"]
        assert server.predict("shop@1", ROWS) == self.answer

        listed = [dataset["id"] for dataset in self._all("/v1/datasets")]
        assert {dataset["id"] for dataset in self.datasets} <= set(listed)
        for dataset_id in listed[:8]:
            last = ok(server.http.get(f"/v1/datasets/{dataset_id}/rows", params={"offset": TABLE.height - 1}))
            assert [row["customer_id"] for row in last["items"]] == [TABLE["customer_id"][-1]]
        for job in [job for job in jobs if job["kind"] == "score"][:8]:
            scores = pl.read_csv(server.http.get(f"/v1/jobs/{job['id']}/output").content)
            assert scores["customer_id"].equals(TABLE["customer_id"])
        return jobs

    def _all(self, path):
        return ok(self.server.http.get(path, params={"limit": 10_000}))["items"]
