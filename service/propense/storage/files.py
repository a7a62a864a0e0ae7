"""The store's folders. A file appears under its final name only when it is whole and on the disk."""

import fcntl
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from propense.errors import PropenseError, UnavailableError

DOUBT_SUFFIX = ".doubt"
_IN_USE = ".in-use"


class Files:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.datasets = self.root / "datasets"
        self.outputs = self.root / "outputs"
        self.temporary = self.root / "tmp"

    def create(self) -> None:
        with disk_errors():
            # Customer data is for the service's own user.
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            for folder in (self.datasets, self.outputs, self.temporary):
                folder.mkdir(exist_ok=True)

    def dataset(self, dataset_id: str) -> Path:
        return self.datasets / f"{dataset_id}.parquet"

    def output(self, job_id: str, attempt: int, part: str) -> Path:
        """Named by attempt, so that a worker which lost its job cannot overwrite the winner's file."""
        return self.outputs / f"{job_id}.{attempt}.{part}.parquet"

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder on the store's own disk, removed afterwards."""
        with disk_errors():
            folder = Path(tempfile.mkdtemp(dir=self.temporary))
            try:
                with (folder / _IN_USE).open("w") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX)
                    yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)

    def clear_dead_scratch(self, min_age: float) -> None:
        """A folder's lock ends with its process. The age covers the moment before the lock is taken."""
        with disk_errors():
            folders = [path for path in self.temporary.iterdir() if path.is_dir()]
        for folder in folders:
            with suppress(OSError):
                if is_older(folder, min_age) and not _is_locked(folder / _IN_USE):
                    shutil.rmtree(folder)

    @contextmanager
    def writing(self, final: Path) -> Iterator[Path]:
        """A temporary path whose file becomes `final` if the block ends well."""
        with self.scratch() as folder:
            draft = folder / final.name
            yield draft
            keep(draft, final)

    @contextmanager
    def in_doubt(self, dataset_id: str) -> Iterator[None]:
        """Marks the span in which a dataset's file may exist without its row.

        Only a marked file is ever swept as an orphan, so a wrong or older database costs no files.
        """
        mark = self.temporary / f"{dataset_id}{DOUBT_SUFFIX}"
        with disk_errors():
            mark.touch()
        try:
            yield
        finally:
            if not self.dataset(dataset_id).exists():
                mark.unlink(missing_ok=True)
        mark.unlink(missing_ok=True)


def is_older(path: Path, seconds: float) -> bool:
    """False for a file that another process has just removed."""
    with suppress(FileNotFoundError):
        return path.stat().st_mtime < time.time() - seconds
    return False


def _is_locked(path: Path) -> bool:
    try:
        with path.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def keep(draft: Path, final: Path) -> None:
    _sync(draft)
    draft.replace(final)
    _sync(final.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnavailableError(f"The store's disk cannot be used: {error.strerror or error}.") from error
    except Exception as error:
        # polars reports a failed write as an error of its own, with the system's code in its text.
        code = re.search(r"\(os error (\d+)\)", str(error))
        if code is None or isinstance(error, PropenseError):
            raise
        raise UnavailableError(f"The store's disk cannot be used: {os.strerror(int(code[1]))}.") from error
