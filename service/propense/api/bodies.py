"""A prediction's body on its way in and out, without Starlette's costlier request and response."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Mapping
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from propense.api.service import Service
from propense.features.parcels import Parcel

Result = TypeVar("Result")

_SENT_AT_ONCE = 1 << 20


class JsonBytes(Response):
    def __init__(self, body: bytes) -> None:
        self.body = body

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(self.body))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": self.body})


async def receive_body(receive: Receive, most: int) -> bytes | Parcel:
    """A body of more than `most` bytes goes piece by piece into a parcel, for a helper process."""
    body, parcel = b"", None
    while (message := await receive())["type"] == "http.request":
        body += message["body"]
        if parcel or len(body) > most:
            parcel = parcel or Parcel()
            parcel.append(body)
            body = b""
        if not message.get("more_body"):
            return parcel or body
    raise ClientDisconnect


async def in_helper(
    service: Service, function: Callable[..., Result], body: bytes | Parcel, *arguments: Any
) -> tuple[Parcel, Result]:
    """Calls `function(store, parcel, *arguments)`, which replaces the request in the parcel by the reply."""
    parcel = body if isinstance(body, Parcel) else Parcel(body)
    return parcel, await service.helpers.resident(function, parcel, *arguments)


def parcel_response(parcel: Parcel, media_type: str, headers: Mapping[str, str]) -> Response:
    size = parcel.size()

    async def pieces() -> AsyncIterator[bytes]:
        for start in range(0, size, _SENT_AT_ONCE):
            yield os.pread(parcel.fileno(), _SENT_AT_ONCE, start)
            await asyncio.sleep(0)

    return StreamingResponse(
        pieces(), headers={**headers, "Content-Length": str(size)}, media_type=media_type
    )
