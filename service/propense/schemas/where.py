"""Which of a dataset's rows a request uses."""

from typing import Annotated, Any, Self, TypeAlias

from pydantic import ConfigDict, Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from propense.schemas.base import Shape

Value: TypeAlias = bool | int | float | Annotated[str, Field(max_length=10_000)]


class Condition(Shape):
    """A row passes when all the given comparisons hold. A gap passes none."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    eq: Value | None = None
    in_: list[Value] | None = Field(default=None, alias="in", min_length=1, max_length=100_000)
    lt: Value | None = None
    lte: Value | None = None
    gt: Value | None = None
    gte: Value | None = None

    @model_validator(mode="after")
    def _compares_something(self) -> Self:
        if all(value is None for _, value in self):
            raise ValueError("give a value for at least one of eq, in, lt, lte, gt and gte")
        return self

    # A return annotation would replace the fields in the OpenAPI document.
    @model_serializer(mode="wrap")
    def _given_only(self, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        fields: dict[str, Any] = serialize(self)
        return {name: value for name, value in fields.items() if value is not None}


Where: TypeAlias = dict[str, Condition]
