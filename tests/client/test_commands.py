"""The command line. The docs' examples cover its main path."""

import json
import os
import pty
import re
import select
import subprocess
import sys

import polars as pl
import pytest

from tests.server import PROPENSE, Server, environment, free_port, new_name, ok, wait_for


def test_help_loads_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "propense", "-h"], capture_output=True, text=True
    )
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}

    assert "campaign" in done.stdout
    assert not loaded & {"numpy", "polars", "pydantic", "httpx", "sqlalchemy"}


def test_json_is_the_servers_reply(server, shop):
    job = json.loads(server.cli("score", "shop", shop.dataset["id"], "--where", "age<30", "--json"))

    assert job["result"]["scored"] == shop.table.filter(pl.col("age") < 30).height
    assert job["id"] in server.cli("jobs", "--model", "shop")


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["models", "nothing"], 1, "nothing"),
        (["upload", "absent.csv"], 1, "absent.csv"),
        (["train", "shop"], 2, "Missing"),
        (["models", "--url", f"127.0.0.1:{free_port()}"], 3, "propense serve"),
    ],
    ids=range(4),
)
def test_a_failure_has_its_exit_code_and_names_its_cause(server, arguments, status, cause):
    assert cause in server.cli(*arguments, status=status)


def test_rejected_rows_have_an_exit_code_and_the_others_are_written(server, shop, tmp_path):
    ages = pl.Series(["old", *map(str, range(20, 99))])
    shop.table.head(80).with_columns(age=ages).write_csv(tmp_path / "rows.csv")
    server.cli("score", "shop", tmp_path / "rows.csv", "-o", tmp_path / "scores.parquet", status=4)

    assert pl.read_parquet(tmp_path / "scores.parquet").height == 79


def test_a_terminal_gets_progress_and_tables_but_no_control_codes_from_the_data(server, shop, tmp_path):
    shop.table.head(300).rename({"age": "[red]\x1b]0;age"}).write_csv(tmp_path / "rows.csv")
    ours, theirs = pty.openpty()
    command = [
        *PROPENSE,
        "train",
        name := new_name(),
        tmp_path / "rows.csv",
        "-t",
        "buy_toys",
        "--preset",
        "fast",
    ]
    shown = b""
    for arguments in (command, [*PROPENSE, "models", name]):
        env = environment(url=server.url) | {"TERM": "xterm", "COLUMNS": "100"}
        with subprocess.Popen(arguments, stdout=theirs, stderr=theirs, env=env) as process:
            while process.poll() is None or select.select([ours], [], [], 0)[0]:
                shown += os.read(ours, 1 << 16) if select.select([ours], [], [], 0.1)[0] else b""

    assert b"Training" in shown and "───".encode() in shown
    assert rb"[red]\x1b]0;age" in shown and b"\x1b]0;" not in shown


def test_the_demo_prints_a_command_that_returns_offers(tmp_path):
    with Server(tmp_path / "store", demo=True) as server:
        [command] = wait_for(lambda: re.findall("^curl .*", server.log.read_text(), re.MULTILINE), "the demo")
        reply = json.loads(subprocess.check_output(command, shell=True))

        assert len(reply["predictions"][0]["selected"]) == 3
        assert ok(server.http.get("/v1/models"))["total"] == 1
