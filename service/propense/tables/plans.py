"""Decides how each column of a file is to be read, and notes what that assumes."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from propense.errors import InvalidInputError
from propense.schemas.columns import Column, ColumnType, DateOrder, DecimalMark, Spelling
from propense.schemas.reading import ReadOptions
from propense.schemas.signature import InputColumn
from propense.schemas.wording import hint, listed, quoted
from propense.tables import dates, numbers
from propense.tables.cells import GAPS, SURE_GAPS
from propense.tables.guessing import (
    Content,
    boolean_labels,
    guess_content,
    holds_whole_numbers,
    means_gap_among_levels,
)
from propense.tables.notation import DATE_ORDER, DECIMAL
from propense.tables.raw import RawTable
from propense.tables.survey import Kind, Survey
from propense.tables.values import NOT_A_SHARE

Like = Column | InputColumn


@dataclass
class Plan:
    name: str
    position: int
    survey: Survey
    content: Content
    fixed_type: ColumnType | None
    """None leaves it to the profile to find ids and free text."""
    declared: bool
    dtype: pl.DataType = field(default_factory=pl.String)
    spelling: Spelling = field(default_factory=Spelling)
    gaps: frozenset[str] = GAPS
    notes: list[str] = field(default_factory=list)

    @property
    def is_blank(self) -> bool:
        return not self.survey[Kind.VALUE].count


def plan_columns(
    table: RawTable, surveys: list[Survey], options: ReadOptions, like: Mapping[str, Like]
) -> list[Plan]:
    declared = options.declared_types()
    for name in declared.keys() - set(table.names):
        raise InvalidInputError(
            f"type names {quoted(name)}, which is no column. {hint(name, table.names)}", column=name
        )
    plans = [
        _start_plan(name, position, survey, declared.get(name), like.get(name))
        for position, (name, survey) in enumerate(zip(table.names, surveys, strict=True))
    ]
    plans = _without_empty_columns(table, plans, like)
    planner = _Planner(table, options, plans)
    for plan in plans:
        planner.complete(plan, like.get(plan.name))
    return plans


def column_notes(plans: list[Plan]) -> list[str]:
    """A note that holds for many columns is given once."""
    columns: defaultdict[str, list[str]] = defaultdict(list)
    for plan in plans:
        for note in plan.notes:
            columns[note].append(plan.name)
    return [
        f"Column{'s' if len(names) > 1 else ''} {listed(names)}: {note}." for note, names in columns.items()
    ]


def _start_plan(
    name: str, position: int, survey: Survey, declared: ColumnType | None, like: Like | None
) -> Plan:
    fixed = declared or (like.type if like else None)
    content: Content
    if fixed is None:
        content = guess_content(name, survey)
    elif fixed == "id":
        content = "number" if holds_whole_numbers(survey) else "category"
    else:
        content = "category" if fixed == "text" else fixed
    return Plan(name, position, survey, content, fixed, declared is not None)


def _without_empty_columns(table: RawTable, plans: list[Plan], like: Mapping[str, Like]) -> list[Plan]:
    unnamed = [plan for plan in plans if plan.position in table.unnamed]
    empty = {
        plan.position
        for plan in unnamed
        if plan.is_blank and not plan.survey[Kind.GAP].count and plan.name not in like
    }
    if len(empty) == len(plans):
        return plans
    if empty:
        table.notes.append(
            f"Skipped the empty, unnamed columns number {listed(sorted(p + 1 for p in empty))}."
        )
    if len(unnamed) < len(plans):
        for plan in unnamed:
            plan.notes.append("no name in the header")
    return [plan for plan in plans if plan.position not in empty]


class _Planner:
    """Completes each plan in the light of the whole file."""

    def __init__(self, table: RawTable, options: ReadOptions, plans: list[Plan]) -> None:
        self._table = table
        self._options = options
        number_surveys = [plan.survey for plan in plans if plan.content == "number"]
        self._decimal = DECIMAL.shown_by(
            [
                plan.survey
                for plan in plans
                if plan.content == "number" and plan.position not in table.own_numbers
            ]
        )
        self._date_order = DATE_ORDER.shown_by([plan.survey for plan in plans if plan.content == "date"])
        self._na_is_used = any("NA" in survey[Kind.GAP].examples for survey in number_surveys)

    def complete(self, plan: Plan, like: Like | None) -> None:
        before = like.spelling if like else Spelling()
        missing = list(dict.fromkeys([*before.missing, *self._options.missing]))
        plan.spelling = Spelling(missing=missing, strays=before.strays)
        if plan.is_blank:
            plan.notes.append("no values")
        if plan.content == "number":
            self._complete_number(plan, before)
        elif plan.content == "date":
            self._complete_date(plan, before)
        elif plan.content == "boolean":
            plan.dtype = pl.Boolean()
            plan.spelling = plan.spelling.model_copy(
                update={"labels": before.labels or boolean_labels(plan.survey)}
            )
        else:
            self._complete_category(plan, like)

    def _complete_number(self, plan: Plan, before: Spelling) -> None:
        survey, two_way = plan.survey, plan.survey[Kind.TWO_WAY_NUMBER]
        has_points_only = two_way.count > 0 and not any("," in text for text in two_way.examples)
        given, fallback = (
            self._options.decimal,
            self._decimal or self._assumed_decimal(plan, before, has_points_only),
        )
        if plan.position in self._table.own_numbers and not survey[Kind.ONLY_COMMA].count:
            given = "." if has_points_only or not two_way.count else given
        mark = DECIMAL.settle(self._table, plan.position, survey, given, fallback)
        spelled = {"decimal": mark, "has_commas": survey[Kind.WITH_COMMA].count > 0}
        plan.spelling = plan.spelling.model_copy(update=spelled | {"scale": self._scale(plan, before)})
        has_fractions = survey[Kind.FRACTION_BY_COMMA if mark == "," else Kind.FRACTION_BY_POINT].count
        plan.dtype = pl.Float64() if has_fractions else pl.Int64()

        if mark == "," and (survey[Kind.ONLY_COMMA].count or two_way.count):
            plan.notes.append("read with a decimal comma")
        elif two_way.count and not survey[Kind.ONLY_POINT].count and not given:
            plan.notes.append("read with a decimal point; set decimal=, if the comma is the decimal mark")
        if signed := list(survey[Kind.SIGNED].examples):
            signs = pl.Series(signed).str.extract(f"({numbers.SIGN})").unique().sort()
            plan.notes.append(f"read without the sign {listed(signs)}, and not rescaled")

    def _scale(self, plan: Plan, before: Spelling) -> str | None:
        percent = next((text for text in plan.survey[Kind.SIGNED].examples if "%" in text), None)
        if percent and before.scale == "share":
            line = self._table.line_of(plan.position, percent)
            raise InvalidInputError(
                f"{quoted(percent)} in column {quoted(plan.name)} on {self._table.unit} {line} "
                f"{NOT_A_SHARE}.",
                line=line,
                column=plan.name,
            )
        return "percent" if percent else before.scale

    def _assumed_decimal(self, plan: Plan, before: Spelling, has_points_only: bool) -> DecimalMark | None:
        """Where no value in the file proves a mark."""
        usual = self._table.usual_decimal
        if before.decimal == ",":
            return None if usual and has_points_only else ","
        if before.decimal and (has_points_only or before.has_commas):
            return "."
        # Thousands would stand among smaller numbers, and a semicolon hints at a decimal comma.
        all_have_points = (
            has_points_only and plan.survey[Kind.TWO_WAY_NUMBER].count == plan.survey[Kind.NUMBER].count
        )
        return "." if all_have_points and self._table.delimiter != ";" else usual

    def _complete_date(self, plan: Plan, before: Spelling) -> None:
        survey = plan.survey
        fallback = "ymd" if before.date_order == "ymd" else self._date_order or before.date_order
        short = survey[Kind.SHORT_YEAR]
        is_open = not (self._options.date_order or before.date_order or survey[Kind.ONLY_MDY].count)
        if is_open and dates.suggest_year_first(short.examples):
            choices: list[DateOrder] = (
                ["ymd", "dmy"] if survey[Kind.ONLY_DMY].count else ["ymd", "dmy", "mdy"]
            )
            raise DATE_ORDER.refusal(
                self._table, plan.position, short.first, "may start with its year", choices
            )
        order = DATE_ORDER.settle(self._table, plan.position, survey, self._options.date_order, fallback)
        plan.spelling = plan.spelling.model_copy(update={"date_order": order})
        plan.dtype = dates.MOMENT if survey[Kind.TIMED].count else pl.Date()
        if order and any(survey[kind].count for kind in (Kind.TWO_WAY_DATE, *DATE_ORDER.proofs.values())):
            plan.notes.append(f"read with {DATE_ORDER.wording[order]}")
        if short.count:
            last = dates.LAST_SHORT_YEAR
            plan.notes.append(f"two-digit years were read as {1901 + last} to {2000 + last}")
        if survey[Kind.ZONED].count:
            plan.notes.append("times with a zone were converted to UTC")

    def _complete_category(self, plan: Plan, like: Like | None) -> None:
        survey = plan.survey
        if isinstance(like, InputColumn):
            plan.gaps = GAPS - {level.lower() for level in like.levels}
        elif plan.fixed_type is None and (
            plan.is_blank or survey[Kind.NUMBER].count == survey[Kind.VALUE].count
        ):
            plan.gaps = GAPS
        else:
            was_level = like is not None and any(level.value.lower() == "na" for level in like.top)
            is_gap = self._na_is_used and means_gap_among_levels(survey) and not was_level
            plan.gaps = SURE_GAPS | {"na"} if is_gap else SURE_GAPS
        if kept := sorted(text for text in survey[Kind.GAP].examples if text.lower() not in plan.gaps):
            plan.notes.append(f"kept {listed(kept)} as a level; set missing if it stands for a gap")
        if survey[Kind.ROUNDED].count:
            plan.notes.append(
                f"a spreadsheet has cut digits from values such as {quoted(survey[Kind.ROUNDED].first)}, so "
                "different ones may now be equal; export the column as text"
            )
        reasons = [survey[kind].first for kind in (Kind.WORD, Kind.DATE, Kind.CODE) if survey[kind].count]
        if reasons and plan.fixed_type is None and 2 * survey[Kind.NUMBER].count > survey[Kind.VALUE].count:
            plan.notes.append(
                f"kept as labels because of values such as {quoted(reasons[0])}; set type to change that"
            )
