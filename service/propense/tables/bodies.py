"""Reads the body of a prediction request, by the same readers as an upload."""

import polars as pl

from propense.errors import InvalidInputError, TooLargeError
from propense.schemas.columns import Spelling
from propense.schemas.reading import ReadLimits, ReadOptions
from propense.schemas.signature import InputColumn, Signature
from propense.tables.cells import as_text, blank_out, is_among, trim
from propense.tables.numbers import marker_values
from propense.tables.raw import RawTable, Request, unread_name
from propense.tables.sources import open_table
from propense.tables.values import both_readings

_Columns = dict[str, pl.Series]


def read_body(
    data: bytes, signature: Signature, options: ReadOptions, limits: ReadLimits, max_rows: int
) -> pl.DataFrame:
    """A frame for `to_rows` and `ids`. Values that only the whole file can settle come back settled."""
    names = [column.name for column in signature.inputs]
    with open_table(data, Request(options, limits, names, every_row=True)) as table:
        columns = _collect(table, max_rows)
    inputs = [column for column in signature.inputs if column.name in columns]
    if options.missing:
        columns |= {column.name: _without_markers(columns[column.name], options.missing) for column in inputs}
    texts = [column for column in inputs if columns[column.name].dtype == pl.String]
    numbers = [column for column in texts if column.type == "number" and column.name != signature.id_column]
    own = {table.names[position] for position in table.own_numbers}
    columns |= _settle(columns, [column for column in numbers if column.name in own], 0)
    numbers = [column for column in numbers if column.name not in own]
    plain = None if options.decimal == "," else _plain_numbers(columns, numbers)
    given = {".": 0, ",": 1}.get(options.decimal or "")
    columns |= _settle(columns, numbers, given, table.delimiter == ",") if plain is None else plain
    dates = [column for column in texts if column.type == "date" and not _are_iso(columns[column.name])]
    if options.date_order:
        spelling = Spelling(date_order=options.date_order)
        dates = [column.model_copy(update={"spelling": spelling}) for column in dates]
    columns |= _settle(columns, dates, {"dmy": 0, "mdy": 1, "ymd": 0}.get(options.date_order or ""))
    return pl.DataFrame(columns)


def _collect(table: RawTable, max_rows: int) -> _Columns:
    batches, rows = [], 0
    for batch in table.batches():
        rows += batch.height
        if rows > max_rows:
            raise TooLargeError(
                f"The request has more than {max_rows:,} rows. Send fewer, or upload them as a dataset and "
                "use batch scoring."
            )
        batches.append(batch)
    if not rows:
        raise InvalidInputError("The request has no rows. Send at least one below the column names.")
    whole = batches[0] if len(batches) == 1 else pl.concat(batches)
    return dict(zip(table.names, whole, strict=False))


def _without_markers(values: pl.Series, markers: list[str]) -> pl.Series:
    texts = trim(as_text(values))
    numbers = texts.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return blank_out(
        values, is_among(texts, markers) | numbers.is_in(marker_values(markers)).fill_null(False)
    )


def _plain_numbers(columns: _Columns, inputs: list[InputColumn]) -> _Columns | None:
    """The quick way: None if a decimal comma is in play, in the model or in the file."""
    plain = {}
    for column in inputs:
        texts = columns[column.name]
        numbers = texts.cast(pl.Float64, strict=False)
        is_plain = numbers.null_count() == texts.null_count()
        if column.spelling.decimal == "," or (not is_plain and texts.str.contains(",", literal=True).any()):
            return None
        if is_plain:
            plain[column.name] = numbers
    return plain


def _are_iso(texts: pl.Series) -> bool:
    return bool(texts.str.contains("^[0-9]{4}-").all())


def _settle(
    columns: _Columns, inputs: list[InputColumn], given: int | None, has_commas_between: bool = False
) -> _Columns:
    """Reads the columns for which the option, their own values or the other columns prove one reading."""
    texts = {column.name: trim(columns[column.name]) for column in inputs}
    readings = {column.name: both_readings(texts[column.name], column) for column in inputs}
    proofs = {
        name: {
            index for index in (0, 1) if (both[:, index].is_not_null() & both[:, 1 - index].is_null()).any()
        }
        for name, both in readings.items()
    }
    in_file = set().union(*proofs.values())
    settled = {}
    for column, (name, both) in zip(inputs, readings.items(), strict=True):
        # As in an upload, commas between the cells speak for a decimal point.
        usual = {0} if has_commas_between and column.spelling.decimal != "," else set()
        proven = {given} if given is not None else proofs[name] or in_file or usual
        if len(proven) == 1:
            values = both.to_series(min(proven))
            settled[name] = values
            settled[unread_name(name)] = blank_out(texts[name], values.is_not_null())
    return settled
