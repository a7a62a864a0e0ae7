"""A prediction's body on its way in and out, without Starlette's costlier request and response."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import closing
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect
from starlette.responses import Response, StreamingResponse
from starlette.types import Message, Receive, Scope, Send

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
    body, has_more = b"", True
    while has_more and len(body) <= most:
        piece, has_more = _piece(await receive())
        body += piece
    if len(body) <= most:
        return body
    parcel = Parcel(body)
    with parcel.closed_on_error():
        while has_more:
            piece, has_more = _piece(await receive())
            parcel.append(piece)
    return parcel


def _piece(message: Message) -> tuple[bytes, bool]:
    if message["type"] != "http.request":
        raise ClientDisconnect
    return message["body"], message["more_body"]


async def in_helper(
    service: Service, function: Callable[..., Result], body: bytes | Parcel, *arguments: Any
) -> tuple[Parcel, Result]:
    """Calls `function(store, parcel, *arguments)`, which replaces the request in the parcel by the reply."""
    parcel = body if isinstance(body, Parcel) else Parcel(body)
    with parcel.closed_on_error():
        return parcel, await service.helpers.resident(function, parcel, *arguments)


def parcel_response(parcel: Parcel, media_type: str, headers: Mapping[str, str]) -> Response:
    size = parcel.size()

    async def pieces() -> AsyncIterator[bytes]:
        with closing(parcel):
            for start in range(0, size, _SENT_AT_ONCE):
                yield os.pread(parcel.fileno(), _SENT_AT_ONCE, start)
                await asyncio.sleep(0)

    return StreamingResponse(
        pieces(), headers={**headers, "Content-Length": str(size)}, media_type=media_type
    )
