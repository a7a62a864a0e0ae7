"""Applies an `EncoderSpec`, with a fixed number of numpy calls however many columns there are."""

from collections.abc import Iterable
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from propense.learning.encoders.calendar import PARTS
from propense.schemas.arrays import FIRST_LEVEL_CODE, MISSING_CODE, UNKNOWN_CODE, Floats, Rows
from propense.schemas.encoding import CategoryCoding, EncoderSpec

Features: TypeAlias = NDArray[np.float32]
"""[features, rows]"""

FARTHEST: Final = 1e12
"""A scaled number saturates here, so that no layer overflows float32."""
SOFT_LIMIT: Final = 3.0
"""Robust scaling draws far values in towards this many spreads."""

_ONE: Final = np.array(1, np.float32)
_MINUS_ONE: Final = np.array(-1, np.float32)
_SOFT_LIMIT: Final = np.array(SOFT_LIMIT, np.float32)
_SOFT_LIMIT_SQUARED: Final = np.array(SOFT_LIMIT**2, np.float32)


def as_column(values: Iterable[float], dtype: DTypeLike = np.float64) -> NDArray[Any]:
    return np.array(list(values), dtype).reshape(-1, 1)


def unprojected_width(spec: EncoderSpec) -> int:
    return sum(1 + coding.flagged + len(coding.ramps) for coding in spec.numbers) + sum(
        len(coding.shares) + bool(coding.pooled) + bool(coding.missing) for coding in spec.categories
    )


class NumberEncoder:
    """Writes the scaled numbers, then their gap flags, then their ramps."""

    def __init__(self, spec: EncoderSpec) -> None:
        codings = spec.numbers
        self._count = len(codings)
        self._robust = spec.scaling == "robust"
        self._calendar = [(PARTS[coding.part], coding.column) for coding in codings if coding.part]
        self._fill = as_column(coding.fill for coding in codings)
        self._center = as_column(coding.center for coding in codings)
        self._factor = 1 / as_column(coding.spread for coding in codings)
        self._low = self._center - FARTHEST / self._factor
        self._high = self._center + FARTHEST / self._factor
        if self._robust:
            self._low = np.maximum(self._low, as_column(coding.low for coding in codings))
            self._high = np.minimum(self._high, as_column(coding.high for coding in codings))
        self._flagged = np.flatnonzero([coding.flagged for coding in codings])

        self._ramped = np.repeat(np.arange(self._count), [len(coding.ramps) for coding in codings])
        ends = np.array([ramp for coding in codings for ramp in coding.ramps]).reshape(-1, 2)
        ends = np.clip((ends - self._center[self._ramped]) * self._factor[self._ramped], -FARTHEST, FARTHEST)
        self._middle = as_column(ends.mean(axis=1), np.float32)
        self._slope = as_column(2 / np.maximum(ends[:, 1] - ends[:, 0], 1 / FARTHEST), np.float32)
        self._first_ramp = self._count + len(self._flagged)
        self.width = self._first_ramp + len(self._ramped)

    def write(self, numbers: Floats, out: Features) -> None:
        values = numbers.T
        if self._calendar:
            values = np.vstack([values, *(read(values[column]) for read, column in self._calendar)])
        values = np.maximum(values, self._low, order="C")
        np.minimum(values, self._high, out=values)
        gaps = np.isnan(values)
        np.copyto(values, self._fill, where=gaps)
        values -= self._center
        values *= self._factor
        scaled = out[: self._count]
        scaled[...] = values
        if len(self._flagged):
            out[self._count : self._first_ramp] = gaps.take(self._flagged, 0)
        if len(self._ramped):
            ramps = scaled.take(self._ramped, 0, out[self._first_ramp :], "clip")
            ramps -= self._middle
            ramps *= self._slope
            ramps.clip(_MINUS_ONE, _ONE, ramps)
        if self._robust:
            length = scaled * scaled
            length += _SOFT_LIMIT_SQUARED
            scaled *= _SOFT_LIMIT
            scaled /= np.sqrt(length, out=length)


def level_table(coding: CategoryCoding) -> NDArray[np.float32]:
    """[features, codes]: one-hot columns, the last for every pooled level.

    What training never saw becomes the average row, which is the neutral answer."""
    kept = len(coding.shares)
    shares = [*coding.shares, *(share for share in (coding.pooled, coding.missing) if share)]
    one_hot = np.eye(len(shares), dtype=np.float32)
    table = np.tile(as_column(shares, np.float32), FIRST_LEVEL_CODE + kept + 1)
    seen = np.flatnonzero(coding.shares)
    table[:, FIRST_LEVEL_CODE + seen] = one_hot[:, seen]
    if coding.pooled:
        table[:, [UNKNOWN_CODE, -1]] = one_hot[:, [kept]]
    if coding.missing:
        table[:, MISSING_CODE] = one_hot[:, -1]
    return table


class CategoryEncoder:
    """Looks every feature up in one flat table."""

    def __init__(self, spec: EncoderSpec) -> None:
        tables = [level_table(coding) for coding in spec.categories]
        self._last_code = as_column((table.shape[1] - 1 for table in tables), np.int32)
        self._source = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
        lengths = self._last_code[self._source].astype(np.intp) + 1
        self._start = lengths.cumsum(axis=0) - lengths
        self._table = np.concatenate([np.empty(0, np.float32), *(table.ravel() for table in tables)])
        self.width = len(self._source)

    def write(self, codes: NDArray[np.int32], out: Features) -> None:
        places = np.minimum(codes.T, self._last_code, order="C").astype(np.intp).take(self._source, 0)
        places += self._start
        self._table.take(places, None, out, "clip")


class Encoder:
    def __init__(self, spec: EncoderSpec) -> None:
        self._numbers = NumberEncoder(spec)
        self._categories = CategoryEncoder(spec)
        self.width = unprojected_width(spec)
        self._components = None
        if spec.projection:
            self._mean = as_column(spec.projection.mean, np.float32)
            self._components = np.array(spec.projection.components, np.float32)
            self.width = len(self._components)

    def encode(self, rows: Rows) -> Features:
        features = np.empty((self.width, len(rows)), np.float32)
        self.write(rows, features)
        return features

    def write(self, rows: Rows, out: Features) -> None:
        if self._components is None:
            self._write_unprojected(rows, out)
            return
        features = np.empty((len(self._mean), len(rows)), np.float32)
        self._write_unprojected(rows, features)
        features -= self._mean
        np.matmul(self._components, features, out=out)

    def _write_unprojected(self, rows: Rows, out: Features) -> None:
        split = self._numbers.width
        if split:
            self._numbers.write(rows.numbers, out[:split])
        if self._categories.width:
            self._categories.write(rows.codes, out[split:])
