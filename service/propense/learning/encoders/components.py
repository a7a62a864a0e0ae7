"""Principal components of the features."""

from typing import Final

import numpy as np

from propense.learning.encoders.encoder import Features
from propense.schemas.arrays import Floats
from propense.schemas.encoding import Projection

_SIGNIFICANT: Final = 0.7
"""Jolliffe's rule: a component counts when its variance is above this share of the average."""


def _decompose(features: Features) -> tuple[Floats, Floats]:
    """The covariance's eigenvalues from the largest down, and its eigenvectors as rows."""
    variances, vectors = np.linalg.eigh(np.atleast_2d(np.cov(features, bias=True)))
    return np.maximum(variances[::-1], 0), vectors.T[::-1]


def fit_projection(features: Features, keep: float) -> Projection:
    """`keep` is a share of the variance up to 1, or a count of components."""
    variances, vectors = _decompose(features)
    explained = variances.cumsum()
    count = int(keep) if keep > 1 else int(np.searchsorted(explained, keep * explained[-1] * (1 - 1e-9))) + 1
    mean = features.mean(axis=1, dtype=np.float64)
    return Projection(mean=mean.tolist(), components=vectors[:count].tolist())


def count_significant(features: Features) -> int:
    variances, _ = _decompose(features)
    return max(1, int(np.count_nonzero(variances > _SIGNIFICANT * variances.mean())))
