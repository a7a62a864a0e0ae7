"""The database's tables. Times are seconds since 1970 by the database's clock."""

import secrets
from typing import Any, ClassVar, TypeAlias

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, LargeBinary, MetaData, Text, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

Document: TypeAlias = dict[str, Any]

HOUR = 3600


def new_id() -> str:
    return secrets.token_hex(8)


class Record(DeclarativeBase):
    # Named constraints let a later migration alter them on SQLite.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: Text,
        int: BigInteger,
        float: Double,
        bytes: LargeBinary,
        Document: JSON(none_as_null=True),
    }


class RevisionRecord(Record):
    """One row. It counts the changes to what API processes hold in memory, so that they poll one number."""

    __tablename__ = "revision"
    number: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)


class DatasetRecord(Record):
    __tablename__ = "datasets"
    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    ancestors: Mapped[str]
    """Ids joined by spaces, oldest first, so that descent outlives the deletion of a link."""
    rows: Mapped[int]
    column_count: Mapped[int]
    created_at: Mapped[float] = mapped_column(index=True)
    summary: Mapped[Document] = mapped_column(deferred=True)


class ModelRecord(Record):
    """Outlives the model's deletion, so that a version number is never reused."""

    __tablename__ = "models"
    name: Mapped[str] = mapped_column(primary_key=True)
    last_version: Mapped[int]
    last_firing: Mapped[Document | None]


class VersionRecord(Record):
    __tablename__ = "versions"
    __table_args__ = (UniqueConstraint("model", "number"),)
    id: Mapped[str] = mapped_column(primary_key=True)
    model: Mapped[str] = mapped_column(ForeignKey("models.name"))
    number: Mapped[int]
    format: Mapped[int]
    task: Mapped[str]
    dataset: Mapped[str | None]
    job: Mapped[str | None]
    created_at: Mapped[float]
    headline: Mapped[Document | None]
    policy: Mapped[Document]
    objective: Mapped[Document | None]


class PartRecord(Record):
    """An immutable piece of a version: a JSON document or an array."""

    __tablename__ = "version_parts"
    version_id: Mapped[str] = mapped_column(ForeignKey("versions.id", ondelete="CASCADE"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    checksum: Mapped[str]
    data: Mapped[bytes]


class AliasRecord(Record):
    __tablename__ = "aliases"
    model: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    version_id: Mapped[str] = mapped_column(ForeignKey("versions.id"), index=True)


class EventRecord(Record):
    __tablename__ = "history"
    model: Mapped[str] = mapped_column(primary_key=True)
    sequence: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[float]
    action: Mapped[str]
    alias: Mapped[str | None]
    version: Mapped[int | None]
    previous_version: Mapped[int | None]
    actor: Mapped[str]
    reason: Mapped[str | None]


class TrafficRecord(Record):
    """One hour of a version's drift histograms, summed over all API processes."""

    __tablename__ = "traffic"
    version_id: Mapped[str] = mapped_column(ForeignKey("versions.id", ondelete="CASCADE"), primary_key=True)
    hour: Mapped[int] = mapped_column(primary_key=True)
    counts: Mapped[bytes]


class JobRecord(Record):
    __tablename__ = "jobs"
    id: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    status: Mapped[str] = mapped_column(index=True)
    model: Mapped[str] = mapped_column(index=True)
    dataset: Mapped[str]
    version_id: Mapped[str | None]
    actor: Mapped[str]
    idempotency_key: Mapped[str | None] = mapped_column(unique=True)
    fingerprint: Mapped[str | None]
    attempt: Mapped[int]
    interruptions: Mapped[int]
    progress: Mapped[float]
    error: Mapped[str | None]
    created_at: Mapped[float] = mapped_column(index=True)
    started_at: Mapped[float | None]
    heartbeat_at: Mapped[float | None]
    finished_at: Mapped[float | None]
    request: Mapped[Document] = mapped_column(deferred=True)
    curve: Mapped[Document | None] = mapped_column(deferred=True)
    result: Mapped[Document | None]


class KeyRecord(Record):
    __tablename__ = "api_keys"
    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    scope: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[float]
    revoked_at: Mapped[float | None]
