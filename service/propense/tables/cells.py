"""What a cell's text means, apart from numbers and dates: padding, gaps, truth values and letter case."""

import json
import unicodedata
from collections.abc import Iterable
from typing import Final

import polars as pl

PADDING: Final = " \t\r\n\v\f\0\x1a\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"

_SPREADSHEET_ERRORS = {
    *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!", "#error!"),
    *(
        "#nv",
        "#wert!",
        "#zahl!",
        "#bezug!",
        "#valeur!",
        "#nombre!",
        "#n/d",
        "#¡valor!",
        "#¡div/0!",
        "#valore!",
    ),
    *("#" * width for width in range(4, 21)),
}
SURE_GAPS: Final = frozenset(
    {"n/a", "n.a.", "nan", "null", "(null)", "<null>", "<na>", "\\n", "?", "(blank)", *_SPREADSHEET_ERRORS}
)
"""Never a level."""
GAPS: Final = SURE_GAPS | {"na", "none", "nil", "nat", "missing", "-", "--", "---", "–", "—", ".", ".."}
"""Gaps among numbers, dates and booleans. Among categories, `NA` may be a region and `None` a choice."""

_TRUE = "true yes y t 1 1.0 wahr ja vrai oui verdadero sí vero sì verdadeiro sim waar"
_FALSE = "false no n f 0 0.0 falsch nein faux non falso não onwaar nee"
TRUTHS: Final = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)

EXACT_WHOLE: Final = 2**53
"""Past this, a float no longer holds every whole number."""


def fold(text: str) -> str:
    """The same for texts that differ only in letter case, padding or how their accents are stored."""
    return unicodedata.normalize("NFKC", text).strip(PADDING).casefold()


def trim(texts: pl.Series) -> pl.Series:
    """Without padding; a blank cell becomes null."""
    trimmed = pl.first().str.strip_chars(PADDING)
    return evaluate(texts, pl.when(trimmed != "").then(trimmed))


def evaluate(values: pl.Series, expression: pl.Expr) -> pl.Series:
    """`pl.first()` stands for the values."""
    return values.alias("").to_frame().select(expression.alias("")).to_series()


def is_among(texts: pl.Series, words: Iterable[str]) -> pl.Series:
    wanted = [word.strip(PADDING).lower() for word in words]
    return evaluate(texts, pl.first().str.to_lowercase().is_in(wanted).fill_null(False))


def blank_out(values: pl.Series, mask: pl.Series) -> pl.Series:
    return values.set(mask, None) if mask.any() else values


def read_booleans(texts: pl.Series) -> pl.Series:
    truth = pl.first().str.to_lowercase().replace_strict(TRUTHS, default=None, return_dtype=pl.Boolean)
    return evaluate(texts, truth)


def as_text(values: pl.Series) -> pl.Series:
    """Values of any type in their canonical spelling: `40` for 40.0, and dates in ISO form."""
    values, dtype, value = values.alias(""), values.dtype, pl.first()
    if dtype.is_float():
        digits = value.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        return evaluate(values, digits)
    if isinstance(dtype, pl.Datetime):
        moment = value.dt.convert_time_zone("UTC") if dtype.time_zone else value
        return evaluate(values, moment.dt.to_string("%Y-%m-%dT%H:%M:%S%.f"))
    if isinstance(dtype, pl.Duration):
        return as_text(values.dt.total_microseconds() / 1e6)
    if dtype.is_nested():
        texts = [None if item is None else json.dumps(item, default=str) for item in values.to_list()]
        return pl.Series(texts, dtype=pl.String)
    if dtype == pl.Binary:
        # Older Parquet writers store text this way.
        texts = [None if item is None else item.decode(errors="backslashreplace") for item in values]
        return pl.Series(texts, dtype=pl.String)
    return values.cast(pl.String)
