"""How long one row takes while the same core trains, reads an upload or scores a large request."""

import http.client
import time
from urllib.parse import urlsplit

import numpy as np

from benchmarks.serving.workload import TARGET, Call, our_call

PAUSE_SECONDS = 0.004


def probe(ours, call, is_busy):
    """Milliseconds from when each request was due, so that a stall counts for all whom it would hold up."""
    connection = http.client.HTTPConnection(urlsplit(ours.url).netloc)
    waits, due = [], time.perf_counter()
    while is_busy():
        time.sleep(max(0, due - time.perf_counter()))
        if len(waits) % 50:
            connection.request("POST", call.path, call.body, ours.headers | call.headers)
        else:
            connection.request("GET", "/health/live")
        reply = connection.getresponse()
        assert reply.status == 200 and reply.read()
        waits.append((time.perf_counter() - due) * 1000)
        due += PAUSE_SECONDS
    connection.close()
    return np.percentile(waits, [50, 99, 100])


def measure_stalls(server, ours, table, seconds):
    """`table` has 100,000 rows. Yields what the server was doing, and the median, p99 and longest wait."""
    inputs = table.drop(TARGET)
    one_row = our_call("default", inputs.head(1))
    loads = {
        f"100,000 rows as {form}": our_call("default", inputs, form) for form in ("JSON", "CSV", "Arrow")
    }
    loads["Uploads of 100,000 rows"] = Call("/v1/datasets", table.write_csv().encode(), table.height, {})
    with ours.turn():
        ours.send(one_row)
        for label, call in loads.items():
            with ours.wrk(call, 1, seconds) as wrk:
                yield label, probe(ours, one_row, lambda: wrk.poll() is None)
        job = server.submit("busy/train", dataset=server.upload(table)["id"], targets=[TARGET], preset="best")
        end = time.monotonic() + 2 * seconds
        waits = probe(ours, one_row, lambda: time.monotonic() < end)
        assert server.job(job)["status"] == "running"
        server.http.post(f"/v1/jobs/{job['id']}/cancel")
    yield "A training job", waits
