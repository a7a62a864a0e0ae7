"""Builds the arrays that the assessment functions take, without the product's own reader."""

import numpy as np
import pandas as pd

from propense.schemas.arrays import FIRST_LEVEL_CODE, MISSING_CODE, UNKNOWN_CODE, Rows
from propense.schemas.signature import InputColumn, Outputs, Signature


def outputs_of(task, width):
    names = [f"y{index}" for index in range(width)]
    return Outputs(task=task, columns=["y"] if task in ("binary", "multiclass") else names, names=names)


def own_keys(rows):
    return np.arange(rows, dtype=np.uint64)


def sigmoid(logits):
    return 1 / (1 + np.exp(-logits))


def describe(frame, outputs):
    return Signature(inputs=[_describe(frame[name]) for name in frame], outputs=outputs)


def _describe(values):
    kind = {"b": "boolean", "M": "date", "O": "category"}.get(values.dtype.kind, "number")
    levels = list(values.value_counts().index) if kind == "category" else []
    return InputColumn(name=str(values.name), type=kind, levels=levels)


def rows_of(frame, signature):
    frame = frame.rename(columns=str)
    numbers = np.empty((len(frame), len(signature.numeric)))
    for index, column in enumerate(signature.numeric):
        values = frame[column.name]
        is_date = column.type == "date"
        numbers[:, index] = (values - pd.Timestamp(0)) / pd.Timedelta(days=1) if is_date else values
    codes = np.empty((len(frame), len(signature.categorical)), np.int32)
    for index, column in enumerate(signature.categorical):
        found = pd.Index(column.levels).get_indexer(frame[column.name])
        known = np.where(found < 0, UNKNOWN_CODE, found + FIRST_LEVEL_CODE)
        codes[:, index] = np.where(frame[column.name].isna(), MISSING_CODE, known)
    return Rows(numbers, codes)


def job(frame, targets, task):
    """The signature, rows and targets for predicting some of a frame's columns from the others."""
    frame = frame.rename(columns=str).dropna(subset=targets)
    if task in ("binary", "multiclass"):
        codes, labels = pd.factorize(frame[targets[0]], sort=True)
        names, actual = list(map(str, labels)), codes.astype(np.int32)
    else:
        names, actual = targets, frame[targets].to_numpy(bool if task == "multilabel" else float)
    signature = describe(frame.drop(columns=targets), Outputs(task=task, columns=targets, names=names))
    return signature, rows_of(frame, signature), actual
