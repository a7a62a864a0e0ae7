"""Several processes as one service."""

import contextlib

import pytest

from tests.operations.chaos import QUICK, ROWS, SLOW, TABLE, job_children, wait_until_at_work
from tests.operations.mixed_load import mixed_load
from tests.postgresql import Cluster
from tests.server import Server, family_of, kill_all, ok, refused, wait_for


def test_four_processes_start_on_an_empty_store_at_once(tmp_path):
    servers = [Server(tmp_path / "store", workers=0) for _ in range(4)]
    with contextlib.ExitStack() as stack:
        for server in servers:
            stack.push(server.start(wait=False))
        for server in servers:
            server.wait_until_ready()
        dataset = servers[0].upload("a,b\n1,2\n")

        assert all(ok(each.http.get(f"/v1/datasets/{dataset['id']}")) == dataset for each in servers)


@pytest.fixture(scope="module")
def doubled(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("doubled") / "store", workers=2, http_workers=2) as server:
        yield server


def test_everything_at_once_gives_no_error(doubled):
    assert len(+mixed_load(doubled, seconds=4)) == 6


def test_a_schedule_fires_once_for_new_data_however_many_workers_run(doubled):
    dataset, path = doubled.upload(TABLE.head(2000)), "/v1/models/weekly/schedule"
    doubled.train("weekly", dataset, **QUICK)
    assert "cron line" in refused(doubled.http.put(path, json={"cron": "0 3 31 2 *"}))
    ok(doubled.http.put(path, json={"cron": "* * * * * *"}))

    def skipped_after(moment):
        firing = ok(doubled.http.get(path))["last_firing"]
        return firing and firing["at"] > moment and "not changed" in firing["outcome"]

    def jobs():
        return ok(doubled.http.get("/v1/jobs", params={"model": "weekly"}))["items"]

    wait_for(lambda: skipped_after(""), "a tick without new data")
    grown = doubled.upload(TABLE.tail(1000), onto=dataset["id"])
    job = doubled.wait(wait_for(lambda: jobs()[:-1], "the scheduled job")[0])
    wait_for(lambda: skipped_after(job["finished_at"]), "a later tick")

    assert (job["status"], job["dataset"], len(jobs())) == ("succeeded", grown["id"], 2)
    ok(doubled.http.delete(path), 204)


@pytest.mark.sqlite
def test_two_apis_and_two_workers_outlast_a_worker_and_a_restart_of_postgresql(tmp_path):
    with contextlib.ExitStack() as stack:
        cluster, store = stack.enter_context(Cluster()), tmp_path / "store"
        settings = {"database_url": cluster.url_for(store), "workers": 0, "lease_seconds": 2}
        first, second = apis = [stack.enter_context(Server(store, **settings)) for _ in range(2)]
        workers = [stack.enter_context(first.worker()) for _ in range(2)]
        dataset = first.upload(TABLE)

        job = second.submit("shop/train", dataset=dataset["id"], **SLOW)
        wait_until_at_work(first, job)
        kill_all(family_of(next(each.pid for each in workers if job_children(each.pid))))
        assert {"status": "succeeded", "attempt": 2}.items() <= first.wait(job).items()
        answer = first.predict("shop", ROWS)
        assert second.predict("shop", ROWS) == answer

        job = first.submit("shop/retrain", promote="never")
        wait_until_at_work(second, job)
        cluster.crash()
        for api in apis:
            wait_for(lambda api=api: ok(api.http.get("/health/ready"))["database"] != "ok", "the outage")
            assert api.predict("shop", ROWS) == answer
            assert "database" in refused(api.http.get("/v1/jobs"), 503)
        cluster.start()

        assert second.wait(job)["result"]["version"] == 2
        assert first.run("shop@2/score", dataset=dataset["id"])["scored"] == TABLE.height
        assert not (store / "propense.db").exists()
