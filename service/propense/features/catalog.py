"""Aliases, policies and keys, held in memory so that a prediction does not wait for the database.

A snapshot may be used while it is younger than `snapshot_seconds`, and a change is acknowledged only that
long after its commit (`Store.changing`). So no process answers from before an acknowledged change.
"""

import json
import threading
import time
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from propense.errors import UnavailableError
from propense.features.keys import digest
from propense.features.refs import not_found, parse_ref
from propense.logs import log, log_warning
from propense.schemas.keys import SCOPE_RANK
from propense.schemas.versions import LIVE
from propense.storage.records import AliasRecord, KeyRecord, RevisionRecord, VersionRecord
from propense.storage.store import Store


class Pointer(NamedTuple):
    version_id: str
    policy: bytes
    """The stored policy, as JSON."""


class KeyHolder(NamedTuple):
    name: str
    rank: int


@dataclass(frozen=True, slots=True)
class Snapshot:
    revision: int = -1
    checked_at: float = -float("inf")
    pointers: dict[str, Pointer] = field(default_factory=dict)
    """By every valid reference."""
    holders: dict[str, KeyHolder] = field(default_factory=dict)
    """By the key's digest."""
    needs_key: bool = True

    def pointer(self, ref: str) -> Pointer:
        if pointer := self.pointers.get(ref):
            return pointer
        name, which = parse_ref(ref)
        raise not_found(name, which, any(known.startswith(f"{name}@") for known in self.pointers))

    def numbers(self, name: str) -> list[int]:
        """Of a model's versions."""
        refs = (ref.partition("@") for ref in self.pointers)
        return sorted(int(which) for model, _, which in refs if model == name and which.isdigit())


class Catalog:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.snapshot = Snapshot()
        self.is_cut_off = False
        """The last attempt to reach the database failed."""
        self.refresh()

    def keep_fresh(self, stopping: threading.Event) -> None:
        while not stopping.wait(self._store.settings.snapshot_seconds / 2):
            try:
                self.refresh()
            except UnavailableError as error:
                if not self.is_cut_off:
                    log_warning("database out of reach", cause=error.message)
                self.is_cut_off = True

    def refresh(self) -> None:
        # Taken before the read, which sees everything that was committed by then.
        started = time.monotonic()
        with self._store.database.reading() as session:
            revision = session.execute(select(RevisionRecord.number)).scalar_one()
            snapshot = self.snapshot if revision == self.snapshot.revision else self._read(session, revision)
        self.snapshot = replace(snapshot, checked_at=started)
        if self.is_cut_off:
            log("database within reach again")
        self.is_cut_off = False

    def _read(self, session: Session, revision: int) -> Snapshot:
        settings = self._store.settings
        keys = list(session.scalars(select(KeyRecord)))
        holders = {
            key.digest: KeyHolder(key.name, SCOPE_RANK[key.scope]) for key in keys if not key.revoked_at
        }
        if settings.api_key:
            secret = settings.api_key.get_secret_value().strip().encode()
            holders[digest(secret)] = KeyHolder("admin key", SCOPE_RANK["admin"])
        needs_key = bool(keys or holders) or not settings.on_loopback
        return Snapshot(revision, pointers=_read_pointers(session), holders=holders, needs_key=needs_key)


def _read_pointers(session: Session) -> dict[str, Pointer]:
    pointers, by_id = {}, {}
    columns = select(VersionRecord.id, VersionRecord.model, VersionRecord.number, VersionRecord.policy)
    for version_id, name, number, policy in session.execute(columns):
        pointers[f"{name}@{number}"] = by_id[version_id] = Pointer(version_id, json.dumps(policy).encode())
    for alias in session.scalars(select(AliasRecord)):
        pointers[f"{alias.model}@{alias.name}"] = by_id[alias.version_id]
        if alias.name == LIVE:
            pointers[alias.model] = by_id[alias.version_id]
    return pointers
