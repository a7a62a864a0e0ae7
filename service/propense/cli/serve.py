"""`propense serve`: the API, and job workers that are replaced if they die."""

import contextlib
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator

import uvicorn

from propense.errors import UnavailableError
from propense.features.keys import make_first_key
from propense.logs import log, log_warning
from propense.settings import Settings
from propense.storage.store import Store
from propense.worker.main import run_worker

RESTART_AFTER_SECONDS = 1.0


def run_service(store: Store) -> None:
    settings = store.settings
    _check_address(settings)
    if path := make_first_key(store):
        log_warning("Requests need an API key on this address. An admin key was made.", file=str(path))
    # Uvicorn drains on these signals and then raises them again; ours must let the cleanup below run.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit(0))
    with (
        contextlib.closing(store),
        tempfile.TemporaryDirectory(prefix="propense-") as counts,
        _workers(settings),
    ):
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = counts
        if settings.demo:
            from propense.cli.demo import run_demo

            threading.Thread(target=run_demo, args=(store,), daemon=True).start()
        log("starting", url=settings.url, workers=settings.workers, http_workers=settings.http_workers)
        uvicorn.run(
            "propense.api.app:create_app",
            factory=True,
            host=settings.host,
            port=settings.port,
            workers=settings.http_workers,
            loop="uvloop",
            http="httptools",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=settings.drain_seconds,
            timeout_worker_healthcheck=30,
        )


def _check_address(settings: Settings) -> None:
    try:
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        socket.create_server((settings.host, settings.port), family=family).close()
    except OSError as error:
        raise UnavailableError(f"Cannot listen at {settings.url}: {error.strerror}.") from None


@contextlib.contextmanager
def _workers(settings: Settings) -> Iterator[None]:
    stopping = threading.Event()
    keepers = [
        threading.Thread(target=_keep_worker, args=(settings, stopping)) for _ in range(settings.workers)
    ]
    for keeper in keepers:
        keeper.start()
    try:
        yield
    finally:
        stopping.set()
        for keeper in keepers:
            keeper.join()


def _keep_worker(settings: Settings, stopping: threading.Event) -> None:
    while not stopping.is_set():
        worker = multiprocessing.get_context("spawn").Process(target=run_worker, args=(settings,))
        worker.start()
        while worker.is_alive() and not stopping.wait(0.2):
            pass
        worker.terminate()
        worker.join(settings.drain_seconds)
        worker.kill()
        if not stopping.wait(RESTART_AFTER_SECONDS):
            log_warning("worker died and is replaced", exit_code=worker.exitcode)
