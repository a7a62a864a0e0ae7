"""Moving aliases: promotion and rollback."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from propense.errors import ConflictError
from propense.features.history import record_event
from propense.features.refs import find_version, look_up
from propense.features.serving import read_model
from propense.schemas.versions import LIVE, Action, Alias, AliasRequest
from propense.storage.records import AliasRecord, EventRecord, VersionRecord
from propense.storage.store import Store


def set_alias(store: Store, actor: str, name: str, alias: str, request: AliasRequest) -> Alias:
    with store.changing() as session:
        version = find_version(session, f"{name}@{request.version}")
        # A version that cannot load must not replace one that serves.
        read_model(session, version)
        return move_alias(session, "alias", version, alias, actor, request.reason)


def roll_back(store: Store, actor: str, name: str, reason: str | None) -> Alias:
    with store.changing() as session:
        live = find_version(session, name)
        for number in reversed(_earlier_live_versions(session, name)):
            if number != live.number and (version := look_up(session, name, number)):
                read_model(session, version)
                return move_alias(session, "rollback", version, LIVE, actor, reason)
        raise ConflictError(f"No version that was live before {name}@{live.number} is left to roll back to.")


def remove_alias(store: Store, actor: str, name: str, alias: str) -> None:
    with store.changing() as session:
        version = find_version(session, f"{name}@{alias}")
        if alias == LIVE:
            raise ConflictError(
                f"'{LIVE}' can be moved but not removed. Delete the model to stop serving it."
            )
        session.delete(session.get_one(AliasRecord, (name, alias)))
        record_event(session, "remove_alias", version, actor, alias=alias)


def move_alias(
    session: Session, action: Action, version: VersionRecord, alias: str, actor: str, reason: str | None
) -> Alias:
    before = look_up(session, version.model, alias)
    previous = before.number if before else None
    if previous != version.number:
        session.merge(AliasRecord(model=version.model, name=alias, version_id=version.id))
        record_event(session, action, version, actor, reason, alias=alias, previous_version=previous)
    return Alias(name=version.model, alias=alias, version=version.number, previous_version=previous)


def _earlier_live_versions(session: Session, name: str) -> list[int]:
    """A promotion pushes and a rollback pops, so a second rollback goes further back, not forward again."""
    moves = select(EventRecord).where(EventRecord.model == name, EventRecord.alias == LIVE)
    stack: list[int] = []
    for move in session.scalars(moves.order_by(EventRecord.sequence)):
        if move.action == "rollback":
            while stack and stack.pop() != move.version:
                pass
        elif move.previous_version is not None:
            stack.append(move.previous_version)
    return stack
