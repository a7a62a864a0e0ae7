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


def _cgroup_limit(*names: str) -> list[int]:
    """The numbers in cgroup files, or none where there is no such limit."""
    try:
        return [int(word) for name in names for word in (CGROUP / name).read_text().split()]
    except (OSError, ValueError):
        return []


def available_cores() -> int:
    """The cores that this process may use: in a container its quota, not the host's count."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # Version 2 of cgroups, else version 1, where no limit is written as -1.
    quota = _cgroup_limit("cpu.max") or _cgroup_limit("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
    return min(cores, math.ceil(quota[0] / quota[1])) if quota and quota[0] > 0 else cores


def available_memory() -> int:
    limit = _cgroup_limit("memory.max") or _cgroup_limit("memory/memory.limit_in_bytes")
    return min([psutil.virtual_memory().total, *limit])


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
    """Yields the CPU and memory to predictions, leaves stopping to the parent, and never outlives it."""
    os.nice(10)
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    when_parent_ends(lambda: Family(os.getpid()).kill())


class Family:
    """A process and its descendants. It remembers them, because an orphan can no longer be traced."""

    def __init__(self, pid: int) -> None:
        self._members: list[psutil.Process] = []
        with contextlib.suppress(psutil.NoSuchProcess):
            self._members.append(psutil.Process(pid))

    def memory(self) -> int:
        """The largest resident size among them: forked children share most of their pages."""
        sizes = [0]
        for process in self._living():
            with contextlib.suppress(psutil.NoSuchProcess):
                sizes.append(process.memory_info().rss)
        return max(sizes)

    def kill(self) -> None:
        """The head goes last, since it may be the caller."""
        for process in reversed(self._living()):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()

    def _living(self) -> list[psutil.Process]:
        found = []
        with contextlib.suppress(psutil.NoSuchProcess):
            found = self._members[0].children(recursive=True) if self._members else []
        self._members = [each for each in dict.fromkeys([*self._members, *found]) if each.is_running()]
        return self._members
