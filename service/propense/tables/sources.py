"""Tells a file's format from its content, unpacks it, and hands it to that format's reader."""

import gzip
import io
import math
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import charset_normalizer
import fastexcel
import polars as pl

from propense.errors import InvalidInputError
from propense.schemas.reading import ReadLimits
from propense.schemas.wording import quoted
from propense.tables.columnar import read_columnar
from propense.tables.delimited import read_delimited
from propense.tables.json_text import read_json
from propense.tables.raw import RawTable, Request, check_size
from propense.tables.sheets import check_workbook, read_sheet

_CHUNK = 1 << 20
_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_COLUMNAR = (b"PAR1\x15", b"ARROW1\0", b"\xff\xff\xff\xff")
_WORKBOOK = (_ZIP, b"\xd0\xcf\x11\xe0")
# A fence or comment above the JSON is then refused as such, and not as a ragged table.
_JSON_START = re.compile(r'(?:(?:```|//|/\*|#).*\n)?\s*(\[\s*[\[\]{]|\{\s*["}])')
# By preference: text that is valid in an earlier one is next to never meant in a later one.
_ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252"]
# Ends on a whole character in each of them.
_TO_BOUNDARY = re.compile(rb"(?s)(?:....)*?..[\0-\x7f]{2}|.*")
_BINARY = re.compile(r"[\x01-\x08\x0e-\x19]")
_FORMATS = "Send CSV, TSV, xlsx, xls, Parquet, Arrow, JSON records or JSON Lines."
_DAMAGE = (
    pl.exceptions.PolarsError,
    pl.exceptions.PanicException,
    fastexcel.FastExcelError,
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    zlib.error,
    EOFError,
)


@contextmanager
def open_table(source: Path | bytes, request: Request) -> Iterator[RawTable]:
    """Batches are read lazily, so the libraries' errors are translated for as long as the table is open."""
    with ExitStack() as stack:
        file = io.BytesIO(source) if isinstance(source, bytes) else stack.enter_context(source.open("rb"))
        try:
            if packed := _packed_content(file):
                folder = None if isinstance(source, bytes) else source.parent
                spool = stack.enter_context(tempfile.TemporaryFile(dir=folder))
                yield _read(_unpack(packed, spool, request.limits), request)
            else:
                yield _read(file, request)
        except UnicodeError as error:
            raise _wrong_encoding(f"The text cannot be decoded: {error}.") from error
        except _DAMAGE as error:
            # A full disk, or a quota, is not the file's fault.
            if re.search(r"os error (27|28|122)\)", str(error)):
                raise
            reason = str(error).partition("\n")[0][:200]
            raise InvalidInputError(
                f"The file is damaged or cut short ({reason}). Save it again and send all of it."
            ) from error


def is_small_text(source: Path) -> bool:
    """Whether reading it takes little time and memory, which a packed file's size does not tell."""
    with source.open("rb") as file:
        return source.stat().st_size <= _CHUNK and not _magic(file).startswith(
            (_GZIP, *_COLUMNAR, *_WORKBOOK)
        )


def _magic(file: IO[bytes]) -> bytes:
    file.seek(0)
    magic = file.read(8)
    file.seek(0)
    return magic


def _packed_content(file: IO[bytes]) -> IO[bytes] | gzip.GzipFile | None:
    magic = _magic(file)
    if magic.startswith(_GZIP):
        return gzip.GzipFile(fileobj=file, mode="rb")
    if not magic.startswith(_ZIP):
        return None
    with _zip_errors():
        archive = zipfile.ZipFile(file)
        if "xl/workbook.xml" in archive.namelist():
            return None
        members = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(members) != 1:
            raise InvalidInputError(f"The file is a zip archive of {len(members)} files. {_FORMATS}")
        return archive.open(members[0])


@contextmanager
def _zip_errors() -> Iterator[None]:
    """zipfile reports passwords, unknown methods and bad offsets with errors that are not its own."""
    try:
        yield
    except (RuntimeError, ValueError, OSError) as error:
        raise zipfile.BadZipFile(str(error)) from error


def _unpack(packed: IO[bytes] | gzip.GzipFile, spool: IO[bytes], limits: ReadLimits) -> IO[bytes]:
    while chunk := packed.read(_CHUNK):
        check_size(spool.tell() + len(chunk), limits)
        spool.write(chunk)
    return spool


def _read(file: IO[bytes], request: Request) -> RawTable:
    check_size(file.seek(0, io.SEEK_END), request.limits)
    magic = _magic(file)
    if magic.startswith(_COLUMNAR):
        return read_columnar(file, request)
    if magic.startswith(_ZIP):
        with _zip_errors():
            check_workbook(zipfile.ZipFile(file), request.limits)
    if magic.startswith(_WORKBOOK):
        file.seek(0)
        return read_sheet(file.read(), request)
    return _read_text(file, request)


def _read_text(file: IO[bytes], request: Request) -> RawTable:
    encoding = request.options.encoding or _detect_encoding(file)
    file.seek(0)
    try:
        text = io.TextIOWrapper(file, encoding)
    except (LookupError, ValueError) as error:
        raise _wrong_encoding(f"There is no text encoding {quoted(encoding)}.") from error
    start = text.read(2000)

    def rewind() -> IO[str]:
        text.seek(0)
        if start.startswith("\ufeff"):
            text.read(1)
        return text

    if start.count("\0") > len(start) // 3:
        raise _wrong_encoding(
            f"The file is not UTF-8, UTF-16 with its byte order mark, or cp1252. {_FORMATS}"
        )
    content = start.lstrip("\ufeff \t\n")
    if len(_BINARY.findall(start)) > 8 or content.lower().startswith(
        ("%pdf", "bzh9", "<!doctype", "<html", "<?xml")
    ):
        raise InvalidInputError(f"The file is not a table in a known format. {_FORMATS}")
    table = read_json(rewind(), request) if _JSON_START.match(content) else read_delimited(rewind, request)
    if encoding != "utf_8" and not request.options.encoding:
        table.notes.insert(0, f"The text was read as {encoding}; set encoding if letters look wrong.")
    return table


def _detect_encoding(file: IO[bytes]) -> str:
    matches = charset_normalizer.from_bytes(
        _telling_part(file), cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    fitting = [name for match in matches for name in match.could_be_from_charset]
    if not fitting:
        raise _wrong_encoding(f"The file is not UTF-8, UTF-16 or cp1252 text. {_FORMATS}")
    return min(fitting, key=_ENCODINGS.index)


def _telling_part(file: IO[bytes]) -> bytes:
    """The first stretch that is not plain ASCII, however far down it lies."""
    while (part := file.read(_CHUNK)) and part.isascii():
        pass
    rest = _TO_BOUNDARY.match(file.read(_CHUNK))
    return part + (rest[0] if rest else b"")


def _wrong_encoding(cause: str) -> InvalidInputError:
    return InvalidInputError(
        f"{cause} Save it as UTF-8, or set encoding to its code page.",
        option="encoding",
        choices=["utf-8", "utf-16-le", "cp1252", "cp1250", "cp1251", "shift_jis", "gb18030"],
    )
