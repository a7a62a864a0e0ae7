"""HTTP: one way out for every request, and one way back for every error."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self, TypeVar

import httpx
import pydantic

from propense import errors
from propense.client.encoding import to_json, to_query
from propense.client.files import Destination, FilePath, read_chunks, writing
from propense.client.progress import progress_bar
from propense.schemas.pages import Page

Reply = TypeVar("Reply", bound=pydantic.BaseModel)

DEFAULT_URL = "http://127.0.0.1:8000"
PAGE_SIZE = 1000
CONNECT_SECONDS = 10

_LOOPBACK = ("127.0.0.1", "::1", "localhost")
_ERRORS: dict[int, type[errors.PropenseError]] = {
    401: errors.UnauthenticatedError,
    403: errors.ForbiddenError,
    404: errors.NotFoundError,
    409: errors.ConflictError,
    413: errors.TooLargeError,
    422: errors.InvalidInputError,
    429: errors.BusyError,
    **dict.fromkeys((502, 503, 504), errors.UnavailableError),
}


class UnreachableError(errors.UnavailableError):
    """No whole answer came from the server."""


class Connection:
    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float | None = 600,
        progress: bool | None = None,
    ) -> None:
        """`timeout` is the seconds of silence to put up with. `progress` is on where stderr is a terminal."""
        address = _read_address(url or os.environ.get("PROPENSE_URL") or DEFAULT_URL)
        key = (api_key or os.environ.get("PROPENSE_API_KEY", "")).strip()
        if not key.isprintable():
            raise errors.InvalidInputError("The API key has a line break or another control character in it.")
        self.url = str(address.copy_with(userinfo=b"")).rstrip("/")
        self.progress = bool(sys.stderr and sys.stderr.isatty()) if progress is None else progress
        self._http = httpx.Client(
            base_url=address,
            headers={b"Authorization": f"Bearer {key}".encode()} if key else {},
            timeout=httpx.Timeout(timeout, connect=CONNECT_SECONDS),
            # A proxy from the environment has another loopback than ours.
            trust_env=address.scheme == "https" or address.host not in _LOOPBACK,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    @contextmanager
    def _exchange(
        self, method: str, path: str, query: Mapping[str, Any] | None = None, **request: Any
    ) -> Iterator[httpx.Response]:
        """A successful response whose body is still to be read."""
        try:
            with self._http.stream(method, path, params=to_query(query or {}), **request) as response:
                if not response.is_success:
                    response.read()
                    raise _refusal(response)
                yield response
        except httpx.InvalidURL as error:
            raise errors.InvalidInputError(f"The request cannot be sent: {error}.") from None
        except httpx.RequestError as error:
            advice = " Is `propense serve` running there?" if isinstance(error, httpx.ConnectError) else ""
            raise UnreachableError(f"No whole answer from {self.url}: {error}.{advice}") from None

    def _send(
        self, method: str, path: str, query: Mapping[str, Any] | None = None, **request: Any
    ) -> httpx.Response:
        with self._exchange(method, path, query, **request) as response:
            response.read()
        return response

    def _get(self, shape: type[Reply], path: str, **query: Any) -> Reply:
        return parse(shape, self._send("GET", path, query))

    def _call(self, shape: type[Reply], method: str, path: str, body: object, **headers: str) -> Reply:
        headers["Content-Type"] = "application/json"
        return parse(shape, self._send(method, path, content=to_json(body), headers=headers))

    def _list(self, page: type[Page[Any]], path: str, limit: int | None, **query: Any) -> list[Any]:
        items: list[Any] = []
        offset = query.pop("offset", 0)
        while limit is None or len(items) < limit:
            size = PAGE_SIZE if limit is None else min(PAGE_SIZE, limit - len(items))
            reply = self._get(page, path, limit=size, offset=offset + len(items), **query)
            items += reply.items
            if len(reply.items) < size:
                break
        return items

    @contextmanager
    def _post_file(
        self, path: str, file: FilePath, query: Mapping[str, Any], **headers: str
    ) -> Iterator[httpx.Response]:
        with read_chunks(file) as (chunks, size), progress_bar("Sending", self.progress) as show:

            def counted() -> Iterator[bytes]:
                sent = 0
                for chunk in chunks:
                    yield chunk
                    sent += len(chunk)
                    show(sent / size if size else None)
                show(None, "Reading")

            # A stated length lets the server refuse a file that is too large before it is sent.
            headers |= {"Content-Length": str(size)} if size else {}
            with self._exchange("POST", path, query, content=counted(), headers=headers) as response:
                yield response

    def _download(self, path: str, destination: Destination, **query: Any) -> None:
        with (
            writing(destination) as file,
            progress_bar("Downloading", self.progress and not file.isatty()) as show,
            self._exchange("GET", path, query) as response,
        ):
            size = int(response.headers.get("Content-Length", 0))
            for chunk in response.iter_bytes():
                file.write(chunk)
                show(response.num_bytes_downloaded / size if size else None)


def parse(shape: type[Reply], response: httpx.Response) -> Reply:
    """Fields that a newer server has added are dropped."""
    try:
        return shape.model_validate_json(response.read(), extra="ignore")
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        raise errors.PropenseError(
            f"The reply to {response.url.path} is not one that this client knows ({fault['msg']}, at "
            f"{fault['loc']}). Check that the URL is a Propense server of this version."
        ) from None


def _read_address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url if "://" in url else f"http://{url}")
    except httpx.InvalidURL as error:
        raise errors.InvalidInputError(f"The server's URL cannot be read: {error}.") from None
    if address.scheme not in ("http", "https") or not address.host:
        raise errors.InvalidInputError(f"The server's URL must be like {DEFAULT_URL}.")
    return address


def _refusal(response: httpx.Response) -> errors.PropenseError:
    """The server's own message and facts; a proxy in between may send neither."""
    facts: dict[str, Any] = {"status": response.status_code}
    message = f"The server answered {response.status_code} {response.reason_phrase} to {response.url.path}."
    if response.headers.get("Content-Type") == "application/problem+json":
        facts = {name: fact for name, fact in response.json().items() if name not in ("type", "title")}
        message = facts.pop("detail", message)
    if response.status_code == 401:
        message += " The client and the command line take the key from PROPENSE_API_KEY."
    return _ERRORS.get(response.status_code, errors.PropenseError)(message, **facts)
