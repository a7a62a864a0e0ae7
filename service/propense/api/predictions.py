"""Live predictions. Small ones are answered on the event loop, larger ones beside it."""

import asyncio
import json
from functools import lru_cache
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError
from starlette.datastructures import QueryParams
from starlette.types import Receive, Scope

from propense.api.bodies import JsonBytes, in_helper, parcel_response, receive_body
from propense.api.dependencies import Ref, TheService
from propense.api.formats import BINARY, MEDIA_TYPES, preferred_format
from propense.api.service import Service
from propense.features.parcels import Parcel
from propense.features.prediction import Reply, Wish, is_json, predict_in_helper
from propense.features.prediction import predict as predict_whole
from propense.features.questions import read_question
from propense.features.replies import write_reply
from propense.features.request_schema import request_schema
from propense.features.serving import LoadedVersion
from propense.schemas.base import refusal
from propense.schemas.predictions import PredictOptions, PredictReply

LOOP_BYTES = 768 * 1024
"""JSON up to this size decodes in a few milliseconds."""
LOOP_MULTIPLICATIONS = 150_000_000

router = APIRouter(tags=["Predictions"])
_TABLES = {media_type: BINARY for form, media_type in MEDIA_TYPES.items() if form != "json"}


@router.post(
    "/v1/models/{ref}/predict",
    response_model=PredictReply,
    responses={200: {"content": _TABLES}},
    openapi_extra={
        "parameters": [
            {"name": name, "in": "query", "schema": schema}
            for name, schema in PredictOptions.model_json_schema()["properties"].items()
        ],
        "requestBody": {
            "required": True,
            "content": {
                "application/json": {"schema": {"$ref": "#/components/schemas/PredictRequest"}},
                **_TABLES,
            },
        },
    },
)
async def predict(ref: Ref, request: Request) -> Response:
    """Scores rows and selects among the outputs. `Accept` chooses the reply's format."""
    return await respond(ref, request.scope, request.receive)


async def respond(ref: str, scope: Scope, receive: Receive) -> Response:
    service: Service = scope["service"]
    headers = scope["header_map"]
    version, pointer = await service.resolve(scope["snapshot"], ref)
    body = await receive_body(receive, LOOP_BYTES)
    wish = _read_wish(scope["query_string"], headers.get(b"content-type", b""), headers.get(b"accept", b""))
    form, options = wish.reply_format, wish.options
    if isinstance(body, Parcel):
        parcel, reply = await in_helper(service, predict_in_helper, body, pointer, wish)
        return parcel_response(parcel, MEDIA_TYPES[form], _finish(service, version, reply, wish))
    if form == "json" and is_json(wish.sent_as, body) and not options.trial:
        question = read_question(version, pointer.policy, body, True, options, service.settings)
        if not question.explain and len(question.rows) * version.parameters <= LOOP_MULTIPLICATIONS:
            answer = await service.batcher.answer(version, question)
            return JsonBytes(write_reply(version, question, answer, form))
    reply = await asyncio.to_thread(predict_whole, version, pointer.policy, body, wish, service.settings)
    return Response(reply.body, headers=_finish(service, version, reply, wish), media_type=MEDIA_TYPES[form])


ROUTE = router.routes[0]


@router.get("/v1/models/{ref}/schema")
async def input_schema(ref: Ref, request: Request, service: TheService) -> dict[str, Any]:
    """The JSON Schema of this model's prediction request, with an example."""
    version, _ = await service.resolve(request.scope["snapshot"], ref)
    return request_schema(version)


@lru_cache(maxsize=64)
def _read_wish(query: bytes, content_type: bytes, accept: bytes) -> Wish:
    given = QueryParams(query)
    try:
        options = PredictOptions.model_validate(
            {name: given.getlist(name) if name in ("missing", "type") else given[name] for name in given}
        )
    except ValidationError as error:
        raise refusal(error.errors()) from None
    return Wish(preferred_format(content_type), options, preferred_format(accept) or "json")


def _finish(service: Service, version: LoadedVersion, reply: Reply, wish: Wish) -> dict[str, str]:
    """Counts the reply, and gives its headers."""
    if not wish.options.trial:
        service.traffic.add(reply.usage)
    headers = {"Propense-Model": version.name, "Propense-Version": str(version.number)}
    if reply.warnings and wish.reply_format != "json":
        # As ASCII JSON, no value can break out of the header; proxies refuse headers of more than a few kB.
        headers["Propense-Warnings"] = json.dumps([warning[:200] for warning in reply.warnings[:3]])
    return headers
