"""The Open Inference Protocol's messages. Clients add fields of their own, so unknown ones are ignored."""

from typing import Any, Literal, TypeAlias

from pydantic import ConfigDict, Field, NonNegativeInt

from propense.schemas.base import Shape

Datatype: TypeAlias = Literal[
    "BOOL", "UINT8", "UINT16", "UINT32", "UINT64", "INT8", "INT16", "INT32", "INT64",
    "FP16", "FP32", "FP64", "BYTES",
]  # fmt: skip


class _Message(Shape):
    model_config = ConfigDict(extra="ignore", allow_inf_nan=True)


class TensorOptions(_Message):
    binary_data_size: NonNegativeInt | None = None
    """The tensor's bytes follow the JSON, in the order of the tensors."""
    binary_data: bool | None = None
    """Asks for an output as bytes."""


class TensorHead(_Message):
    name: str
    datatype: Datatype
    shape: list[int] = Field(max_length=8)


class Tensor(TensorHead):
    parameters: TensorOptions | None = None
    data: list[Any] | None = None


class WantedOutput(_Message):
    name: str
    parameters: TensorOptions | None = None


class InferRequest(_Message):
    id: str | None = None
    parameters: dict[str, Any] | None = None
    """`policy` names the policy's type, and its fields stand beside it. Lists and objects are JSON text."""
    inputs: list[Tensor] = Field(min_length=1)
    """One per column, shaped [N] or [N, 1]."""
    outputs: list[WantedOutput] | None = None


class InferReply(_Message):
    model_name: str
    model_version: str
    id: str
    parameters: dict[str, str] = {}
    outputs: list[Tensor]


class ModelMetadata(_Message):
    name: str
    versions: list[str]
    platform: str = "propense_mlp"
    inputs: list[TensorHead]
    outputs: list[TensorHead]
