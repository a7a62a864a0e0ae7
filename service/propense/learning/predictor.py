"""Scores rows with a trained model: the one path for a single record and for millions."""

from typing import Final

import numpy as np

from propense.learning.encoders.encoder import Encoder, as_column
from propense.learning.engine.ensemble import Ensemble
from propense.learning.model import Model, network_of
from propense.schemas.arrays import Floats, Rows, Scores

_BLOCK_VALUES: Final = 200_000
_MIN_BLOCK_ROWS: Final = 64
_LARGEST_SCORE: Final = 1e38
"""Some formats carry scores as float32."""
# numpy converts a Python number on every call, which costs more than the work on one row.
_ONE: Final = np.array(1.0)
_LARGEST_EXPONENT: Final = np.array(700.0)


class Predictor:
    """Holds no state that scoring changes, so threads may share it."""

    def __init__(self, model: Model) -> None:
        spec, network = model.spec, network_of(model.spec)
        self._encoder = Encoder(spec.encoder)
        self._ensemble = Ensemble(network, model.weights)
        self._task, self._link = spec.signature.outputs.task, spec.output.link
        self._outputs = len(spec.signature.outputs.names)
        self._gain, self._shift = (
            np.array(spec.output.gain / len(model.weights)),
            as_column(spec.output.shift),
        )
        self._center, self._spread = as_column(spec.output.center), as_column(spec.output.spread)
        self._floor = as_column(0 if kept else -np.inf for kept in spec.output.non_negative)
        self._trends = np.array(spec.output.trends)
        numbers = spec.encoder.numbers[: len(spec.signature.numeric)]
        self._low, self._high = np.array([c.low for c in numbers]), np.array([c.high for c in numbers])
        self._block = max(_MIN_BLOCK_ROWS, _BLOCK_VALUES // (network.inputs + sum(network.hidden)))

    def score(self, rows: Rows) -> Scores:
        """An output's scores lie together in memory, which suits selecting and the columnar formats."""
        if len(rows) <= self._block:
            return self._score(rows).T
        scores = np.empty((len(rows), self._outputs), order="F")
        for start in range(0, len(rows), self._block):
            block = slice(start, start + self._block)
            scores[block] = self._score(rows.take(block)).T
        return scores

    def raw(self, rows: Rows) -> Floats:
        """[units, rows], before the link."""
        members = self._ensemble.forward(self._encoder.encode(rows).T)
        raw: Floats = (np.add.reduce(members) if len(members) > 1 else members[0]).astype(np.float64)
        raw *= self._gain
        raw += self._shift
        return raw

    def _score(self, rows: Rows) -> Floats:
        values = self.raw(rows)
        if self._link == "softmax":
            values -= np.maximum.reduce(values, keepdims=True)
            np.exp(values, values)
        elif self._link == "logistic":
            np.minimum(np.negative(values, values), _LARGEST_EXPONENT, out=values)
            np.exp(values, values)
            values += _ONE
            np.reciprocal(values, values)
        elif self._task != "regression":
            values = values.clip(1e-6, 1 - 1e-6)
        if self._task == "multiclass":
            values /= np.add.reduce(values, keepdims=True)
        elif self._task == "binary":
            values = np.concatenate([_ONE - values, values])
        elif self._task == "regression":
            values = values * self._spread + self._center
            if len(self._trends):
                beyond = np.fmax(rows.numbers - self._high, 0) + np.fmin(rows.numbers - self._low, 0)
                values += self._trends @ beyond.T
            if len(self._floor):
                values = np.maximum(values, self._floor)
            values = values.clip(-_LARGEST_SCORE, _LARGEST_SCORE)
        return values
