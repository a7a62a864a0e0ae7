"""Large bodies between an API process and its helpers.

Pickling one through a pipe copies it five times, and holds up the event loop for tens of milliseconds.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.reduction import DupFd
from typing import Any


class Parcel:
    """Bytes in a nameless file, which is in memory on Linux. Pickling passes on the file, not the bytes."""

    def __init__(self, content: bytes = b"", descriptor: int | None = None) -> None:
        if descriptor is None:
            descriptor = _nameless_file()
        self._file = os.fdopen(descriptor, "r+b", buffering=0)
        self.append(content)

    def close(self) -> None:
        self._file.close()

    __del__ = close

    @contextmanager
    def closed_on_error(self) -> Iterator[None]:
        """A traceback would keep the file until the next garbage collection."""
        try:
            yield
        except BaseException:
            self._file.truncate(0)
            self.close()
            raise

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (DupFd(self.fileno()),)

    def fileno(self) -> int:
        return self._file.fileno()

    def size(self) -> int:
        return os.fstat(self.fileno()).st_size

    def append(self, content: bytes) -> None:
        rest = memoryview(content)
        while rest:
            rest = rest[self._file.write(rest) :]

    def read(self) -> bytes:
        self._file.seek(0)
        return self._file.readall()

    def replace(self, content: bytes) -> None:
        self._file.seek(0)
        self.append(content)
        self._file.truncate()


def _nameless_file() -> int:
    if hasattr(os, "memfd_create"):
        return os.memfd_create("propense")
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())


def _received(handle: Any) -> Parcel:
    return Parcel(descriptor=handle.detach())
