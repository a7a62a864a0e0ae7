"""Runs independent pieces of training on the free cores.

Forked processes share the encoded rows without a copy. Threads would queue for the interpreter between
the engine's many small numpy calls.
"""

import multiprocessing
import sys
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any, TypeAlias, TypeVar, cast

from propense.errors import PropenseError

Result = TypeVar("Result")
Tell: TypeAlias = Callable[..., None]


def run_all(
    tasks: Sequence[Callable[[Tell], Result]], cores: int, listen: Callable[..., None]
) -> list[Result]:
    """What a task tells reaches `listen` in this process, after the task's index."""
    processes = min(cores, len(tasks))
    if processes < 2 or sys.platform != "linux" or multiprocessing.current_process().daemon:
        return [_run(tasks, index, listen) for index in range(len(tasks))]
    context = multiprocessing.get_context("fork")
    pipes, workers = [], []
    try:
        for first in range(processes):
            reader, writer = context.Pipe(duplex=False)
            pipes.append(reader)
            share = range(first, len(tasks), processes)
            worker = context.Process(target=_work, args=(tasks, share, writer, pipes), daemon=True)
            worker.start()
            workers.append(worker)
            writer.close()
        return _gather(list(pipes), len(tasks), listen)
    finally:
        for worker in workers:
            worker.kill()
            worker.join()
        for reader in pipes:
            reader.close()


def _run(tasks: Sequence[Callable[[Tell], Result]], index: int, listen: Callable[..., None]) -> Result:
    return tasks[index](lambda *news: listen(index, *news))


def _work(
    tasks: Sequence[Callable[[Tell], Result]], share: range, writer: Connection, readers: list[Connection]
) -> None:
    # With these closed, the next report fails once the parent is gone, and that ends this process.
    for reader in readers:
        reader.close()
    try:
        for index in share:
            result = _run(tasks, index, lambda *news: writer.send(("news", news)))
            writer.send(("result", (index, result)))
    except (PropenseError, MemoryError) as error:
        writer.send(("error", error))
    except BrokenPipeError:
        return


def _gather(pipes: list[Connection], count: int, listen: Callable[..., None]) -> list[Any]:
    results = {}
    while pipes:
        for pipe in cast(list[Connection], wait(pipes)):
            try:
                kind, content = pipe.recv()
            except EOFError:
                pipes.remove(pipe)
                continue
            if kind == "error":
                raise content
            if kind == "news":
                listen(*content)
            else:
                results[content[0]] = content[1]
    if len(results) < count:
        raise ChildProcessError("A training process ended early, most likely for lack of memory.")
    return [results[index] for index in range(count)]
