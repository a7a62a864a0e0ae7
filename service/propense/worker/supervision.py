"""Watches over one job's child process: its heartbeat, its limits and its end."""

import contextlib
import threading
import time
from multiprocessing.connection import Connection
from multiprocessing.context import ForkServerContext
from multiprocessing.process import BaseProcess

from propense.errors import UnavailableError
from propense.features import attempts
from propense.features.attempts import Attempt
from propense.logs import log
from propense.processes import Family, available_memory
from propense.settings import MEBIBYTE, Settings
from propense.storage.store import Store
from propense.worker.messages import KILLED, Failure, Progress

BEAT_SECONDS = 0.5
LOOK_SECONDS = 0.05
MEMORY_SHARE = 0.8


def _run_child(settings: Settings, attempt: Attempt, parent: Connection) -> None:
    # Already loaded in the fork server; the worker itself has no need of the learning code.
    from propense.worker.child import run

    run(settings, attempt, parent)


class Supervision:
    def __init__(self, store: Store, attempt: Attempt, stopping: threading.Event) -> None:
        self._store = store
        self._attempt = attempt
        self._stopping = stopping
        self._progress = Progress()
        self._failure: Failure | None = None
        self._started = time.monotonic()
        self._memory_limit = store.settings.job_memory_bytes or int(MEMORY_SHARE * available_memory())

    def run(self, context: ForkServerContext) -> None:
        log("job started", job=self._attempt.job_id, kind=self._attempt.kind, attempt=self._attempt.number)
        messages, childs_end = context.Pipe(duplex=False)
        child = context.Process(target=_run_child, args=(self._store.settings, self._attempt, childs_end))
        child.start()
        childs_end.close()
        assert child.pid is not None
        family = Family(child.pid)
        try:
            while self._listen(messages, child) and self._may_go_on(family):
                pass
        finally:
            family.kill()
            child.join()
            messages.close()
        self._settle()

    def _listen(self, messages: Connection, child: BaseProcess) -> bool:
        """Gathers messages until the next heartbeat is due. False once the child has ended, or must."""
        due = time.monotonic() + min(BEAT_SECONDS, self._store.settings.lease_seconds / 4)
        while time.monotonic() < due:
            # The child's own children hold its pipe open, so its death need not show there.
            was_alive = child.is_alive()
            if self._stopping.is_set():
                return False
            if messages.poll(LOOK_SECONDS):
                try:
                    message = messages.recv()
                except (EOFError, OSError):
                    return False
                if isinstance(message, Failure):
                    self._failure = message
                else:
                    self._progress = message
            elif not was_alive:
                return False
        return True

    def _may_go_on(self, family: Family) -> bool:
        seconds = self._store.settings.job_seconds
        if time.monotonic() > self._started + seconds:
            self._failure = Failure(
                f"The job ran past its time limit of {seconds:g} seconds (PROPENSE_JOB_SECONDS)."
            )
        elif family.memory() > self._memory_limit:
            self._failure = Failure(
                f"The job ran out of memory: its limit is {self._memory_limit // MEBIBYTE} MiB "
                "(PROPENSE_JOB_MEMORY_BYTES). Use fewer rows or a smaller network."
            )
        return self._failure is None and self._beat()

    def _beat(self) -> bool:
        try:
            return attempts.beat(self._store, self._attempt, self._progress.share, self._progress.curve)
        except UnavailableError:
            # The work may outlast the outage. If the job is taken over meanwhile, the next beat says so.
            return True

    def _settle(self) -> None:
        """Each call does nothing if the job has already ended. If none gets through, the reaper steps in."""
        self._beat()
        failure = self._failure or KILLED
        with contextlib.suppress(UnavailableError):
            if not failure.may_pass:
                attempts.fail(self._store, self._attempt, failure.message)
            else:
                interruption = None if self._stopping.is_set() else failure.message
                attempts.hand_back(self._store, self._attempt, interruption)
        seconds = round(time.monotonic() - self._started, 3)
        log("job ended", job=self._attempt.job_id, failed=self._failure is not None, seconds=seconds)
