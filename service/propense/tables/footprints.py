"""What a Parquet or Arrow file would unpack to, from its metadata, which polars does not show."""

import io
import struct
from typing import Any

_BYTES_PER_VALUE = 8

# Thrift's compact protocol, in which Parquet's footer is written.
_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _MAP, _STRUCT = range(1, 13)
_ROW_GROUPS, _COLUMNS, _COLUMN_FACTS, _VALUES, _UNCOMPRESSED_SIZE = 4, 1, 3, 5, 6

# FlatBuffers, in which Arrow's messages are written.
_HEADER_TYPE, _HEADER, _BODY_LENGTH = 1, 2, 3
_DICTIONARY_BATCH, _RECORD_BATCH = 2, 3
_DICTIONARY_DATA, _NODES, _BUFFERS, _COMPRESSION = 1, 1, 2, 3
_CONTINUATION = b"\xff\xff\xff\xff"


def unpacked_size(data: bytes) -> int:
    """Raises ValueError where the metadata is damaged."""
    try:
        return _parquet_size(data) if data.startswith(b"PAR1") else _arrow_size(data)
    except (struct.error, LookupError, TypeError, RecursionError, OverflowError) as error:
        raise ValueError("its metadata cannot be read") from error


def _parquet_size(data: bytes) -> int:
    if not data.endswith(b"PAR1"):
        raise ValueError("it does not end as a Parquet file does")
    footer = _thrift(io.BytesIO(data[-8 - int.from_bytes(data[-8:-4], "little") : -8]), _STRUCT)
    chunks = (column[_COLUMN_FACTS] for group in footer[_ROW_GROUPS] for column in group[_COLUMNS])
    return sum(max(abs(chunk[_UNCOMPRESSED_SIZE]), chunk[_VALUES] * _BYTES_PER_VALUE) for chunk in chunks)


def _varint(source: io.BytesIO) -> int:
    number = 0
    for shift in range(0, 70, 7):
        byte = source.read(1)[0]
        number |= (byte & 127) << shift
        if byte < 128:
            return number
    raise OverflowError


def _thrift(source: io.BytesIO, kind: int) -> Any:
    if kind in (_I16, _I32, _I64):
        zigzag = _varint(source)
        return (zigzag >> 1) ^ -(zigzag & 1)
    if kind == _BINARY:
        return source.read(_varint(source))
    if kind in (_TRUE, _FALSE, _BYTE, _DOUBLE):
        return source.read(8 if kind == _DOUBLE else 1)[0]
    if kind in (_LIST, _SET):
        size, item_kind = divmod(source.read(1)[0], 16)
        return [_thrift(source, item_kind) for _ in range(_varint(source) if size == 15 else size)]
    if kind != _STRUCT:
        raise TypeError
    fields, number = {}, 0
    while header := source.read(1)[0]:
        step, field_kind = divmod(header, 16)
        number = number + step if step else _thrift(source, _I16)
        # A field's header holds its value if that is a boolean.
        fields[number] = None if field_kind in (_TRUE, _FALSE) else _thrift(source, field_kind)
    return fields


def _arrow_size(data: bytes) -> int:
    position, size = data.index(_CONTINUATION) if _CONTINUATION in data[:128] else len(data), 0
    while data.startswith(_CONTINUATION, position) and (length := _read(data, "<I", position + 4)):
        message, body = _follow(data, position + 8), position + 8 + length
        kind = _read(data, "B", _field(data, message, _HEADER_TYPE))
        if kind in (_DICTIONARY_BATCH, _RECORD_BATCH):
            batch = _follow(data, _field(data, message, _HEADER))
            if kind == _DICTIONARY_BATCH:
                batch = _follow(data, _field(data, batch, _DICTIONARY_DATA))
            size += _batch_size(data, batch, body)
        position = body + _read(data, "<Q", _field(data, message, _BODY_LENGTH))
        if position > len(data):
            raise ValueError("its last batch is incomplete")
    return size


def _batch_size(data: bytes, batch: int, body: int) -> int:
    values = sum(length for length, _ in _pairs(data, _field(data, batch, _NODES)))
    buffers = _pairs(data, _field(data, batch, _BUFFERS))
    if _field(data, batch, _COMPRESSION):
        # A compressed buffer starts with its full length.
        buffers = [
            (offset, max(_read(data, "<q", body + offset), length)) for offset, length in buffers if length
        ]
    return max(values * _BYTES_PER_VALUE, sum(length for _, length in buffers))


def _read(data: bytes, form: str, position: int) -> int:
    """An absent field, at position 0, has the value 0."""
    return int(struct.unpack_from(form, data, position)[0]) if position else 0


def _follow(data: bytes, position: int) -> int:
    return position + _read(data, "<I", position)


def _field(data: bytes, table: int, index: int) -> int:
    slots = table - _read(data, "<i", table)
    offset = _read(data, "<H", slots + 4 + 2 * index) if 4 + 2 * index < _read(data, "<H", slots) else 0
    return table + offset if offset else 0


def _pairs(data: bytes, field: int) -> list[tuple[int, int]]:
    vector = _follow(data, field)
    return list(struct.iter_unpack("<QQ", data[vector + 4 : vector + 4 + 16 * _read(data, "<I", vector)]))
