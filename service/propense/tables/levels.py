"""A category's levels, and which of them a value means."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from propense.schemas.arrays import FIRST_LEVEL_CODE, MISSING_CODE, UNKNOWN_CODE
from propense.schemas.columns import Spelling
from propense.tables.cells import EXACT_WHOLE, GAPS, TRUTHS, as_text, fold, trim
from propense.tables.dates import read_dates
from propense.tables.numbers import marker_values, read_numbers


def count_levels(texts: pl.Series) -> list[tuple[str, int]]:
    """The most frequent first. Texts that differ only in case are one level, under its commonest spelling."""
    counts = texts.alias("text").drop_nulls().value_counts().sort("count", "text", descending=[True, False])
    spellings: dict[str, str] = {}
    totals: Counter[str] = Counter()
    for text, count in counts.iter_rows():
        totals[spellings.setdefault(fold(text), text)] += count
    return totals.most_common()


def level_codes(texts: pl.Series, levels: Sequence[str], spelling: Spelling) -> NDArray[np.int32]:
    return _matcher(tuple(levels)).codes(texts.alias(""), spelling)


class _Matcher:
    """Tries the exact text, then any letter case, then the meaning: 3.0 for `3`, true for `Yes`."""

    def __init__(self, levels: tuple[str, ...]) -> None:
        self._levels = levels
        self._enum = pl.Enum(list(dict.fromkeys(levels)))
        self._by_meaning: dict[tuple[str, str], dict[str, int]] = {}

    def codes(self, texts: pl.Series, spelling: Spelling) -> NDArray[np.int32]:
        exact = texts.cast(self._enum, strict=False).to_physical().cast(pl.Int32)
        positions = exact.fill_null(MISSING_CODE - FIRST_LEVEL_CODE) if exact.has_nulls() else exact
        codes: NDArray[np.int32] = positions.to_numpy() + np.int32(FIRST_LEVEL_CODE)
        if exact.null_count() > texts.null_count():
            inexact = exact.is_null() & texts.is_not_null()
            rest = texts.filter(inexact)
            distinct = rest.unique()
            found = pl.Series(self._loose_codes(distinct, spelling), dtype=pl.Int32)
            codes[inexact.to_numpy()] = rest.replace_strict(distinct, found).to_numpy()
        return codes

    @cached_property
    def _by_fold(self) -> dict[str, int]:
        return _first_codes([fold(level) for level in self._levels])

    def _loose_codes(self, texts: pl.Series, spelling: Spelling) -> list[int]:
        gaps = dict.fromkeys(["", *GAPS, *map(fold, spelling.missing)], MISSING_CODE)
        codes = [self._by_fold.get(key, gaps.get(key, UNKNOWN_CODE)) for key in map(fold, texts)]
        if UNKNOWN_CODE not in codes:
            return codes
        notation = (spelling.decimal or ".", spelling.date_order or "dmy")
        if notation not in self._by_meaning:
            self._by_meaning[notation] = _first_codes(
                _meanings(pl.Series(self._levels, dtype=pl.String), *notation)
            )
        known = self._by_meaning[notation]
        if spelling.missing:
            markers = as_text(pl.Series(marker_values(spelling.missing), dtype=pl.Float64))
            known = dict.fromkeys(markers, MISSING_CODE) | known
        if not known:
            return codes
        meanings = _meanings(trim(texts), ".", notation[1])
        return [
            known.get(meaning, code) if code == UNKNOWN_CODE else code
            for code, meaning in zip(codes, meanings, strict=True)
        ]


_matcher = lru_cache(maxsize=512)(_Matcher)


def _first_codes(keys: Sequence[str]) -> dict[str, int]:
    """Where levels share a key, the most frequent one has it."""
    return {key: code for code, key in reversed(list(enumerate(keys, FIRST_LEVEL_CODE))) if key}


def _meanings(texts: pl.Series, mark: str, order: str) -> list[str]:
    """Each text's canonical form as a truth value, number or date; empty where it is none of them."""
    meanings = [{True: "1", False: "0", None: ""}[TRUTHS.get((text or "").lower())] for text in texts]
    # Leading zeros make a code, which matches only itself.
    has_digits = texts.str.contains("[0-9]") & ~texts.str.contains("^0[0-9]+$")
    if has_digits.any():
        rest = texts.filter(has_digits)
        numbers = read_numbers(rest, mark)
        forms = as_text(numbers.set(numbers.abs() >= EXACT_WHOLE, None))
        if rest.str.contains("[0-9][-/. ].*[-/. ]").any():
            forms = forms.fill_null(as_text(read_dates(rest, order)))
        for index, form in zip(has_digits.arg_true(), forms.fill_null(""), strict=True):
            meanings[index] = form
    return meanings
