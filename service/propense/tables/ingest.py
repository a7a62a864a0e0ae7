"""A file in, a typed and profiled Parquet file out: one pass surveys the values, a second converts them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

import polars as pl

from propense.errors import InvalidInputError
from propense.schemas.columns import Column, TableSummary
from propense.schemas.reading import ReadLimits, ReadOptions
from propense.schemas.wording import listed
from propense.tables.appending import Parent
from propense.tables.converting import Converter
from propense.tables.plans import Like, column_notes, plan_columns
from propense.tables.profiles import profile
from propense.tables.raw import LINE, RawTable, Request, read_ahead, unread_name
from propense.tables.sources import open_table
from propense.tables.survey import Survey, survey_table
from propense.tables.writers import sink_pieces

_ROW_GROUP_CELLS = 3_000_000
_PROFILED_CELLS = 8_000_000

_Schema = dict[str, pl.DataType]


def ingest(
    source: Path, destination: Path, options: ReadOptions, limits: ReadLimits, like: Sequence[Like] = ()
) -> TableSummary:
    """Columns named in `like` are read by that type and spelling."""
    known = {column.name: column for column in like}
    with open_table(source, Request(options, limits, known)) as table:
        rows, surveys = _survey(table, options, like)
        converters = [Converter(plan) for plan in plan_columns(table, surveys, options, known)]
        schema = _schema(converters)
        _write(_typed_batches(table, converters), schema, destination)
    return _summarize(destination, rows, table, converters, {})


def append(
    parent: Path,
    parent_columns: Sequence[Column],
    source: Path,
    destination: Path,
    options: ReadOptions,
    limits: ReadLimits,
) -> TableSummary:
    """The parent's rows, then the file's."""
    old = Parent(parent, parent_columns)
    with open_table(source, Request(options, limits, old.columns)) as table:
        rows, surveys = _survey(table, options, parent_columns)
        converters = [Converter(plan) for plan in old.plan_addition(table, surveys, options)]
        schema = _schema(converters) | old.unread_schema()
        batches = chain(old.batches(), _typed_batches(table, converters))
        _write((_conform(batch, schema) for batch in batches), schema, destination)
    return _summarize(destination, old.rows + rows, table, converters, old.columns)


def _survey(table: RawTable, options: ReadOptions, like: Sequence[Like]) -> tuple[int, list[Survey]]:
    # Only markers that hold for every column may be kept from the survey.
    shared = set.intersection(*(set(column.spelling.missing) for column in like)) if like else set()
    inherited = shared if {column.name for column in like} >= set(table.names) else ()
    orders = {column.name: column.spelling.date_order for column in like}
    year_first = [
        position
        for position, name in enumerate(table.names)
        if (options.date_order or orders.get(name)) == "ymd"
    ]
    rows, surveys = survey_table(table, [*options.missing, *inherited], year_first)
    if not rows:
        raise InvalidInputError(
            f"The file has the names {listed(table.names)}, but no rows. Add rows below them."
        )
    return rows, surveys


def _schema(converters: list[Converter]) -> _Schema:
    values = {converter.plan.name: converter.plan.dtype for converter in converters}
    return values | {unread_name(each.plan.name): pl.String() for each in converters if each.may_leave_unread}


def _typed_batches(table: RawTable, converters: list[Converter]) -> Iterator[pl.DataFrame]:
    for batch in read_ahead(table.batches()):
        values, unread, lines = {}, {}, batch[LINE]
        for converter in converters:
            plan = converter.plan
            values[plan.name], texts = converter.convert(batch.to_series(plan.position), lines)
            if texts is not None:
                unread[unread_name(plan.name)] = texts
        yield pl.DataFrame(values | unread)


def _conform(batch: pl.DataFrame, schema: _Schema) -> pl.DataFrame:
    present = {name: values for name, values in batch.to_dict().items() if values.null_count() < batch.height}
    nothing = pl.Series(dtype=pl.Null).extend_constant(None, batch.height)
    return pl.DataFrame({name: present.get(name, nothing).cast(dtype) for name, dtype in schema.items()})


def _write(batches: Iterator[pl.DataFrame], schema: _Schema, destination: Path) -> None:
    sink_pieces(batches, destination, min(max(_ROW_GROUP_CELLS // len(schema), 2000), 100_000))


def _summarize(
    path: Path, rows: int, table: RawTable, converters: list[Converter], before: Mapping[str, Column]
) -> TableSummary:
    columns = []
    step = max(1, _PROFILED_CELLS // rows)
    for start in range(0, len(converters), step):
        group = converters[start : start + step]
        frame = pl.scan_parquet(path, glob=False).select(pl.nth(range(start, start + len(group)))).collect()
        for converter, values in zip(group, frame, strict=True):
            plan = converter.plan
            columns.append(_describe(converter, values, before.get(plan.name)))
            plan.notes += converter.notes(table.unit)
    plans = [converter.plan for converter in converters]
    return TableSummary(rows=rows, columns=columns, notes=table.notes + column_notes(plans))


def _describe(converter: Converter, values: pl.Series, before: Column | None) -> Column:
    plan, strays = converter.plan, converter.strays
    spelling = plan.spelling.model_copy(
        update={"strays": sorted({*plan.spelling.strays, *converter.stray_texts})}
    )
    if before:
        strays += before.strays
        # Predictions go on accepting the spelling that they did before.
        earlier = before.spelling.model_dump(include={"decimal", "date_order"}, exclude_none=True)
        if before.spelling.decimal:
            is_alike = before.spelling.decimal == spelling.decimal
            earlier["has_commas"] = before.spelling.has_commas or (is_alike and spelling.has_commas)
        spelling = spelling.model_copy(update=earlier)
    known = Column(
        name=plan.name,
        type=plan.fixed_type or plan.content,
        missing=0,
        strays=strays,
        declared=plan.declared,
        spelling=spelling,
    )
    column = profile(known, values, type_is_fixed=plan.fixed_type is not None)
    if column.type != known.type:
        kind = {"id": "an id", "text": "free text"}.get(column.type, "a category")
        plan.notes.append(f"taken for {kind}; set type to change that")
    return column
