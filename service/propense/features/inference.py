"""Translates the Open Inference Protocol to a question, and the answer back."""

import json
from dataclasses import dataclass
from typing import Any, Final

import msgspec
from pydantic import ValidationError

from propense.errors import InvalidInputError
from propense.features.catalog import Pointer
from propense.features.parcels import Parcel
from propense.features.prediction import cached_versions
from propense.features.questions import Question, check_row_count, question_from_columns
from propense.features.serving import Answer, LoadedVersion
from propense.features.traffic import Usage, count_usage
from propense.schemas.base import refusal
from propense.schemas.inference import Datatype, InferRequest, ModelMetadata, TensorHead
from propense.schemas.policies import POLICY_FIELDS
from propense.schemas.wording import listed, quoted
from propense.storage.store import Store
from propense.tables.tensors import DTYPES, count_rows, pack_texts, read_tensors

_INPUT_TYPES: Final[dict[str, Datatype]] = {"number": "FP64", "boolean": "BOOL"}


@dataclass(frozen=True, slots=True)
class Message:
    body: bytes
    json_length: int | None
    """Where binary tensors follow the JSON."""


def describe_model(version: LoadedVersion, numbers: list[int]) -> ModelMetadata:
    inputs = [
        TensorHead(name=column.name, datatype=_INPUT_TYPES.get(column.type, "BYTES"), shape=[-1])
        for column in version.signature.inputs
    ]
    outputs = [TensorHead(**head) for head in _output_heads(version, -1).values()]
    return ModelMetadata(name=version.name, versions=list(map(str, numbers)), inputs=inputs, outputs=outputs)


def read_inference(
    version: LoadedVersion, stored_policy: bytes, sent: Message, max_rows: int
) -> tuple[InferRequest, Question]:
    cut = len(sent.body) if sent.json_length is None else sent.json_length
    try:
        request = InferRequest.model_validate_json(sent.body[:cut])
    except ValidationError as error:
        raise refusal(error.errors()) from None
    check_row_count(count_rows(request.inputs), max_rows)
    columns = read_tensors(request.inputs, sent.body[cut:])
    policy = _policy(request.parameters or {}) or stored_policy
    return request, question_from_columns(version, columns, policy)


def write_inference(
    version: LoadedVersion, request: InferRequest, question: Question, answer: Answer
) -> Message:
    heads = _output_heads(version, len(question.rows))
    outputs, tail = [], []
    for name, is_binary in _wanted(request, list(heads)).items():
        values = _output_values(version, answer, name)
        if is_binary:
            tail.append(pack_texts(values) if isinstance(values, list) else values.tobytes())
            outputs.append(heads[name] | {"parameters": {"binary_data_size": len(tail[-1])}})
        else:
            outputs.append(heads[name] | {"data": values if isinstance(values, list) else values.tolist()})
    head = msgspec.json.encode(
        {
            "model_name": version.name,
            "model_version": str(version.number),
            "id": request.id or "",
            "parameters": {"warnings": " ".join(question.warnings)} if question.warnings else {},
            "outputs": outputs,
        }
    )
    return Message(b"".join([head, *tail]), len(head) if tail else None)


def infer_in_helper(
    store: Store, parcel: Parcel, pointer: Pointer, json_length: int | None
) -> tuple[int | None, Usage]:
    """The reply takes the request's place in the parcel. Returns the length of its JSON."""
    version, sent = cached_versions(store).get(pointer.version_id), Message(parcel.read(), json_length)
    request, question = read_inference(version, pointer.policy, sent, store.settings.max_predict_rows)
    answer = version.answer(question.rows, question.selector)
    reply = write_inference(version, request, question, answer)
    parcel.replace(reply.body)
    return reply.json_length, count_usage(version, question.rows, answer)


def _policy(parameters: dict[str, Any]) -> bytes | None:
    """Parameters hold only scalars, so a list, an object or the whole policy may come as JSON text."""
    given = {name: _parsed(name, parameters[name]) for name in parameters.keys() & {"policy", *POLICY_FIELDS}}
    named = given.pop("policy", {})
    policy = (named if isinstance(named, dict) else {"type": named}) | given
    if policy and "type" not in policy:
        raise InvalidInputError(f"The parameter {listed(sorted(policy))} needs `policy`, such as 'top_k'.")
    return json.dumps(policy, sort_keys=True).encode() if policy else None


def _parsed(name: str, value: Any) -> Any:
    if not (isinstance(value, str) and value.startswith(("{", "["))):
        return [value] if name == "exclude" and isinstance(value, str) else value
    try:
        return msgspec.json.decode(value)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InvalidInputError(f"The parameter {quoted(name)} is not valid JSON: {error}.") from None


def _output_heads(version: LoadedVersion, rows: int) -> dict[str, dict[str, Any]]:
    width = len(version.outputs.names)
    heads = [
        ("scores", "FP32", [rows, width]),
        ("selected", "BOOL", [rows, width]),
        ("labels", "BYTES", [width]),
    ]
    return {
        name: {"name": name, "datatype": datatype, "shape": shape}
        for name, datatype, shape in heads
        if name != "selected" or version.outputs.are_selectable
    }


def _wanted(request: InferRequest, offered: list[str]) -> dict[str, bool]:
    """By output, whether it goes as bytes."""
    all_binary = (request.parameters or {}).get("binary_data_output") is True
    wanted = {}
    for output in request.outputs or ():
        if output.name not in offered:
            raise InvalidInputError(f"There is no output {quoted(output.name)}. Ask for {listed(offered)}.")
        own = output.parameters.binary_data if output.parameters else None
        wanted[output.name] = all_binary if own is None else own
    return wanted or dict.fromkeys(offered, all_binary)


def _output_values(version: LoadedVersion, answer: Answer, name: str) -> Any:
    """Flat, row after row."""
    if name == "labels":
        return version.outputs.names
    if name == "selected" and answer.selection:
        return answer.selection.mask().ravel()
    return answer.scores.astype(DTYPES["FP32"], order="C").ravel()
