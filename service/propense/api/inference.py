"""The Open Inference Protocol, with Triton's binary tensor extension."""

from collections.abc import Callable
from importlib.metadata import version as package_version
from typing import Any, TypeVar

from fastapi import APIRouter, Request, Response

from propense.api.bodies import in_helper, parcel_response, receive_body
from propense.api.dependencies import TheService
from propense.api.formats import BINARY
from propense.api.predictions import LOOP_MULTIPLICATIONS
from propense.api.problems import NOT_HTTP
from propense.api.service import Service
from propense.errors import InvalidInputError
from propense.features.catalog import Pointer
from propense.features.inference import (
    Message,
    describe_model,
    infer_in_helper,
    read_inference,
    write_inference,
)
from propense.features.serving import LoadedVersion
from propense.schemas.inference import InferReply, ModelMetadata

Handler = TypeVar("Handler", bound=Callable[..., Any])

JSON_LENGTH = "inference-header-content-length"
LOOP_BYTES = 256 * 1024
"""Tensors are denser than records, so fewer bytes fill the same few milliseconds."""

_ERROR = {"type": "object", "required": ["error"], "properties": {"error": {"type": "string"}}}
_REFUSAL: dict[str, Any] = {
    "description": "Refused.",
    "content": {"application/json": {"schema": _ERROR}, **NOT_HTTP},
}
_BODY = {
    "required": True,
    "content": {
        "application/json": {"schema": {"$ref": "#/components/schemas/InferRequest"}},
        "application/octet-stream": BINARY,
    },
}

router = APIRouter(prefix="/v2", tags=["Open Inference Protocol"], responses={"4XX": _REFUSAL, 503: _REFUSAL})


def _model_route(method: str, suffix: str, **options: Any) -> Callable[[Handler], Handler]:
    """Registers a handler with and without a version in its path."""

    def register(handler: Handler) -> Handler:
        for names in (["name"], ["name", "version"]):
            path = "/models/{name}" + "/versions/{version}" * (len(names) - 1) + suffix
            parameters = [
                {"name": name, "in": "path", "required": True, "schema": {"type": "string"}} for name in names
            ]
            extra = {"parameters": parameters} | ({"requestBody": _BODY} if method == "POST" else {})
            name = handler.__name__ + "_by_version" * (len(names) - 1)
            router.add_api_route(path, handler, methods=[method], name=name, openapi_extra=extra, **options)
        return handler

    return register


async def _resolve(request: Request) -> tuple[LoadedVersion, Pointer]:
    """A version may be a number or an alias."""
    service: Service = request.scope["service"]
    return await service.resolve(request.scope["snapshot"], "@".join(request.path_params.values()))


@router.get("")
@router.get("/", include_in_schema=False)
async def server_metadata() -> dict[str, Any]:
    return {"name": "propense", "version": package_version("propense"), "extensions": ["binary_tensor_data"]}


@router.get("/health/live")
async def server_live() -> dict[str, bool]:
    return {"live": True}


@router.get("/health/ready")
async def server_ready(service: TheService) -> dict[str, bool]:
    await service.await_snapshot()
    # The specification's text says `live`, and KServe's client reads `ready`.
    return {"live": True, "ready": True}


@_model_route("GET", "")
async def model_metadata(request: Request) -> ModelMetadata:
    version, _ = await _resolve(request)
    return describe_model(version, request.scope["snapshot"].numbers(version.name))


@_model_route("GET", "/ready")
async def model_ready(request: Request) -> dict[str, Any]:
    version, _ = await _resolve(request)
    return {"name": version.name, "ready": True}


@_model_route(
    "POST",
    "/infer",
    response_model=InferReply,
    responses={200: {"content": {"application/octet-stream": BINARY}}},
)
async def infer(request: Request) -> Response:
    """One input tensor per column. The outputs are `scores`, `selected` and `labels`."""
    service: Service = request.scope["service"]
    version, pointer = await _resolve(request)
    json_length, body = _json_length(request), await receive_body(request.receive, LOOP_BYTES)
    if isinstance(body, bytes):
        sent = Message(body, json_length)
        asked, question = read_inference(version, pointer.policy, sent, service.settings.max_predict_rows)
        if len(question.rows) * version.parameters <= LOOP_MULTIPLICATIONS:
            reply = write_inference(version, asked, question, await service.batcher.answer(version, question))
            media_type, headers = _framing(reply.json_length)
            return Response(reply.body, 200, headers, media_type)
    parcel, (json_length, usage) = await in_helper(service, infer_in_helper, body, pointer, json_length)
    service.traffic.add(usage)
    return parcel_response(parcel, *_framing(json_length))


def _framing(json_length: int | None) -> tuple[str, dict[str, str]]:
    if json_length is None:
        return "application/json", {}
    return "application/octet-stream", {JSON_LENGTH: str(json_length)}


def _json_length(request: Request) -> int | None:
    headers = request.scope["header_map"]
    if headers.get(b"content-encoding", b"identity") != b"identity":
        raise InvalidInputError("Compressed requests are not read. Send the body without Content-Encoding.")
    given = headers.get(JSON_LENGTH.encode())
    if given is not None and not (given.isdigit() and len(given) < 19):
        raise InvalidInputError("Inference-Header-Content-Length must be the JSON's length in bytes.")
    return None if given is None else int(given)
