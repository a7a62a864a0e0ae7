"""Local files: read in chunks, and written whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Literal, TypeAlias, cast, get_args

from propense.errors import InvalidInputError

FilePath: TypeAlias = str | os.PathLike[str]
Destination: TypeAlias = FilePath | IO[bytes]
TableFormat: TypeAlias = Literal["csv", "parquet", "jsonl"]

CHUNK_BYTES = 1 << 20


@contextmanager
def read_chunks(path: FilePath) -> Iterator[tuple[Iterator[bytes], int]]:
    """The chunks and their total size, which is 0 for a pipe."""
    with Path(path).expanduser().open("rb") as file:
        size = os.fstat(file.fileno()).st_size if file.seekable() else 0
        yield iter(lambda: file.read(CHUNK_BYTES), b""), size


@contextmanager
def writing(destination: Destination) -> Iterator[IO[bytes]]:
    if not isinstance(destination, str | os.PathLike):
        yield destination
        return
    path = Path(destination).expanduser()
    if path.exists() and not path.is_file():
        # A pipe or a device must be written to, not replaced.
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    draft = path.with_name(f".propense-{secrets.token_hex(4)}.part")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(destination)) from None
    try:
        if path.exists():
            shutil.copymode(path, draft)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def table_format(destination: Destination, chosen: str | None = None) -> TableFormat:
    """The chosen format, else the one that the file's name ends in; CSV where it has no ending."""
    ending = Path(destination).suffix[1:] if isinstance(destination, str | os.PathLike) else ""
    form = (chosen or ending or "csv").lower()
    if form not in get_args(TableFormat):
        raise InvalidInputError(f"A table cannot be written as {form!r}. Use .csv, .parquet or .jsonl.")
    return cast(TableFormat, form)
