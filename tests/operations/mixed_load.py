"""Uploads, jobs, alias moves and predictions, all at once."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.operations.chaos import QUICK, ROWS, TABLE
from tests.server import ok


def mixed_load(server, seconds):
    """How often each was done. Raises for any reply but the right one."""
    dataset = server.upload(TABLE)
    for _ in range(2):
        server.train("shop", dataset, **QUICK)

    def upload(_):
        ok(server.http.delete(f"/v1/datasets/{server.upload(TABLE.head(300))['id']}"), 204)

    def train(_):
        server.train("shop", dataset, promote="always", **QUICK)

    def score(_):
        assert server.run("shop/score", dataset=dataset["id"])["scored"] == TABLE.height

    def move_alias(turn):
        ok(server.http.put("/v1/models/shop/aliases/trial", json={"version": 1 + turn % 2}))
        assert server.predict("shop@trial", ROWS)["version"] == 1 + turn % 2

    def predict(_):
        server.predict("shop", ROWS)

    def drift(_):
        ok(server.http.get("/v1/models/shop/drift"))

    counts, end = Counter(), time.monotonic() + seconds

    def repeat(work):
        while time.monotonic() < end:
            work(counts[work.__name__])
            counts[work.__name__] += 1

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(repeat, [upload, train, score, move_alias, predict, drift]))
    log = server.log.read_text()
    assert "locked" not in log and '"level": "error"' not in log, log[-3000:]
    return counts
