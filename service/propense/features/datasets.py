"""Uploading, appending to, reading and deleting datasets."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from propense.errors import ConflictError, NotFoundError
from propense.features.refs import find_version
from propense.schemas.columns import TableSummary
from propense.schemas.datasets import (
    Dataset,
    DatasetRows,
    DatasetSummary,
    RowFilter,
    UploadOptions,
    ValueCount,
    ValueFilter,
)
from propense.schemas.jobs import ACTIVE
from propense.schemas.model import ModelSpec
from propense.schemas.pages import Page, Paging
from propense.schemas.reading import ReadLimits
from propense.schemas.signature import InputColumn
from propense.settings import Settings
from propense.storage.database import now, page_of
from propense.storage.parts import read_document
from propense.storage.records import DatasetRecord, JobRecord, new_id
from propense.storage.store import Store
from propense.tables import ingest
from propense.tables.sources import is_small_text
from propense.tables.stored import StoredTable


def read_limits(settings: Settings) -> ReadLimits:
    return ReadLimits(
        max_unpacked_bytes=settings.max_unpacked_bytes,
        max_columns=settings.max_columns,
        max_nesting=settings.max_nesting,
    )


def is_quick(source: Path) -> bool:
    """Whether starting a process for this file would take longer than reading it."""
    return is_small_text(source)


def create_dataset(store: Store, source: Path, options: UploadOptions) -> Dataset:
    """`source` lies in a scratch folder."""
    like = _inputs_of(store, options.model) if options.model else []
    write = partial(ingest.ingest, source, options=options, limits=read_limits(store.settings), like=like)
    return _add_dataset(store, write, options.name or "dataset", ancestors="")


def append_dataset(store: Store, source: Path, options: UploadOptions, parent_id: str) -> Dataset:
    with store.database.reading() as session:
        parent = find_dataset(session, parent_id)
        columns = TableSummary.model_validate(parent.summary).columns
    old_rows, limits = _file_of(store, parent_id), read_limits(store.settings)
    write = partial(ingest.append, old_rows, columns, source, options=options, limits=limits)
    return _add_dataset(store, write, options.name or parent.name, f"{parent.ancestors} {parent.id}".strip())


def get_dataset(store: Store, dataset_id: str) -> Dataset:
    with store.database.reading() as session:
        return _describe(find_dataset(session, dataset_id))


def list_datasets(store: Store, paging: Paging) -> Page[DatasetSummary]:
    newest_first = select(DatasetRecord).order_by(DatasetRecord.created_at.desc(), DatasetRecord.id)
    with store.database.reading() as session:
        records, total = page_of(session, newest_first, paging)
    return Page(items=[DatasetSummary(**_summary_fields(record)) for record in records], total=total)


def dataset_rows(store: Store, dataset_id: str, wanted: RowFilter) -> Page[dict[str, Any]]:
    table = open_table(store, DatasetRows(dataset=dataset_id, where=wanted.where or {}))
    return Page(items=table.page(wanted.offset, wanted.limit), total=table.count())


def dataset_values(store: Store, dataset_id: str, wanted: ValueFilter) -> Page[ValueCount]:
    table = open_table(store, DatasetRows(dataset=dataset_id))
    counts, total = table.value_counts(wanted.column, wanted.offset, wanted.limit)
    return Page(items=[ValueCount(value=value, count=count) for value, count in counts], total=total)


def delete_dataset(store: Store, dataset_id: str) -> None:
    needing = select(JobRecord.id).where(JobRecord.dataset == dataset_id, JobRecord.status.in_(ACTIVE))
    with ExitStack() as afterwards:
        with store.database.writing() as session:
            session.delete(find_dataset(session, dataset_id))
            if job_id := session.scalar(needing):
                raise ConflictError(f"Job {job_id} needs this dataset. Wait for it to end, or cancel it.")
            afterwards.enter_context(store.files.in_doubt(dataset_id))
        store.files.dataset(dataset_id).unlink(missing_ok=True)


def open_table(store: Store, rows: DatasetRows) -> StoredTable:
    columns = get_dataset(store, rows.dataset).columns
    return StoredTable(_file_of(store, rows.dataset), columns, rows.where)


def find_dataset(session: Session, dataset_id: str) -> DatasetRecord:
    record = session.get(DatasetRecord, dataset_id)
    if record is None:
        raise NotFoundError(f"There is no dataset '{dataset_id}'. GET /v1/datasets lists their ids.")
    return record


def newest_descendant(session: Session, dataset_id: str) -> str | None:
    """The dataset itself if nothing was appended to it; None if it and its descendants are all deleted."""
    family = (DatasetRecord.id == dataset_id) | DatasetRecord.ancestors.contains(dataset_id)
    return session.scalar(select(DatasetRecord.id).where(family).order_by(DatasetRecord.created_at.desc()))


def _file_of(store: Store, dataset_id: str) -> Path:
    path = store.files.dataset(dataset_id)
    if not path.is_file():
        raise ConflictError(f"The file of dataset '{dataset_id}' is not in the store. Upload it again.")
    return path


def _inputs_of(store: Store, ref: str) -> list[InputColumn]:
    with store.database.reading() as session:
        return read_document(session, find_version(session, ref), "spec", ModelSpec).signature.inputs


def _add_dataset(store: Store, write: Callable[[Path], TableSummary], name: str, ancestors: str) -> Dataset:
    """The file is in place before its row, so that no row lacks its file."""
    dataset_id = new_id()
    with store.files.in_doubt(dataset_id):
        with store.files.writing(store.files.dataset(dataset_id)) as draft:
            summary = write(draft)
        with store.database.writing() as session:
            record = DatasetRecord(
                id=dataset_id,
                name=name,
                ancestors=ancestors,
                rows=summary.rows,
                column_count=len(summary.columns),
                created_at=now(session),
                summary=summary.model_dump(mode="json"),
            )
            session.add(record)
    return _describe(record)


def _summary_fields(record: DatasetRecord) -> dict[str, Any]:
    return {
        "id": record.id,
        "name": record.name,
        "rows": record.rows,
        "column_count": record.column_count,
        "parent": record.ancestors.rpartition(" ")[2] or None,
        "created_at": record.created_at,
    }


def _describe(record: DatasetRecord) -> Dataset:
    return Dataset(
        **_summary_fields(record), notes=record.summary["notes"], columns=record.summary["columns"]
    )
