"""Servers pinned to one core, and wrk on another."""

import contextlib
import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

from tests.server import free_port, wait_for

SERVER_CORE, CLIENT_CORE = sorted(os.sched_getaffinity(0))[:2]
PINNED = ("taskset", "--cpu-list", str(SERVER_CORE))

_SCRIPT = """
wrk.method = "POST"
wrk.body = io.open("%s", "rb"):read("*a")
done = function(summary, latency)
  local errors = summary.errors
  print(string.format("[%%d, %%d, %%d, %%d]", summary.requests, summary.duration, latency:percentile(50),
    errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
"""


@dataclass(frozen=True)
class Timing:
    rows_per_second: float
    median_ms: float


class Contender:
    """Its processes are stopped except in its own turn, so that no server pays for another's idling."""

    def __init__(self, url, pid, headers=None):
        self.url, self.pid, self.headers = url, pid, headers or {}
        self._signal("suspend")

    def _signal(self, action):
        head = psutil.Process(self.pid)
        for process in (head, *head.children(recursive=True)):
            with contextlib.suppress(psutil.NoSuchProcess):
                getattr(process, action)()

    @contextlib.contextmanager
    def turn(self):
        self._signal("resume")
        try:
            yield
        finally:
            self._signal("suspend")

    def send(self, call):
        headers = self.headers | call.headers
        reply = httpx.post(
            self.url + call.path, content=call.body, headers=headers, timeout=120, trust_env=False
        )
        assert reply.is_success, reply.text[:500]
        return reply

    @contextlib.contextmanager
    def wrk(self, call, connections, seconds):
        with tempfile.TemporaryDirectory() as folder:
            body, script = Path(folder, "body"), Path(folder, "post.lua")
            body.write_bytes(call.body)
            script.write_text(_SCRIPT % body)
            headers = [f"--header={name}: {value}" for name, value in (self.headers | call.headers).items()]
            options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=60s", f"--script={script}"]
            with subprocess.Popen(
                ["wrk", *options, *headers, self.url + call.path], stdout=subprocess.PIPE
            ) as wrk:
                yield wrk

    def time(self, call, connections, seconds):
        with self.turn():
            self.send(call)
            with self.wrk(call, connections, seconds) as wrk:
                requests, microseconds, median, failures = json.loads(wrk.stdout.readlines()[-1])
            # Whatever wrk left unanswered must not run into the next timing.
            self.send(call)
        assert not failures, f"{failures} requests to {call.path} failed"
        return Timing(requests * call.rows / microseconds * 1e6, median / 1000)


@contextlib.contextmanager
def peer(*command):
    """Starts `command PORT` on the servers' core."""
    port = free_port()
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "1", "OMP_NUM_THREADS": "1"}
    process = subprocess.Popen([*PINNED, *map(str, command), str(port)], env=environment)
    url = f"http://127.0.0.1:{port}"

    def answers():
        assert process.poll() is None, f"{command} ended"
        with contextlib.suppress(httpx.TransportError):
            return httpx.get(url, trust_env=False)

    try:
        wait_for(answers, "the peer", pause=0.2)
        yield Contender(url, process.pid)
    finally:
        process.kill()
        process.wait()
