"""Turns a batch of text into typed columns by their plans, keeping the text of cells that give no value."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from propense.schemas.wording import counted, listed, quoted
from propense.tables.cells import as_text, blank_out, is_among, read_booleans, trim
from propense.tables.dates import read_dates
from propense.tables.numbers import marker_values, read_numbers
from propense.tables.plans import Plan
from propense.tables.survey import Kind, count_misfits

_SHOWN_STRAYS = 3
_KEPT_STRAYS = 100
_LONGEST_KEPT = 100
_CONTRARY = {".": Kind.ONLY_COMMA, ",": Kind.ONLY_POINT, "dmy": Kind.ONLY_MDY, "mdy": Kind.ONLY_DMY}


@dataclass
class Converter:
    plan: Plan
    strays: int = 0
    stray_texts: set[str] = field(default_factory=set)
    _first_strays: list[tuple[int, str]] = field(default_factory=list)
    _gaps: Counter[str] = field(default_factory=Counter)

    @cached_property
    def may_leave_unread(self) -> bool:
        plan, survey = self.plan, self.plan.survey
        contrary = _CONTRARY.get(plan.spelling.decimal or plan.spelling.date_order or "")
        return bool(
            plan.spelling.missing
            or any(text.lower() in plan.gaps for text in survey[Kind.GAP].examples)
            or survey[Kind.GAP].is_varied
            or count_misfits(survey, plan.content)
            or (contrary and survey[contrary].count)
            or (plan.content == "number" and survey[Kind.CODE].count)
            or (plan.content == "date" and survey[Kind.COMPACT_DATE].count)
        )

    def convert(self, cells: pl.Series, lines: pl.Series) -> tuple[pl.Series, pl.Series | None]:
        """The values, and the unread text if the column can have any."""
        texts = as_text(cells)
        if self.plan.survey[Kind.PADDED].count:
            texts = trim(texts)
        if not self.may_leave_unread:
            return self._read(texts), None
        markers = self.plan.spelling.missing
        is_gap = is_among(texts, [*self.plan.gaps, *markers])
        values = self._read(blank_out(texts, is_gap))
        if markers and self.plan.content == "number":
            is_gap |= values.cast(pl.Float64).is_in(marker_values(markers)).fill_null(False)
            values = blank_out(values, is_gap)
        is_stray = values.is_null() & texts.is_not_null() & ~is_gap
        self._gaps.update(dict(texts.filter(is_gap).alias("text").value_counts().iter_rows()))
        self.strays += int(is_stray.sum())
        distinct = (
            texts.filter(is_stray).unique(maintain_order=True).head(_KEPT_STRAYS - len(self.stray_texts))
        )
        self.stray_texts.update(text for text in distinct if len(text) <= _LONGEST_KEPT)
        first = is_stray.arg_true().head(_SHOWN_STRAYS - len(self._first_strays))
        self._first_strays += zip(lines.gather(first), texts.gather(first), strict=True)
        return values, blank_out(texts, values.is_not_null())

    def _read(self, texts: pl.Series) -> pl.Series:
        plan = self.plan
        if plan.content == "boolean":
            return read_booleans(texts)
        if plan.content == "date":
            return read_dates(texts, plan.spelling.date_order or "dmy").cast(plan.dtype)
        if plan.content == "category":
            return texts
        mark = plan.spelling.decimal or "."
        if plan.dtype == pl.Float64:
            return read_numbers(texts, mark)
        whole = texts.cast(pl.Int64, strict=False)
        if whole.null_count() == texts.null_count():
            return whole
        return whole.fill_null(read_numbers(texts, mark).cast(pl.Int64, strict=False))

    def notes(self, unit: str) -> list[str]:
        notes = []
        if self._gaps:
            notes.append(f"read {listed(sorted(self._gaps))} as missing")
        if self.strays:
            shown = ", ".join(f"{quoted(text)} on {unit} {line}" for line, text in self._first_strays)
            notes.append(
                f"no {self.plan.content} in {counted(self.strays, 'cell')} ({shown}); such cells count as "
                "missing, and their text is kept"
            )
        return notes
