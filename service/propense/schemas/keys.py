"""API keys."""

from datetime import datetime
from typing import Literal, TypeAlias, get_args

from pydantic import Field

from propense.schemas.base import Shape

Scope: TypeAlias = Literal["predict", "read", "write", "admin"]
SCOPE_RANK = {scope: rank for rank, scope in enumerate(get_args(Scope))}


class KeyRequest(Shape):
    name: str = Field("key", min_length=1, max_length=100)
    """Who or what uses it. A model's history shows this name."""
    scope: Scope
    """Each scope includes those before it."""


class Key(KeyRequest):
    id: str
    created_at: datetime
    revoked_at: datetime | None


class NewKey(Key):
    key: str
    """The secret. Only its hash is stored, so it is shown this once."""
