"""The base of every pydantic shape, and how its refusals are worded."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict

from propense.errors import InvalidInputError

MAX_FAULTS_NAMED = 10


class Shape(BaseModel):
    """Refuses unknown fields and non-finite numbers. The docstring under a field is its API description."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        # Each process builds only the validators that it uses, which shortens its start.
        defer_build=True,
    )


def as_sent(request: Shape) -> dict[str, Any]:
    """Only the fields that were given, since a preset fills in the others."""
    return request.model_dump(mode="json", exclude_unset=True)


def refusal(faults: Sequence[Mapping[str, Any]], *within: str) -> InvalidInputError:
    """Pydantic's faults as one error that names each field."""
    named = []
    for fault in faults[:MAX_FAULTS_NAMED]:
        field = ".".join(str(part)[:100] for part in (*within, *fault["loc"]))
        is_unknown = fault["type"] == "extra_forbidden"
        cause = (
            "no such field; check its spelling" if is_unknown else fault["msg"].removeprefix("Value error, ")
        )
        named.append({"field": field, "cause": cause})
    detail = "; ".join(f"{each['field']}: {each['cause']}".removeprefix(": ") for each in named)
    return InvalidInputError(detail, errors=named)
