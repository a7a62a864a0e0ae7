"""Copies a live store into an empty one. A backup, a restore and a move to PostgreSQL are all this copy."""

import shutil
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import func, insert, select
from sqlalchemy.orm import Session

from propense.errors import ConflictError
from propense.storage.database import announce_change
from propense.storage.files import disk_errors, keep
from propense.storage.migrate import migrate, require_migrated
from propense.storage.records import (
    DatasetRecord,
    JobRecord,
    PartRecord,
    Record,
    RevisionRecord,
    VersionRecord,
)
from propense.storage.store import Store

_TABLES = [table for table in Record.metadata.sorted_tables if table is not RevisionRecord.__table__]


@dataclass(frozen=True)
class Copied:
    datasets: int
    versions: int
    without_file: list[str]
    """Datasets whose file the source itself lacks."""


def back_up(store: Store, folder: Path) -> Copied:
    """The folder appears only once it is whole. It is a SQLite store, whatever the source's database."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ConflictError(f"{folder} exists and is not an empty folder. Name a new one.")
    with disk_errors():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".propense-backup-", dir=folder.parent) as scratch:
            with closing(_store_at(store, Path(scratch) / "store")) as target:
                migrate(target)
                copied = _copy(store, target)
            keep(target.files.root, folder)
    return copied


def restore(store: Store, folder: Path) -> Copied:
    with closing(_store_at(store, folder)) as source:
        require_migrated(source)
        return _copy(source, store)


def _store_at(store: Store, folder: Path) -> Store:
    return Store(store.settings.model_copy(update={"store": folder, "database_url": None}))


def _copy(source: Store, target: Store) -> Copied:
    """Jobs that were active come without their place in the queue, so the reaper queues them again."""
    with target.database.reading() as session:
        _require_empty(session)
    earlier: set[str] = set()
    while True:
        with source.database.reading() as snapshot:
            datasets = set(snapshot.scalars(select(DatasetRecord.id)))
            for deleted in earlier - datasets:
                target.files.dataset(deleted).unlink(missing_ok=True)
            earlier = datasets
            absent = [each for each in datasets if not _copy_file(source, target, source.files.dataset(each))]
            if _any_deleted(source, absent):
                continue
            for path in _outputs(source, snapshot):
                _copy_file(source, target, path)
            _copy_rows(snapshot, target)
            versions = snapshot.execute(select(func.count(VersionRecord.id))).scalar_one()
        for schedule in source.queue.schedules():
            target.queue.set_schedule(*schedule)
        return Copied(len(datasets), versions, absent)


def _require_empty(session: Session) -> None:
    if any(session.execute(select(1).select_from(table).limit(1)).first() for table in _TABLES):
        raise ConflictError("The store already holds data, and a restore overwrites none. Use an empty one.")


def _any_deleted(source: Store, datasets: list[str]) -> bool:
    with source.database.reading() as session:
        return any(session.get(DatasetRecord, each) is None for each in datasets)


def _outputs(source: Store, snapshot: Session) -> list[Path]:
    succeeded = select(JobRecord.id, JobRecord.attempt).where(JobRecord.status == "succeeded")
    winners = {(job_id, str(attempt)) for job_id, attempt in snapshot.execute(succeeded)}
    return [path for path in source.files.outputs.glob("*") if tuple(path.name.split(".")[:2]) in winners]


def _copy_file(source: Store, target: Store, path: Path) -> bool:
    """Files never change, so one that an earlier round copied is still right."""
    final = target.files.root / path.relative_to(source.files.root)
    if not final.exists():
        with target.files.scratch() as folder:
            try:
                shutil.copyfile(path, folder / path.name)
            except FileNotFoundError:
                return False
            keep(folder / path.name, final)
    return True


def _copy_rows(snapshot: Session, target: Store) -> None:
    with target.database.writing() as session:
        _require_empty(session)
        for table in _TABLES:
            at_once = 8 if table is PartRecord.__table__ else 500
            rows = snapshot.execute(select(table).execution_options(yield_per=at_once))
            for batch in rows.mappings().partitions():
                session.execute(insert(table), [dict(row) for row in batch])
        announce_change(session)
