"""The base of every pydantic shape."""

from pydantic import BaseModel, ConfigDict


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
