"""Dates and times as people write them: `2024-01-31T09:30Z`, `31/01/24`, `Jan 31, 2024 9:30 AM`."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Final

import polars as pl

from propense.tables.cells import evaluate

MOMENT: Final = pl.Datetime("us")
DAY: Final = 86_400_000_000
"""In the microseconds of `MOMENT`."""

_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "januari februari maart april mei juni juli augustus september oktober november december",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
)
_MONTHS = {
    spelling: str(number)
    for names in _MONTH_NAMES
    for number, name in enumerate(names.split(), 1)
    for spelling in (name, name[:3])
    if spelling != "jui"
} | {"sept": "9", "janv": "1", "févr": "2", "juil": "7", "mrz": "3", "mrt": "3"}
# Hours east of UTC. Names with several meanings, such as CST, IST and BST, are left out.
_ZONES = {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_ZONES |= {"cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9, "aest": 10, "aedt": 11}
_ZONE = "|".join(_ZONES)
_NAME = "|".join(_MONTHS)
_DAY = r"(?<d>[0-9]{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?<y>[0-9]{4}|[0-9]{2})"
_FORMS = (
    rf"(?<y>[0-9]{{4}})[-/.](?<m>[0-9]{{1,2}}|{_NAME})[-/.]{_DAY}",
    rf"{_DAY}\.?[- /]?(?:de )?(?<m>{_NAME})\.?,?[- /]?(?:de )?{_YEAR}",
    r"(?<y>[0-9]{4})[年년] ?(?<m>[0-9]{1,2})[月월] ?(?<d>[0-9]{1,2})[日일]",
    r"(?<m>[0-9]{2})/(?<y>(?:19|20)[0-9]{2})(?<d>)",
    rf"(?<m>{_NAME})\.?[- /]{_DAY}(?:, ?|[- /]){_YEAR}",
    r"(?<y>(?:19|20)[0-9]{2})(?<m>[0-9]{2})(?<d>[0-9]{2})",
    r"(?<y>(?:19|20)[0-9]{2})-(?<m>[0-9]{2})(?<d>)",
    rf"(?<m>{_NAME})[- ](?<y>[0-9]{{4}})(?<d>)",
)
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +"
_YEAR_LAST = r"^([a-z]{3}) +([0-9]{1,2}) ([0-9:]{8}(?: [-+a-z0-9]+)?) ([0-9]{4})$"
_TIME = (
    r"(?:t|:|,? +)(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::(?<second>[0-9]{2}(?:[.,][0-9]+)?))?"
    rf"\s?(?:(?<half>[ap])\.?m\.?)? ?(?:z|utc|gmt|(?<zone>{_ZONE}))?"
    r"(?:(?<east>[-+])(?<zone_hours>[0-9]{2}):?(?<zone_minutes>[0-9]{2})?)?$"
)
_ISO_DAY = r"^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}$"
_ISO_MOMENT = _ISO_DAY[:-1] + r"[T ][0-9]{2}:[0-9]{2}:[0-5][0-9](?:\.[0-9]{1,9})?Z?$"

COMPACT: Final = r"^(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])$"
"""A date that is also a number: 20240131."""
LOOKS_LIKE: Final = (
    rf"(?i)^(?:[a-z]+,? +)?(?:[0-9]{{1,4}}[-/.][0-9]{{1,2}}(?:[-/.] ?[0-9]|$)"
    r"|[0-9]{4}[年년]|[0-9]{2}/[0-9]{4}$|[0-9]{1,2}\. [0-9]"
    rf"|(?:[0-9]{{1,4}}[a-z]{{0,2}}\.?[- /]?(?:de )?)?(?:{_NAME})\.?,?[- /]?(?:de | )?[0-9])"
)
"""A quick test, which every date that is not also a number passes."""
SHORT_YEAR: Final = r"^[0-9]{1,2}[-/. ][0-9A-Za-z]+[-/. ][0-9]{2}(?: |$)"
ZONED: Final = rf"(?i):[0-9.]+ ?(?:[ap]m ?)?(?:(?:utc|gmt)?[-+][0-9:]{{2,5}}|{_ZONE})$"
_THREE_PAIRS = re.compile(r"(\d\d)[-/.]\d\d[-/.](\d\d)(?!\d)")
LAST_SHORT_YEAR: Final = 49
"""Two-digit years up to this one lie in the 2000s."""


def read_dates(texts: pl.Series, order: str) -> pl.Series:
    """Trimmed texts as moments in UTC; null where one is not a date in this order of day and month."""
    texts = texts.alias("")
    if texts.str.contains(_ISO_DAY).all():
        return texts.str.to_date("%Y-%m-%d", strict=False).cast(MOMENT)
    if texts.str.contains(_ISO_MOMENT).all():
        return evaluate(texts, _iso_moment())
    distinct = texts.drop_nulls().unique()
    return texts.replace_strict(distinct, _any_moment(distinct, order), default=None, return_dtype=MOMENT)


def both_readings(texts: pl.Series, *, year_first: bool = False) -> pl.DataFrame:
    """Trimmed texts with the day first (`first`) and with the month first (`second`), or else one reading."""
    first = read_dates(texts, "ymd" if year_first else "dmy")
    order_matters = not year_first and texts.alias("").str.contains(r"(?:^| )[0-9]{1,2}[-/.] ?[0-9]").any()
    return pl.DataFrame({"first": first, "second": read_dates(texts, "mdy") if order_matters else first})


def suggest_year_first(texts: Iterable[str]) -> bool:
    """Whether dates such as `24-01-31` vary as days do in their last part, and as years do in their first."""
    matches = [match for text in texts if (match := _THREE_PAIRS.match(text))]
    firsts, lasts = ({int(match[part]) for match in matches} for part in (1, 2))
    return len(lasts) > max(2, len(firsts)) and min(lasts) >= 1 and max(lasts) <= 31


@cache
def _iso_moment() -> pl.Expr:
    text = pl.first().str.strip_suffix("Z").str.replace(" ", "T", literal=True)
    return text.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="us", strict=False, cache=False)


def _any_moment(texts: pl.Series, order: str) -> pl.Series:
    lower = texts.str.to_lowercase().str.replace(_WEEKDAY, "").str.replace(_YEAR_LAST, "$1 $2 $4 $3")
    days = lower.str.replace(_TIME, "")
    distinct = days.unique()
    midnights = days.replace_strict(distinct, evaluate(distinct, _midnight(order)), return_dtype=MOMENT)
    clock = lower.str.extract_groups(_TIME).struct.unnest()
    return clock.select(pl.lit(midnights) + _since_midnight()).to_series()


@cache
def _midnight(order: str) -> pl.Expr:
    first, second = order[0], order[1]
    numeric = (
        rf"(?<{first}>[0-9]{{1,2}})[-/](?<{second}>[0-9]{{1,2}})[-/]{_YEAR}",
        rf"(?<{first}>[0-9]{{1,2}})\. ?(?<{second}>[0-9]{{1,2}})\. ?(?<y>[0-9]{{4}})",
        # With fewer digits, this would be a version such as 1.2.10.
        rf"(?<{first}>[0-9]{{2}})\.(?<{second}>[0-9]{{2}})\.(?<y>[0-9]{{2}})",
    )
    year_first = [r"(?<y>[0-9]{2})[-/.](?<m>[0-9]{1,2})[-/.](?<d>[0-9]{1,2})"]
    text = pl.first()
    parts = pl.coalesce(
        pl.when(text.str.contains(f"^{form}$")).then(text.str.replace(f"^{form}$", "${y} ${m} ${d}"))
        for form in (*(year_first if order == "ymd" else numeric), *_FORMS)
    ).str.split_exact(" ", 2)
    digits, month, day = (parts.struct[index] for index in range(3))
    year = digits.cast(pl.Int32)
    century = (
        pl.when(digits.str.len_bytes() == 4).then(0).when(year <= LAST_SHORT_YEAR).then(2000).otherwise(1900)
    )
    iso = pl.format("{}-{}-{}", year + century, month.replace(_MONTHS), day.replace("", "1"))
    return pl.when(year + century >= 1000).then(iso.str.to_date("%Y-%m-%d", strict=False).cast(MOMENT))


@cache
def _since_midnight() -> pl.Expr:
    hour, minute, second, zone_hours, zone_minutes = (
        pl.col(name).str.replace(",", ".").cast(pl.Float64).fill_null(0)
        for name in ("hour", "minute", "second", "zone_hours", "zone_minutes")
    )
    half = pl.col("half")
    hours = pl.when(half == "a").then(hour % 12).when(half == "p").then(hour % 12 + 12).otherwise(hour)
    zone = (zone_hours * 60 + zone_minutes) * pl.when(pl.col("east") == "-").then(-1).otherwise(1)
    zone += pl.col("zone").replace_strict(_ZONES, default=0) * 60
    microseconds = (((hours * 60 + minute - zone) * 60 + second) * 1e6).round().cast(pl.Int64)
    return pl.when(hour <= 24, minute < 60, second < 61).then(microseconds.cast(pl.Duration("us")))
