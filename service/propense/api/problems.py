"""Errors as replies: RFC 9457 problem details, except under `/v2`, whose protocol has a form of its own."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from msgspec import json
from pydantic import BaseModel, ConfigDict
from starlette.exceptions import HTTPException
from starlette.responses import Response

from propense import errors
from propense.schemas.base import refusal

MEDIA_TYPE = "application/problem+json"
STATUSES: dict[type[errors.PropenseError], int] = {
    errors.InvalidInputError: 422,
    errors.TooLargeError: 413,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.UnauthenticatedError: 401,
    errors.ForbiddenError: 403,
    errors.BusyError: 429,
    errors.UnavailableError: 503,
}
NOT_HTTP = {"text/plain": {"schema": {"description": "A 400 for broken HTTP, or for a URL of over 64 kB."}}}
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "10"}, 503: {"Retry-After": "2"}}


class Problem(BaseModel):
    """It may also have `line`, `row`, `column`, `errors`, or the `option` and `choices` that settle it."""

    model_config = ConfigDict(extra="allow")

    type: str
    title: str
    status: int
    detail: str


def problem(
    path: str,
    status: int,
    detail: str,
    facts: Mapping[str, object] | None = None,
    headers: Mapping[str, str] | None = None,
) -> Response:
    # A request can hold half a surrogate pair, and the detail may quote it.
    detail = detail.encode(errors="replace").decode()
    headers = {**HEADERS.get(status, {}), **(headers or {})}
    if path.startswith("/v2"):
        status = 400 if status == 422 else status
        return Response(json.encode({"error": detail}), status, headers, "application/json")
    own = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    return Response(json.encode({**(facts or {}), **own}), status, headers, MEDIA_TYPE)


def explain_error(path: str, error: errors.PropenseError) -> Response:
    status = next((status for kind, status in STATUSES.items() if isinstance(error, kind)), 422)
    return problem(path, status, error.message, error.facts)


def documented_problems() -> dict[int | str, dict[str, Any]]:
    content = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
    return {
        "4XX": {"description": "The request is refused; `detail` says why.", "content": content | NOT_HTTP},
        503: {"description": "The database, the disk or a stored model cannot be used.", "content": content},
    }


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(errors.PropenseError)
    async def own_error(request: Request, error: errors.PropenseError) -> Response:
        return explain_error(request.scope["path"], error)

    @app.exception_handler(RequestValidationError)
    async def invalid_request(request: Request, error: RequestValidationError) -> Response:
        faults = [{**fault, "loc": fault["loc"][1:] or fault["loc"]} for fault in error.errors()]
        if faults[0]["type"] == "json_invalid":
            cause, place = faults[0]["ctx"]["error"], faults[0]["loc"][0]
            detail = f"The body is not valid JSON: {cause}, at character {place}."
            return problem(request.scope["path"], 422, detail)
        return explain_error(request.scope["path"], refusal(faults))

    @app.exception_handler(HTTPException)
    async def framework_error(request: Request, error: HTTPException) -> Response:
        # FastAPI wraps whatever goes wrong while it reads a body, our byte limit included.
        if isinstance(error.__cause__, errors.PropenseError):
            return explain_error(request.scope["path"], error.__cause__)
        detail = "There is no such route. /docs lists them." if error.status_code == 404 else error.detail
        return problem(request.scope["path"], error.status_code, detail, headers=error.headers)

    @app.exception_handler(Exception)
    async def fault(request: Request, _: Exception) -> Response:
        return internal_error(request.scope["path"])


def internal_error(path: str) -> Response:
    return problem(path, 500, "An internal error. The server's log has it under this reply's X-Request-ID.")
