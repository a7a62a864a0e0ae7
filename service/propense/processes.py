"""What every process of the service shares: its part of the machine, and its tie to its parent."""

import contextlib
import math
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing import forkserver
from multiprocessing.context import ForkServerContext
from pathlib import Path

import psutil

CGROUP = Path("/sys/fs/cgroup")


def _cgroup_limit(name: str) -> list[int]:
    """The numbers in a cgroup file, or none where there is no such limit."""
    try:
        return [int(word) for word in (CGROUP / name).read_text().split()]
    except (OSError, ValueError):
        return []


def available_cores() -> int:
    """The cores that this process may use: in a container its quota, not the host's count."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if quota := _cgroup_limit("cpu.max"):
        return min(cores, math.ceil(quota[0] / quota[1]))
    return cores


def available_memory() -> int:
    return min([psutil.virtual_memory().total, *_cgroup_limit("memory.max")])


def cap_threads() -> None:
    """Must run before numpy and polars load. One BLAS thread also keeps results the same on any machine."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[name] = "1"
    os.environ.setdefault("POLARS_MAX_THREADS", str(available_cores()))


def warm_context(module: str) -> ForkServerContext:
    """Children fork from a server that has imported `module`, so each starts in milliseconds."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([module])
    forkserver.ensure_running()
    return context


def when_parent_ends(action: Callable[[], object]) -> None:
    """Also notices a parent that was killed, since its end of a pipe closes either way."""
    parent = multiprocessing.parent_process()

    def watch() -> None:
        if parent:
            parent.join()
            action()

    threading.Thread(target=watch, name="parent-watch", daemon=True).start()


def become_background_child() -> None:
    """Yields the CPU to predictions, leaves stopping to the parent, and never outlives it."""
    os.nice(10)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    when_parent_ends(lambda: kill_family(os.getpid()))


def _family(pid: int) -> list[psutil.Process]:
    try:
        head = psutil.Process(pid)
        return [*head.children(recursive=True), head]
    except psutil.NoSuchProcess:
        return []


def kill_family(pid: int) -> None:
    for process in _family(pid):
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def family_memory(pid: int) -> int:
    """The largest resident size in the family: forked children share most of their pages."""
    sizes = [0]
    for process in _family(pid):
        with contextlib.suppress(psutil.NoSuchProcess):
            sizes.append(process.memory_info().rss)
    return max(sizes)
