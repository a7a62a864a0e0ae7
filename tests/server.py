"""A real `propense serve` on loopback, for tests and benchmarks."""

import contextlib
import os
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path

import httpx
import polars as pl
import psutil

PROPENSE = (sys.executable, "-m", "propense")


def wait_for(condition, what, seconds=90, pause=0.03):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def new_name():
    return f"m{uuid.uuid4().hex[:8]}"


def ok(response, status=200):
    """The reply's JSON, if it has the expected status."""
    assert response.status_code == status, f"{response.status_code}: {response.text[:2000]}"
    return response.json() if response.content else None


def refused(response, status=422):
    """The problem's detail."""
    assert response.headers["content-type"] == "application/problem+json", response.text[:2000]
    return ok(response, status)["detail"]


def environment(**settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PROPENSE_")}
    return inherited | {f"PROPENSE_{name.upper()}": str(value) for name, value in settings.items()}


def family_of(pid):
    try:
        head = psutil.Process(pid)
        return [head, *head.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


def kill_all(processes):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Server:
    """Keyword arguments are settings. As a context manager it starts, and always ends its processes."""

    postgresql = None
    """A cluster in which every store gets a database, under `pytest --postgresql`."""

    def __init__(self, store, *, command=PROPENSE, **settings):
        self.store = Path(store)
        self.command = command
        database = {"database_url": self.postgresql.url_for(self.store)} if self.postgresql else {}
        self.settings = {"store": self.store, "port": free_port(), **database, **settings}
        self.url = f"http://127.0.0.1:{self.settings['port']}"
        self.log = self.store.with_name(f"{self.store.name}-{self.settings['port']}.log")
        headers = {"Authorization": f"Bearer {settings['api_key']}"} if "api_key" in settings else {}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=600, trust_env=False)
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
        self.http.close()

    def start(self, *, wait=True):
        self.process = self._spawn("serve")
        if wait:
            self.wait_until_ready()
        return self

    def _spawn(self, subcommand):
        with self.log.open("ab") as log:
            return subprocess.Popen(
                [*self.command, subcommand], env=environment(**self.settings), stdout=log, stderr=log
            )

    @contextlib.contextmanager
    def worker(self):
        """A `propense worker` on the same store, once it takes jobs."""
        ready = self.log.read_text().count("worker ready")
        process = self._spawn("worker")
        try:
            wait_for(lambda: self.log.read_text().count("worker ready") > ready, "the worker")
            yield process
        finally:
            if process.poll() is None:
                kill_all(family_of(process.pid))
            process.wait()

    def cli(self, *arguments, status=0, **options):
        """Runs a command against this server and its store, and returns what it printed."""
        done = subprocess.run(
            [*self.command, *map(str, arguments)],
            env=environment(**self.settings, url=self.url),
            capture_output=True,
            text=True,
            **options,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout if status == 0 else done.stderr

    def wait_until_ready(self):
        def is_ready():
            assert self.process.poll() is None, self.log.read_text()
            with contextlib.suppress(httpx.TransportError):
                return self.http.get("/health/ready").status_code == 200

        wait_for(is_ready, "the server to be ready")

    def family(self):
        return family_of(self.process.pid)

    def stop(self):
        """SIGTERM. Returns the exit code."""
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        """SIGKILL, to everything that it started."""
        if self.process and self.process.poll() is None:
            kill_all(self.family())
            self.process.wait()

    def upload(self, table, *, onto=None, **options):
        """`table` is a frame, a path, text or bytes. Returns the dataset."""
        if isinstance(table, pl.DataFrame):
            table = table.write_csv()
        url = f"/v1/datasets/{onto}/append" if onto else "/v1/datasets"
        with table.open("rb") if isinstance(table, Path) else contextlib.nullcontext(table) as content:
            return ok(self.http.post(url, content=content, params=options), 201)

    def submit(self, path, **request):
        return ok(self.http.post(f"/v1/models/{path}", json=request), 202)

    def job(self, job):
        return ok(self.http.get(f"/v1/jobs/{job['id']}"))

    def wait(self, job, seconds=180):
        """The job, once it has ended."""

        def ended():
            now = self.job(job)
            return now["status"] not in ("queued", "running") and now

        return wait_for(ended, f"job {job['id']} to end", seconds, pause=0.05)

    def run(self, path, **request):
        """Submits a job such as `name/retrain`, and returns its result."""
        job = self.wait(self.submit(path, **request), seconds=1800)
        assert job["status"] == "succeeded", f"{job['error']}\n{self.log.read_text()[-3000:]}"
        return job["result"]

    def train(self, name, dataset, targets, **request):
        return self.run(f"{name}/train", dataset=dataset["id"], targets=targets, **request)

    def predict(self, ref, rows, **request):
        return ok(self.http.post(f"/v1/models/{ref}/predict", json={"rows": rows, **request}))

    def model(self, ref):
        return ok(self.http.get(f"/v1/models/{ref}"))
