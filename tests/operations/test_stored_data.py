"""Backups, migrations, and stores that are damaged or of another release."""

import contextlib
import json
import sqlite3
import threading

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from propense.features.keys import make_first_key
from propense.settings import Settings
from propense.storage.migrate import migrate
from propense.storage.records import Record
from propense.storage.store import Store
from tests.operations.chaos import QUICK, ROWS, SLOW, TABLE, wait_until_at_work
from tests.server import Server, ok, refused


def change(store, statement):
    with contextlib.closing(sqlite3.connect(store / "propense.db")) as connection, connection:
        connection.execute(statement)


def test_the_migrations_make_the_tables_that_the_code_declares(tmp_path):
    settings = Settings(**Server(tmp_path / "store").settings)
    with contextlib.closing(Store(settings)) as store:
        migrate(store)
        with store.database.reading() as session:
            differences = compare_metadata(MigrationContext.configure(session.connection()), Record.metadata)

    # On SQLite, DBOS keeps its own tables beside ours.
    assert [each for each in differences if each[0] not in ("remove_table", "remove_index")] == []


def test_a_backup_of_a_busy_store_restores_whole(tmp_path):
    backup = tmp_path / "backup"
    with Server(tmp_path / "store") as server:
        dataset = server.upload(TABLE)
        server.train("shop", dataset, **QUICK)
        scoring = server.wait(server.submit("shop/score", dataset=dataset["id"]))
        schedule = ok(server.http.put("/v1/models/shop/schedule", json={"cron": "0 3 1 1 *"}))
        paths = ["/v1/models/shop", f"/v1/jobs/{scoring['id']}/output", f"/v1/datasets/{dataset['id']}/rows"]
        before, answer = [server.http.get(path).content for path in paths], server.predict("shop", ROWS)
        running = server.submit("slow/train", dataset=dataset["id"], **SLOW)
        wait_until_at_work(server, running)

        def churn():
            while not backup.exists():
                ok(server.http.delete(f"/v1/datasets/{server.upload(TABLE.head(50))['id']}"), 204)

        (churner := threading.Thread(target=churn, daemon=True)).start()
        server.cli("backup", backup)
        churner.join()
        assert "not an empty folder" in server.cli("backup", backup, status=1)
        assert "overwrites none" in server.cli("restore", backup, status=1)

    restored = Server(tmp_path / "restored", lease_seconds=2)
    restored.cli("restore", backup)
    with restored:
        assert [restored.http.get(path).content for path in paths] == before
        assert restored.predict("shop", ROWS) == answer
        assert ok(restored.http.get("/v1/models/shop/schedule")) == schedule
        for each in ok(restored.http.get("/v1/datasets"))["items"]:
            ok(restored.http.get(f"/v1/datasets/{each['id']}/rows"))
        assert restored.wait(running)["status"] == "succeeded"


@pytest.mark.sqlite
def test_a_corrupt_or_newer_store_says_so_and_sound_models_go_on(tmp_path):
    with Server(tmp_path / "store") as server:
        dataset = server.upload(TABLE)
        for name in ("shop", "shop", "newer"):
            server.train(name, dataset, promote="never", **QUICK)
        second = "(SELECT id FROM versions WHERE number = 2)"
        change(
            server.store,
            f"UPDATE version_parts SET data = zeroblob(length(data)) WHERE version_id = {second}",
        )
        change(server.store, "UPDATE versions SET format = 99 WHERE model = 'newer'")

        for ref, cause in (("shop@2", "corrupt"), ("newer@1", "Upgrade Propense")):
            assert cause in refused(server.http.post(f"/v1/models/{ref}/predict", json={"rows": ROWS}), 503)
        ok(server.http.put("/v1/models/shop/aliases/production", json={"version": 1}))
        answer = server.predict("shop", ROWS)
        assert "corrupt" in refused(
            server.http.put("/v1/models/shop/aliases/production", json={"version": 2}), 503
        )
        change(server.store, f"UPDATE aliases SET version_id = {second}")
        ok(server.http.put("/v1/models/shop/aliases/other", json={"version": 1}))
        assert server.predict("shop", ROWS) == answer

    change(server.store, "UPDATE alembic_version SET version_num = '9999'")
    assert "newer format" in server.cli("serve", status=3)


def test_keys_by_command_reach_a_running_server_and_stay_out_of_its_log(tmp_path):
    server = Server(tmp_path / "store", workers=0)
    assert "no Propense database" in server.cli("keys", "list", status=1)
    with server:
        key = server.cli("keys", "create", "till", "--scope", "write").strip()
        headers = {"Authorization": f"Bearer {key}", "X-Request-ID": "trace-7"}
        refused(server.http.get("/v1/models"), 401)
        refused(server.http.post("/v1/datasets?name=Okafor", content="a,a\nOkafor,1\n", headers=headers))
        [listed] = json.loads(server.cli("keys", "list", "--json"))
        server.cli("keys", "revoke", listed["id"])
        assert "revoked" in refused(server.http.get("/v1/models", headers=headers), 401)

    log = server.log.read_text()
    assert any(json.loads(line).get("request_id") == "trace-7" for line in log.splitlines())
    assert key not in log and "Okafor" not in log and '"warning"' not in log


@pytest.mark.sqlite
def test_a_service_for_the_network_makes_one_key_that_only_its_user_can_read(tmp_path):
    with contextlib.closing(Store(Settings(host="0.0.0.0", store=tmp_path / "store"))) as store:
        migrate(store)
        path = make_first_key(store)
        assert make_first_key(store) is None

    with Server(tmp_path / "store", workers=0) as server:
        refused(server.http.get("/v1/keys"), 401)
        ok(server.http.get("/v1/keys", headers={"Authorization": f"Bearer {path.read_text().strip()}"}))
    assert path.stat().st_mode & 0o777 == 0o600
