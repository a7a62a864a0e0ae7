"""Making, listing and revoking API keys."""

import hashlib
import os
import secrets
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from propense.errors import NotFoundError
from propense.schemas.keys import Key, KeyRequest, NewKey
from propense.schemas.pages import Page, Paging
from propense.storage.database import announce_change, now, page_of
from propense.storage.files import disk_errors
from propense.storage.records import KeyRecord, new_id
from propense.storage.store import Store


def digest(secret: bytes) -> str:
    """A key is 256 random bits, so a fast hash is as safe as a slow one."""
    return hashlib.sha256(secret).hexdigest()


def create_key(store: Store, request: KeyRequest) -> NewKey:
    with store.changing() as session:
        return _add_key(session, request)


def list_keys(store: Store, paging: Paging) -> Page[Key]:
    with store.database.reading() as session:
        records, total = page_of(session, select(KeyRecord).order_by(KeyRecord.created_at), paging)
    return Page(items=[_describe(record) for record in records], total=total)


def revoke_key(store: Store, key_id: str) -> None:
    """The record stays, so that revoking the last key never opens the service to everyone."""
    with store.changing() as session:
        record = session.get(KeyRecord, key_id)
        if record is None:
            raise NotFoundError(f"There is no key with the id '{key_id}'.")
        record.revoked_at = record.revoked_at or now(session)


def make_first_key(store: Store) -> Path | None:
    """For a service open to the network: makes an admin key if there has never been one, and says where."""
    if store.settings.on_loopback or store.settings.api_key:
        return None
    with store.database.writing() as session:
        if session.scalar(select(KeyRecord.id).limit(1)):
            return None
        key = _add_key(session, KeyRequest(name="first admin key", scope="admin"))
        announce_change(session)
        path = store.files.root / "admin.key"
        with (
            disk_errors(),
            os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file,
        ):
            file.write(f"{key.key}\n")
        return path


def _add_key(session: Session, request: KeyRequest) -> NewKey:
    secret = f"propense_{secrets.token_urlsafe(32)}"
    record = KeyRecord(
        id=new_id(),
        name=request.name,
        scope=request.scope,
        digest=digest(secret.encode()),
        created_at=now(session),
        revoked_at=None,
    )
    session.add(record)
    return NewKey(**dict(_describe(record)), key=secret)


def _describe(record: KeyRecord) -> Key:
    return Key.model_validate(record, from_attributes=True)
