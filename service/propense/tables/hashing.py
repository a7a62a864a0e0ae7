"""A hash of each row. It must never change: by it, stored models know the rows that they were fitted on."""

import hashlib
from collections.abc import Sequence

import numpy as np
import polars as pl

from propense.schemas.arrays import Keys
from propense.tables.cells import EXACT_WHOLE, as_text, trim
from propense.tables.dates import MOMENT

_GAP = np.uint64(0x7FF8_0000_0000_0001)
_STEP = np.uint64(0x9E37_79B9_7F4A_7C15)
_PLAIN_NUMBER = r"^-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?$"


def row_keys(frame: pl.DataFrame, names: Sequence[str]) -> Keys:
    """The same whatever the order of the columns, and whether 40 came as an integer, a float or text."""
    keys = np.zeros(frame.height, np.uint64)
    for name in sorted(set(names)):
        keys += _STEP
        keys ^= _value_keys(frame.get_column(name).alias(""))
        _mix(keys)
    return keys


def _mix(keys: Keys) -> None:
    """The finaliser of SplitMix64."""
    keys ^= keys >> np.uint64(30)
    keys *= np.uint64(0xBF58_476D_1CE4_E5B9)
    keys ^= keys >> np.uint64(27)
    keys *= np.uint64(0x94D0_49BB_1331_11EB)
    keys ^= keys >> np.uint64(31)


def _value_keys(values: pl.Series) -> Keys:
    if values.dtype == pl.Date or values.dtype == pl.Datetime:
        microseconds = values.cast(MOMENT).cast(pl.Int64)
        return np.where(
            values.is_null().to_numpy(), _GAP, microseconds.fill_null(0).to_numpy().view(np.uint64)
        )
    if values.dtype.is_numeric() or values.dtype == pl.Boolean:
        # Adding zero makes -0.0 into 0.0.
        floats = values.cast(pl.Float64).to_numpy() + 0.0
        keys = np.where(np.isnan(floats), _GAP, floats.view(np.uint64))
        long = np.flatnonzero(np.abs(floats) >= EXACT_WHOLE)
        if long.size:
            keys[long] = _digests(as_text(values.gather(long)))
        return keys
    texts = as_text(values)
    distinct = texts.drop_nulls().unique()
    if distinct.is_empty():
        return np.full(values.len(), _GAP)
    return texts.replace_strict(
        distinct, pl.Series(_text_keys(trim(distinct))), default=int(_GAP), return_dtype=pl.UInt64
    ).to_numpy()


def _text_keys(texts: pl.Series) -> Keys:
    numbers = texts.cast(pl.Float64, strict=False)
    is_number = (texts.str.contains(_PLAIN_NUMBER) & (numbers.abs() < EXACT_WHOLE)).fill_null(False)
    is_word = ~is_number & texts.is_not_null()
    keys = _value_keys(numbers.set(~is_number, None))
    keys[is_word.to_numpy()] = _digests(texts.filter(is_word))
    return keys


def _digests(texts: pl.Series) -> Keys:
    digests = b"".join(hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts.to_list())
    return np.frombuffer(digests, "<u8")
