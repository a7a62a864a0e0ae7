"""References to versions: `name`, `name@3` or `name@alias`."""

import re

from sqlalchemy import select
from sqlalchemy.orm import Session

from propense.errors import NotFoundError
from propense.schemas.versions import ALIAS_NAME, LIVE, MODEL_NAME
from propense.storage.records import AliasRecord, VersionRecord

_REF = re.compile(rf"({MODEL_NAME})(?:@(?:([0-9]{{1,9}})|({ALIAS_NAME})))?")


def parse_ref(ref: str) -> tuple[str, int | str]:
    """The model's name, and a version number or an alias."""
    match = _REF.fullmatch(ref)
    if not match:
        raise NotFoundError(f"'{ref[:200]}' names no model. Write name, name@3 or name@alias.")
    name, number, alias = match.groups()
    return name, int(number) if number else alias or LIVE


def not_found(name: str, which: int | str, model_exists: bool) -> NotFoundError:
    if not model_exists:
        return NotFoundError(f"There is no model '{name}'. GET /v1/models lists them.")
    if which == LIVE:
        return NotFoundError(
            f"Model '{name}' has no live version. Name one as {name}@NUMBER, "
            f"or promote one with PUT /v1/models/{name}/aliases/{LIVE}."
        )
    kind = "version" if isinstance(which, int) else "alias"
    return NotFoundError(
        f"Model '{name}' has no {kind} '{which}'. GET /v1/models/{name}/versions lists them."
    )


def look_up(session: Session, name: str, which: int | str) -> VersionRecord | None:
    versions = select(VersionRecord).where(VersionRecord.model == name)
    if isinstance(which, int):
        return session.scalar(versions.where(VersionRecord.number == which))
    return session.scalar(versions.join(AliasRecord).where(AliasRecord.name == which))


def find_version(session: Session, ref: str) -> VersionRecord:
    name, which = parse_ref(ref)
    version = look_up(session, name, which)
    if version is None:
        raise not_found(name, which, _exists(session, name))
    return version


def version_by_id(session: Session, version_id: str | None) -> VersionRecord:
    version = session.get(VersionRecord, version_id or "")
    if version is None:
        raise NotFoundError("The model's version has been deleted.")
    return version


def require_model(session: Session, name: str) -> None:
    if not _exists(session, name):
        raise not_found(name, LIVE, model_exists=False)


def _exists(session: Session, name: str) -> bool:
    return session.scalar(select(VersionRecord.id).where(VersionRecord.model == name).limit(1)) is not None
