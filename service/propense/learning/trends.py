"""The straight trends that a numeric target follows beyond its inputs' training range.

The network reads each number held within that range, so on its own it would answer flat out there.
"""

from typing import Final

import numpy as np

from propense.learning.encoders.encoder import Features
from propense.schemas.arrays import Floats

_RIDGE: Final = 1e-4
_LEAST_VALUES: Final = 5
_LEAST_T_VALUE: Final = 4.0


def find_trends(numbers: Floats, controls: Features, targets: Floats) -> Floats:
    """[targets, numbers]: least-squares slopes, kept as far as both halves of a column bear them out.

    `numbers` is [numbers, rows] without gaps, `controls` the other features, `targets` [rows, targets]."""
    design = np.vstack([numbers, controls])
    design -= design.mean(axis=1, keepdims=True)
    lengths = np.maximum(np.linalg.norm(design, axis=1, keepdims=True), 1e-100)
    design /= lengths
    inverse = np.linalg.inv(design @ design.T + _RIDGE * np.eye(len(design)))
    centred = targets - targets.mean(axis=0)
    slopes = inverse @ (design @ centred)
    residuals = centred - design.T @ slopes
    noise = np.sqrt((residuals**2).sum(axis=0) / max(1, len(targets) - len(design) - 1))
    slopes[np.abs(slopes) < _LEAST_T_VALUE * np.outer(np.sqrt(inverse.diagonal()), noise)] = 0
    for column, slope in zip(design[: len(numbers)], slopes, strict=False):
        if slope.any():
            slope *= _straightness(column, residuals, slope, noise)
    trends: Floats = (slopes / lengths)[: len(numbers)].T
    return trends


def _straightness(column: Floats, residuals: Floats, slope: Floats, noise: Floats) -> Floats:
    """The share of the slope that holds in the flatter half: 1 for a line, 0 for a curve that levels off."""
    share = np.ones_like(slope)
    if len(np.unique(column)) < _LEAST_VALUES:
        return 0 * share
    middle = np.median(column)
    for half in (column <= middle, column >= middle):
        centred = column[half] - column[half].mean()
        if length := np.linalg.norm(centred):
            bend = centred @ residuals[half] / length**2
            clear = np.abs(bend) > 2 * noise / length
            share = np.minimum(share, 1 + clear * bend / np.where(slope, slope, 1))
    return np.maximum(share, 0)
