"""Lists come in pages."""

from typing import Generic, TypeVar

from pydantic import Field

from propense.schemas.base import Shape

Item = TypeVar("Item")


class Paging(Shape):
    limit: int = Field(100, ge=1, le=10_000)
    offset: int = Field(0, ge=0, le=2**31)


class Page(Shape, Generic[Item]):
    items: list[Item]
    total: int
    """How many there are on all pages."""
