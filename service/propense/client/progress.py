"""A progress bar on stderr, which leaves nothing behind."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol


class Show(Protocol):
    def __call__(self, share: float | None, label: str | None = None) -> None:
        """`share` is from 0 to 1, or None where it cannot be known."""


@contextmanager
def progress_bar(label: str, visible: bool) -> Iterator[Show]:
    if not visible:
        yield lambda share, label=None: None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(label, total=None)

        def show(share: float | None, label: str | None = None) -> None:
            # `update` takes a total of None to mean "as before".
            bar.tasks[0].total = None if share is None else 1
            bar.update(task, completed=share or 0, description=label)

        yield show
