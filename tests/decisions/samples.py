"""Outputs and synthetic scores for the tests of decisions."""

import numpy as np

from propense.decisions.ledger import Holdout
from propense.schemas.signature import Outputs

BINARY = Outputs(task="binary", columns=["churn"], names=["No", "Yes"])


def outputs_of(width, task="multilabel"):
    names = [f"d{index}" for index in range(width)]
    return Outputs(task=task, columns=names, names=names)


def synthetic_holdout(rows, width, seed=0, task="multilabel", rows_per_key=1):
    """Calibrated scores, and targets drawn from them."""
    random = np.random.default_rng(seed)
    logits = random.normal(size=(rows, width)) + random.normal(size=(rows, 1)) + np.linspace(-2.5, 0, width)
    scores = 1 / (1 + np.exp(-logits))
    targets = random.random((rows, width)) < scores
    if task in ("binary", "multiclass"):
        scores /= scores.sum(axis=1, keepdims=True)
        targets = (scores.cumsum(axis=1) < random.random((rows, 1))).sum(axis=1).astype(np.int32)
    elif task == "regression":
        scores, targets = 30 * scores - 2, targets * random.gamma(3, 10, (rows, width))
    keys = random.integers(2**63, size=rows // rows_per_key, dtype=np.uint64)
    return Holdout(scores, targets, keys.repeat(rows_per_key))
