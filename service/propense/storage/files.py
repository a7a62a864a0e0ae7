"""The store's folders. A file appears under its final name only when it is whole and on the disk."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from propense.errors import UnavailableError

DOUBT_SUFFIX = ".doubt"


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
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def writing(self, final: Path) -> Iterator[Path]:
        """A temporary path whose file becomes `final` if the block ends well."""
        with self.scratch() as folder:
            draft = folder / final.name
            yield draft
            _keep(draft, final)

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


def _keep(draft: Path, final: Path) -> None:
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
