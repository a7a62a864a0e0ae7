"""Fits a file to the stored table that it extends."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from propense.errors import InvalidInputError
from propense.schemas.columns import Column
from propense.schemas.reading import ReadOptions
from propense.schemas.wording import listed, quoted
from propense.tables.cells import EXACT_WHOLE
from propense.tables.dates import MOMENT
from propense.tables.guessing import guess_content, holds_codes
from propense.tables.plans import Plan, plan_columns
from propense.tables.raw import BATCH_CELLS, RawTable, unread_name
from propense.tables.stored import StoredTable
from propense.tables.survey import EXAMPLES, Kind, Survey, count_misfits


class Parent:
    def __init__(self, path: Path, columns: Sequence[Column]) -> None:
        self.columns = {column.name: column for column in columns}
        self._table = StoredTable(path, columns)
        self._schema = self._table.schema
        self.rows = self._table.count()

    def unread_schema(self) -> dict[str, pl.DataType]:
        return {name: pl.String() for name in map(unread_name, self.columns) if name in self._schema}

    def batches(self) -> Iterator[pl.DataFrame]:
        return self._table.batches(list(self.columns), max(1000, BATCH_CELLS // len(self.columns)))

    def plan_addition(self, table: RawTable, surveys: list[Survey], options: ReadOptions) -> list[Plan]:
        """Plans for the file's columns, in the parent's order, with types that hold the old rows too."""
        for name, kind in options.declared_types().items():
            if name in self.columns and not self._is_open(name) and kind != self.columns[name].type:
                raise _misfit(self.columns[name], f"type={name}:{kind} would change that")
        by_name = dict(zip(table.names, surveys, strict=True))
        like = {
            name: self._reading(column, by_name[name])
            for name, column in self.columns.items()
            if name in by_name and not self._is_open(name)
        }
        plans = {plan.name: plan for plan in plan_columns(table, surveys, options, like)}
        self._check_names(list(plans))
        for name, column in like.items():
            self._fit(plans[name], column, table)
        return [plans[name] for name in self.columns]

    def _is_open(self, name: str) -> bool:
        """A column that was blank so far takes the type of its first values."""
        return self.columns[name].missing == self.rows and not self.columns[name].declared

    def _reading(self, column: Column, survey: Survey) -> Column:
        """The column with the type by which the new values are read."""
        stored = self._schema[column.name]
        if stored == pl.String:
            return column.model_copy(update={"type": "category"})
        if stored == pl.Int64 and not (column.declared and column.type == "number"):
            has_words = survey[Kind.NUMBER].count < survey[Kind.VALUE].count
            as_text = holds_codes(survey) or (has_words and column.type != "number")
            return column.model_copy(
                update={"type": "category" if as_text and not column.strays else "number"}
            )
        return column

    def _check_names(self, names: list[str]) -> None:
        absent = sorted(self.columns.keys() - set(names))
        extra = [name for name in names if name not in self.columns]
        if absent or extra:
            lacks = [f"lacks {listed(absent)}"] if absent else []
            adds = [f"has {listed(extra)}, which the dataset lacks"] if extra else []
            raise InvalidInputError(
                f"The file {' and '.join(lacks + adds)}. Send the dataset's columns, in any order.",
                column=(absent + extra)[0],
            )

    def _fit(self, plan: Plan, reading: Column, table: RawTable) -> None:
        column, stored = self.columns[plan.name], self._schema[plan.name]
        plan.declared = column.declared
        plan.fixed_type = column.type if column.declared else None
        if plan.content != "category" and not column.declared:
            self._check_values(plan, reading, table)
        if stored == pl.String and guess_content(plan.name, plan.survey) != "category":
            plan.notes.append("kept as text, as in the dataset")
        if plan.dtype == pl.Float64 and column.type == "id":
            raise _misfit(column, "the file has fractions there")
        if stored in (pl.Float64, MOMENT):
            if plan.survey[Kind.LONG].count:
                raise _misfit(column, f"the file has whole numbers past {EXACT_WHOLE:,} there")
            plan.dtype = stored

    def _check_values(self, plan: Plan, column: Column, table: RawTable) -> None:
        """Refuses values that would have given the column another type in a single upload."""
        survey = plan.survey
        values, strays = survey[Kind.VALUE].count, count_misfits(survey, plan.content)
        if not strays or guess_content(plan.name, survey) == plan.content:
            return
        share = (strays + column.strays) / (self.rows - column.missing + values)
        if (
            plan.content != "boolean"
            and column.distinct >= EXAMPLES
            and share <= 0.1
            and 2 * strays <= values
        ):
            return
        unlike = {"number": [Kind.WORD, Kind.DATE], "date": [Kind.WORD, Kind.NUMBER]}.get(
            plan.content, [Kind.VALUE]
        )
        texts = [text for kind in unlike for text in survey[kind].examples]
        text = min(texts, key=lambda text: text in survey[Kind.TRUTH].examples)
        line = table.line_of(plan.position, text)
        raise _misfit(column, f"the file has {quoted(text)} on {table.unit} {line}", line=line)


def _misfit(column: Column, cause: str, **facts: object) -> InvalidInputError:
    return InvalidInputError(
        f"Column {quoted(column.name)} has the type {column.type} in the dataset, but {cause}. Correct the "
        "file, set missing if the value stands for a gap, or upload all the rows as one new dataset.",
        column=column.name,
        **facts,
    )
