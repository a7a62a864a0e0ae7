"""Python values as JSON, and names as pieces of a URL."""

import datetime
import sys
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import msgspec
import pydantic
import pydantic_core

from propense.errors import InvalidInputError


def to_json(value: object) -> bytes:
    """NaN, NA and NaT are gaps. An infinity is not: it goes as text, for the server to refuse by name."""
    plain = msgspec.to_builtins(value, enc_hook=_plain)
    return pydantic_core.to_json(plain, inf_nan_mode="strings").replace(b':"NaN"', b":null")


def _plain(value: Any) -> object:
    pandas = sys.modules.get("pandas")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, pydantic.BaseModel):
        return value.model_dump(mode="json")
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    # numpy's dates would come out of `tolist` as nanoseconds.
    if hasattr(value, "tolist") and type(value).__name__ != "datetime64":
        return value.tolist()
    return str(value)


def given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def to_query(fields: Mapping[str, Any]) -> dict[str, Any]:
    """A condition or a policy goes as JSON, and a list repeats its name."""
    as_json = {"where", "policy"}
    return {
        name: to_json(value).decode() if name in as_json else value for name, value in given(**fields).items()
    }


def route(*pieces: str) -> str:
    """A server decodes a quoted slash before it routes, so a name with one could reach another call."""
    for piece in pieces:
        if "/" in piece or not piece.strip("."):
            raise InvalidInputError(
                f"{piece!r} cannot be a name or an id: it is empty, dots, or has a slash."
            )
    return "/v1/" + "/".join(quote(piece, safe="@", errors="replace") for piece in pieces)
