"""A version's documents and arrays as checksummed bytes: JSON and `.npy`, never pickle."""

import hashlib
import io
from collections.abc import Mapping
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from sqlalchemy.orm import Session

from propense.errors import UnavailableError
from propense.storage.records import PartRecord, VersionRecord

FORMAT = 1

Part: TypeAlias = BaseModel | NDArray[Any]
DocumentShape = TypeVar("DocumentShape", bound=BaseModel)


def array_bytes(array: NDArray[Any]) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def bytes_array(data: bytes) -> NDArray[Any]:
    array: NDArray[Any] = np.load(io.BytesIO(data), allow_pickle=False)
    return array


def add_parts(session: Session, version: VersionRecord, parts: Mapping[str, Part]) -> None:
    for name, part in parts.items():
        data = part.model_dump_json().encode() if isinstance(part, BaseModel) else array_bytes(part)
        checksum = hashlib.sha256(data).hexdigest()
        session.add(PartRecord(version_id=version.id, name=name, data=data, checksum=checksum))


def read_array(session: Session, version: VersionRecord, name: str) -> NDArray[Any]:
    return bytes_array(_read(session, version, name))


def read_document(
    session: Session, version: VersionRecord, name: str, shape: type[DocumentShape]
) -> DocumentShape:
    return shape.model_validate_json(_read(session, version, name))


def _read(session: Session, version: VersionRecord, name: str) -> bytes:
    label = f"{version.model}@{version.number}"
    if version.format > FORMAT:
        raise UnavailableError(
            f"{label} is stored in format {version.format}, newer than this release's {FORMAT}. "
            "Upgrade Propense."
        )
    part = session.get(PartRecord, (version.id, name))
    if part and isinstance(part.data, bytes) and hashlib.sha256(part.data).hexdigest() == part.checksum:
        return part.data
    raise UnavailableError(
        f"{label} is corrupt: its stored '{name}' is missing or fails its checksum. "
        "Roll back, train again or restore a backup."
    )
