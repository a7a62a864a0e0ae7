"""A model's history: who moved what, and why."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from propense.features.refs import require_model
from propense.schemas.pages import Page, Paging
from propense.schemas.versions import Action, Event
from propense.storage.database import now, page_of
from propense.storage.records import EventRecord, VersionRecord
from propense.storage.store import Store


def record_event(
    session: Session,
    action: Action,
    version: VersionRecord,
    actor: str,
    reason: str | None = None,
    *,
    alias: str | None = None,
    previous_version: int | None = None,
) -> None:
    last = session.scalar(select(func.max(EventRecord.sequence)).where(EventRecord.model == version.model))
    session.add(
        EventRecord(
            model=version.model,
            sequence=(last or 0) + 1,
            at=now(session),
            action=action,
            alias=alias,
            version=version.number,
            previous_version=previous_version,
            actor=actor,
            reason=reason,
        )
    )


def list_history(store: Store, name: str, paging: Paging) -> Page[Event]:
    newest_first = select(EventRecord).where(EventRecord.model == name).order_by(EventRecord.sequence.desc())
    with store.database.reading() as session:
        require_model(session, name)
        events, total = page_of(session, newest_first, paging)
    return Page(items=[Event.model_validate(event, from_attributes=True) for event in events], total=total)
