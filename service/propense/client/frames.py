"""pandas and polars frames, on their way out and back. Neither library loads until a frame is at hand."""

import io
import sys
from typing import TYPE_CHECKING, Any

from propense.errors import InvalidInputError

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl


def is_frame_of(library: str, value: object) -> bool:
    return library in sys.modules and isinstance(value, sys.modules[library].DataFrame)


def is_frame(value: object) -> bool:
    return is_frame_of("pandas", value) or is_frame_of("polars", value)


def to_records(frame: Any) -> list[dict[str, Any]]:
    if is_frame_of("polars", frame):
        return list(frame.to_dicts())
    index = _index_columns(frame)
    names = _names(frame)
    records = [dict(zip(names, row, strict=True)) for row in frame.to_numpy(dtype=object).tolist()]
    for name, values in index.items():
        for record, value in zip(records, values, strict=True):
            record[name] = value
    return records


def to_polars(frame: Any) -> "pl.DataFrame":
    import polars as pl

    if is_frame_of("polars", frame):
        objects = (column for column in frame if column.dtype == pl.Object)
        return pl.DataFrame(
            frame.with_columns(_as_text(each, each.is_null()).alias(each.name) for each in objects)
        )
    columns = dict(zip(_names(frame), (values for _, values in frame.items()), strict=True))
    return pl.DataFrame(
        {name: _to_series(values) for name, values in (_index_columns(frame) | columns).items()}
    )


def to_arrow(frame: "pl.DataFrame") -> bytes:
    buffer = io.BytesIO()
    frame.write_ipc_stream(buffer)
    return buffer.getvalue()


def coded_categories(frame: "pl.DataFrame") -> list[str]:
    """Categorical columns that the server, going by their values, would take for numbers or dates."""
    import polars as pl

    levels = (
        each.drop_nulls().unique().cast(pl.String)
        for each in frame
        if each.dtype in (pl.Categorical, pl.Enum)
    )
    return [each.name for each in levels if len(each) > 2 and each.str.contains(r"^[-+.]?[0-9]").any()]


def to_pandas(frame: "pl.DataFrame") -> "pd.DataFrame":
    """Needs no pyarrow. Lists stay lists, and whole numbers with gaps stay whole."""
    import pandas as pd

    def convert(column: "pl.Series") -> Any:
        if column.dtype.is_integer() and column.has_nulls():
            return pd.array(column.to_list(), dtype="Int64")
        return column.to_numpy(writable=True) if column.dtype.is_numeric() else column.to_list()

    return pd.DataFrame({column.name: convert(column) for column in frame}, copy=False)


def answer_like(frame: Any, replies: list[bytes]) -> Any:
    """Arrow replies as a frame of the question's kind, with its index and its own id column."""
    import polars as pl

    parts = [pl.read_ipc_stream(reply) for reply in replies]
    # After `row` comes the id, if the model has one. Its dtype in the reply may differ from the question's.
    heading = parts[0].columns[1]
    echoed = [] if heading.startswith("score:") else [heading]
    answer = pl.concat(part.drop("row", *echoed) for part in parts)
    names = frame.columns if is_frame_of("polars", frame) else _names(frame)
    places = [place for place, name in enumerate(names) if {name.strip(), f"id:{name.strip()}"} & {*echoed}]
    if is_frame_of("polars", frame):
        return answer.insert_column(0, frame.to_series(places[0]).alias(heading)) if places else answer
    table = to_pandas(answer)
    if places:
        table.insert(0, heading, frame.iloc[:, places[0]].array)
    table.index = frame.index
    return table


def _names(frame: "pd.DataFrame") -> list[str]:
    names = [str(name) for name in frame.columns.tolist()]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InvalidInputError(
            f"The frame has two columns named {twice!r}. Rename or drop one.", column=twice
        )
    return names


def _index_columns(frame: "pd.DataFrame") -> dict[str, Any]:
    """An index with a name is data, such as the customer's id."""
    return {
        str(name): frame.index.get_level_values(level)
        for level, name in enumerate(frame.index.names)
        if name is not None and name not in frame.columns
    }


def _to_series(values: Any) -> "pl.Series":
    import pandas as pd
    import polars as pl

    if isinstance(values.dtype, pd.CategoricalDtype):
        levels = _to_series(values.dtype.categories).cast(pl.String).cast(pl.Categorical)
        return levels.gather(pl.Series(values.array.codes).replace(-1, None))
    # Arrow would store periods and intervals as the numbers behind them.
    if not isinstance(values.dtype, pd.PeriodDtype | pd.IntervalDtype):
        try:
            return pl.Series(pl.from_pandas(pd.Series(values.array, dtype=values.dtype, copy=False)))
        except (ImportError, TypeError, ValueError, OverflowError, NotImplementedError):
            pass
    return _as_text(values, values.isna())


def _as_text(values: Any, are_gaps: Any) -> "pl.Series":
    """For a column of mixed types, or one that needs an absent pyarrow. The server types the text."""
    import polars as pl

    texts = [None if is_gap else str(value) for value, is_gap in zip(values, are_gaps, strict=True)]
    return pl.Series(texts, dtype=pl.String)
