"""Numbers as people write them: `1.234,50 €`, `$(1,200)`, `12 %`, `1e-3`."""

from collections.abc import Sequence
from functools import cache
from typing import Final

import polars as pl

from propense.tables.cells import evaluate

SIGN: Final = r"(?:(?:US|R|A|C)?\p{Sc}|%|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|kr\.?|zł|Kč)"

_ACCOUNTING_ZERO = r"^(?:\p{Sc}\s*-|-\s+\p{Sc})$"
_MAY_BE_NUMBER = rf"^(?:{SIGN}|[^A-Za-z])*[0-9０-９](?:{SIGN}|[^A-DF-Za-df-z])*$|{_ACCOUNTING_ZERO}"
_LOOK_ALIKES = dict(zip("０１２３４５６７８９．，－−–’\xa0\u202f\u2009", "0123456789.,---'   ", strict=True))


def read_numbers(texts: pl.Series, mark: str) -> pl.Series:
    """Trimmed texts as Float64; null where one is not a finite number under this decimal mark."""
    if mark == ".":
        plain = texts.cast(pl.Float64, strict=False)
        if plain.null_count() == texts.null_count():
            return _finite(plain)
    return _finite(evaluate(texts, _plain_digits(mark)).cast(pl.Float64, strict=False))


def both_readings(texts: pl.Series) -> pl.DataFrame:
    """Trimmed texts by a decimal point (`first`) and by a decimal comma (`second`)."""
    first = texts.cast(pl.Int64, strict=False).cast(pl.Float64)
    second = first.clone()
    # Most distinct values are whole numbers or words, which need no closer look.
    rest = (first.is_null() & texts.alias("").str.contains(_MAY_BE_NUMBER)).arg_true()
    if rest.len():
        first.scatter(rest, read_numbers(texts.gather(rest), "."))
        second.scatter(rest, read_numbers(texts.gather(rest), ","))
    return pl.DataFrame({"first": first, "second": second})


def marker_values(markers: Sequence[str]) -> list[float]:
    """The numbers that `missing` names, so that `-200` also covers `-200,0`."""
    values = []
    for marker in markers:
        try:
            values.append(float(marker.replace(",", ".")))
        except ValueError:
            continue
    return values


def _finite(numbers: pl.Series) -> pl.Series:
    return evaluate(numbers, pl.when(pl.first().is_finite()).then(pl.first()))


@cache
def _plain_digits(mark: str) -> pl.Expr:
    point, group = (r"\.", ",") if mark == "." else (",", r"\.")
    grouped = "|".join(rf"[1-9][0-9]{{0,2}}(?:{between}[0-9]{{3}})+" for between in (group, " ", "'"))
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if mark == "." else ""
    digits = rf"(?:(?:[0-9]+|{grouped}{lakhs})(?:{point}[0-9]+)?|{point}[0-9]+)"
    amount = rf"(?:{SIGN} *)?{digits}(?: *{SIGN})?"
    adorned = (
        rf"^(?:[-+]?{amount}|{SIGN} *[-+] *{digits}|(?:{SIGN} *)?\({amount}\)|[0-9{group}]+{point}[0-9]+-)$"
    )
    bare = rf"^[-+]?(?:[0-9]+{point}?[0-9]*|{point}[0-9]+)(?:[eE][-+]?[0-9]+)?$"

    # The accounting format shows zero as a dash beside the currency.
    text = pl.first().str.replace_many(_LOOK_ALIKES).str.replace(_ACCOUNTING_ZERO, "0")
    minus = pl.when(text.str.contains(r"[-(]")).then(pl.lit("-")).otherwise(pl.lit(""))
    unsigned = text.str.replace_all(rf"kr\.|[^0-9{point}]", "")
    number = (
        pl.when(text.str.contains(bare)).then(text).when(text.str.contains(adorned)).then(minus + unsigned)
    )
    return number.str.replace(",", ".", literal=True)
