"""One model's prediction request, as a JSON Schema."""

from typing import Any

from propense.features.serving import LoadedVersion
from propense.schemas.predictions import PredictRequest
from propense.schemas.signature import InputColumn

MAX_EXAMPLE_LEVELS = 50
_JSON_TYPES = {"number": "number", "boolean": "boolean", "category": "string", "date": "string"}


def request_schema(version: LoadedVersion) -> dict[str, Any]:
    signature = version.signature
    columns = {column.name: _column_schema(column) for column in signature.inputs}
    row = {"type": "object", "required": list(columns), "properties": columns}
    if signature.id_column:
        columns[signature.id_column] = {"description": "Echoed as `id`."}
    schema = PredictRequest.model_json_schema()
    schema["properties"]["rows"]["items"] = row
    return schema | {
        "title": f"{version.name}@{version.number}",
        "examples": [{"rows": [version.reference.typical.record]}],
    }


def _column_schema(column: InputColumn) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": [_JSON_TYPES[column.type], "null"]}
    if column.type == "category":
        schema["examples"] = column.levels[:MAX_EXAMPLE_LEVELS]
    elif column.type == "date":
        schema["description"] = "An ISO 8601 date or time, or one spelled as in the training file."
    return schema
