"""Corrects over- or underconfidence, and each output's base rate, on held-out rows."""

from typing import Final

import numpy as np

from propense.schemas.arrays import Floats, Mask

_ROUNDS: Final = 6
# How far each is expected to lie from no correction, so that a few rows change little.
_GAIN_DEVIATION: Final = 0.15
_SHIFT_DEVIATION: Final = 0.05
_GAIN_LIMITS: Final = (0.01, 3.0)


def calibrate(raw: Floats, truth: Mask, *, exclusive: bool) -> tuple[float, Floats]:
    """The gain and the shifts that minimise the log loss of gain * raw + shift. Arrays are [units, rows]."""
    average = raw.mean(axis=1, keepdims=True)
    centred = raw - average
    gain, shift = 1.0, np.zeros_like(average)
    for _ in range(_ROUNDS):
        chances = _probabilities(gain * centred + average + shift, exclusive)
        errors, variances = chances - truth, chances * (1 - chances)
        if exclusive:
            curvature = (chances * (centred - (chances * centred).sum(axis=0)) ** 2).sum()
        else:
            curvature = (variances * centred**2).sum()
        step = _newton_step((errors * centred).sum(), curvature, gain - 1, _GAIN_DEVIATION)
        gain = float(np.clip(gain - np.clip(step, -gain / 2, gain / 2), *_GAIN_LIMITS))
        totals = errors.sum(axis=1, keepdims=True), 2 * variances.sum(axis=1, keepdims=True)
        shift -= _newton_step(*totals, shift, _SHIFT_DEVIATION)
    return gain, (shift + (1 - gain) * average).ravel()


def _newton_step(slope: Floats, curvature: Floats, moved: Floats | float, deviation: float) -> Floats:
    step: Floats = (slope + moved / deviation**2) / (curvature + 1 / deviation**2)
    return step


def _probabilities(raw: Floats, exclusive: bool) -> Floats:
    if not exclusive:
        return np.asarray((1 + np.tanh(raw / 2)) / 2)
    powers: Floats = np.exp(raw - raw.max(axis=0))
    powers /= powers.sum(axis=0)
    return powers
