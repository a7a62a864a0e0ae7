"""Live predictions. Small ones are answered on the event loop, larger ones beside it."""

import asyncio
import json
from functools import lru_cache
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError
from starlette.datastructures import QueryParams

from propense.api.dependencies import Ref, TheService
from propense.api.formats import BINARY, MEDIA_TYPES, preferred_format
from propense.api.service import Service
from propense.features.prediction import Reply, Wish, predict_in_helper
from propense.features.prediction import predict as predict_whole
from propense.features.questions import read_question
from propense.features.replies import ReplyFormat, write_reply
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
    scope = request.scope
    service: Service = scope["service"]
    headers = scope["header_map"]
    version, pointer = await service.resolve(scope["snapshot"], ref)
    body = await request.body()
    options = _read_query(scope["query_string"])
    form = preferred_format(headers.get(b"accept", b"")) or "json"
    sent_as = preferred_format(headers.get(b"content-type", b""))
    is_json = sent_as == "json" or (sent_as is None and body[:64].lstrip().startswith(b"{"))

    if len(body) > LOOP_BYTES:
        reply = await service.helpers.resident(predict_in_helper, pointer, body, Wish(is_json, options, form))
        return _finish(service, version, reply, form, options)
    if is_json and form == "json" and not options.trial:
        question = read_question(version, pointer.policy, body, is_json, options, service.settings)
        if not question.explain and len(question.rows) * version.parameters <= LOOP_MULTIPLICATIONS:
            answer = await service.batcher.answer(version, question)
            return Response(write_reply(version, question, answer, form), media_type="application/json")
    wish = Wish(is_json, options, form)
    reply = await asyncio.to_thread(predict_whole, version, pointer.policy, body, wish, service.settings)
    return _finish(service, version, reply, form, options)


ROUTE = router.routes[0]


@router.get("/v1/models/{ref}/schema")
async def input_schema(ref: Ref, request: Request, service: TheService) -> dict[str, Any]:
    """The JSON Schema of this model's prediction request, with an example."""
    version, _ = await service.resolve(request.scope["snapshot"], ref)
    return request_schema(version)


@lru_cache(maxsize=64)
def _read_query(query: bytes) -> PredictOptions:
    given = QueryParams(query)
    try:
        return PredictOptions.model_validate(
            {name: given.getlist(name) if name in ("missing", "type") else given[name] for name in given}
        )
    except ValidationError as error:
        raise refusal(error.errors()) from None


def _finish(
    service: Service, version: LoadedVersion, reply: Reply, form: ReplyFormat, options: PredictOptions
) -> Response:
    if not options.trial:
        service.traffic.add(reply.usage)
    headers = {"Propense-Model": version.name, "Propense-Version": str(version.number)}
    if reply.warnings and form != "json":
        # As ASCII JSON, no value can break out of the header; proxies refuse headers of more than a few kB.
        headers["Propense-Warnings"] = json.dumps([warning[:200] for warning in reply.warnings[:3]])
    return Response(reply.body, headers=headers, media_type=MEDIA_TYPES[form])
