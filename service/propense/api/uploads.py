"""Receives a file to disk, from a raw body or a multipart form, without holding it in memory."""

import shutil
from pathlib import Path

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from propense.errors import InvalidInputError

WRITE_BYTES = 1 << 20


async def receive_file(request: Request, destination: Path) -> str | None:
    """Returns the file's name, where the form gives one."""
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return await _receive_form(request, destination)
    with destination.open("wb") as file:
        pending = bytearray()
        async for chunk in request.stream():
            pending += chunk
            if len(pending) >= WRITE_BYTES:
                await run_in_threadpool(file.write, pending)
                pending.clear()
        file.write(pending)
    return None


async def _receive_form(request: Request, destination: Path) -> str | None:
    async with request.form(max_files=1) as form:
        upload = form.get("file")
        if not isinstance(upload, UploadFile):
            raise InvalidInputError("The form has no file in the field `file`. With curl: -F file=@table.csv")
        if others := [name for name in form if name != "file"]:
            raise InvalidInputError(f"Options go in the query, not in the form: ?{others[0][:100]}=...")
        with destination.open("wb") as file:
            await run_in_threadpool(shutil.copyfileobj, upload.file, file, WRITE_BYTES)
        return upload.filename[:200] if upload.filename else None
