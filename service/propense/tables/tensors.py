"""Tensors of the Open Inference Protocol to columns of plain values, and arrays to their binary form."""

import struct
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, Final

import numpy as np

from propense.errors import InvalidInputError
from propense.schemas.inference import Datatype, Tensor
from propense.schemas.wording import quoted

DTYPES: Final[dict[Datatype, str]] = {
    "BOOL": "?", "UINT8": "u1", "UINT16": "<u2", "UINT32": "<u4", "UINT64": "<u8",
    "INT8": "i1", "INT16": "<i2", "INT32": "<i4", "INT64": "<i8", "FP16": "<f2", "FP32": "<f4", "FP64": "<f8",
}  # fmt: skip
_LENGTH: Final = struct.Struct("<I")


def count_rows(tensors: Sequence[Tensor]) -> int:
    for tensor in tensors:
        if not tensor.shape or tensor.shape[0] < 0 or tensor.shape[1:] not in ([], [1]):
            raise _refusal(tensor, f"has the shape {tensor.shape}. Send one tensor per column, [N] or [N, 1]")
        if tensor.shape[0] != tensors[0].shape[0]:
            raise _refusal(tensor, f"has {tensor.shape[0]} rows, and the first has {tensors[0].shape[0]}")
    return tensors[0].shape[0]


def read_tensors(tensors: Sequence[Tensor], tail: bytes) -> dict[str, list[Any]]:
    """`tail` is what follows the JSON. NaN and the empty string become None."""
    columns: dict[str, list[Any]] = {}
    start = 0
    for tensor in tensors:
        size = tensor.parameters.binary_data_size if tensor.parameters else None
        values = _from_json(tensor) if size is None else _from_bytes(tensor, tail[start : start + size])
        start += size or 0
        if len(values) != tensor.shape[0]:
            raise _refusal(tensor, f"has {len(values)} values for the shape {tensor.shape}")
        if tensor.name.strip() in columns:
            raise _refusal(tensor, "is given twice")
        columns[tensor.name.strip()] = values
    if start != len(tail):
        raise InvalidInputError(f"The tensors announce {start} bytes, and {len(tail)} follow the JSON.")
    return columns


def pack_texts(texts: Iterable[str]) -> bytes:
    return b"".join(_LENGTH.pack(len(data)) + data for data in map(str.encode, texts))


def _from_json(tensor: Tensor) -> list[Any]:
    values = tensor.data or []
    if values and all(type(value) is list for value in values):
        values = list(chain.from_iterable(values))
    return [None if value != value or value == "" else value for value in values]


def _from_bytes(tensor: Tensor, data: bytes) -> list[Any]:
    try:
        if tensor.datatype == "BYTES":
            return _unpack_texts(data)
        array = np.frombuffer(data, DTYPES[tensor.datatype])
    except UnicodeDecodeError:
        raise _refusal(tensor, "holds text that is not UTF-8") from None
    except (ValueError, struct.error):
        raise _refusal(
            tensor, f"has {len(data)} bytes, which are not whole {tensor.datatype} values"
        ) from None
    values: list[Any] = array.tolist()
    if array.dtype.kind == "f":
        for gap in np.isnan(array).nonzero()[0].tolist():
            values[gap] = None
    return values


def _unpack_texts(data: bytes) -> list[str | None]:
    texts, end, length_at = [], 0, _LENGTH.unpack_from
    while end < len(data):
        start = end + _LENGTH.size
        end = start + length_at(data, end)[0]
        texts.append(data[start:end].decode() or None)
    if end > len(data):
        raise ValueError
    return texts


def _refusal(tensor: Tensor, fault: str) -> InvalidInputError:
    return InvalidInputError(f"The input {quoted(tensor.name)} {fault}.")
