"""Describes a table's columns as a model's inputs and outputs, and reads the targets."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from propense.errors import InvalidInputError
from propense.schemas.arrays import FIRST_LEVEL_CODE, Mask, Targets
from propense.schemas.columns import Column, Spelling
from propense.schemas.signature import InputColumn, Outputs, Task
from propense.schemas.wording import listed, quoted
from propense.tables.arrays import Cells
from propense.tables.cells import TRUTHS, as_text
from propense.tables.levels import count_levels, level_codes

_MOST_CLASSES = 1000


def describe_inputs(frame: pl.DataFrame, columns: Sequence[Column]) -> list[InputColumn]:
    """`frame` holds the training rows. An id or text column is taken as a category or a number."""
    series = frame.to_dict()
    return [_describe_input(series[column.name].alias(""), column) for column in columns]


def _describe_input(values: pl.Series, column: Column) -> InputColumn:
    name, spelling = column.name, column.spelling
    if column.type == "boolean" or column.type == "date":
        return InputColumn(name=name, type=column.type, spelling=spelling)
    is_counter = column.type == "id" and values.dtype.is_numeric() and 2 * values.n_unique() > values.len()
    if column.type == "number" or is_counter:
        if _holds_flags(values):
            spelling = spelling.model_copy(update={"labels": ["0", "1"]})
        return InputColumn(name=name, type="number", spelling=spelling)
    levels = [level for level, _ in count_levels(as_text(values))]
    return InputColumn(name=name, type="category", levels=levels, spelling=spelling)


def _holds_flags(numbers: pl.Series) -> bool:
    return {numbers.min(), numbers.max()} <= {0, 1} and bool(((numbers == 0) | (numbers == 1)).all())


def describe_outputs(
    frame: pl.DataFrame, columns: Sequence[Column], task: Task | None, positive: str | None
) -> Outputs:
    series = frame.to_dict()
    targets = [series[column.name].alias("").drop_nulls() for column in columns]
    for column, values in zip(columns, targets, strict=True):
        if values.is_empty():
            raise _refusal(column, "has no values in these rows. Choose another target, or other rows")
        if column.type == "date":
            raise _refusal(column, "holds dates. Predict a number of days, or upload it as a category")
    task = task or _infer_task(columns, targets)
    if positive is not None and task != "binary":
        raise InvalidInputError(
            f"positive applies to a binary target, and this task is {task}. Leave it out."
        )
    names, spellings = [column.name for column in columns], [column.spelling for column in columns]
    if task in ("binary", "multiclass"):
        if len(columns) > 1:
            raise InvalidInputError(
                f"A {task} task has one target, not {len(columns)}. Name one, or leave task out."
            )
        labels = _class_labels(columns[0], targets[0], task, positive)
        return Outputs(task=task, columns=names, names=labels, spellings=spellings)
    for index, (column, values) in enumerate(zip(columns, targets, strict=True)):
        if task == "multilabel":
            spellings[index] = _flag_spelling(column, values)
        elif values.dtype == pl.String:
            raise _refusal(column, "holds text, and regression needs numbers. Train it alone, as classes")
    if all(values.n_unique() == 1 for values in targets):
        raise _one_value(columns[0], as_text(targets[0].head(1))[0])
    return Outputs(task=task, columns=names, names=names, spellings=spellings)


def _flag_labels(values: pl.Series) -> list[str] | None:
    """The words for no and yes, if the column holds nothing else."""
    if values.dtype == pl.Boolean:
        return ["false", "true"]
    distinct = values.unique()
    if distinct.len() > 20:
        return None
    texts = set(as_text(distinct).str.to_lowercase())
    return ["0", "1"] if texts <= TRUTHS.keys() else ["-1", "1"] if texts == {"-1", "1"} else None


def _flag_spelling(column: Column, values: pl.Series) -> Spelling:
    labels = column.spelling.labels or _flag_labels(values)
    if labels is None:
        raise _refusal(column, "is not a yes/no column, which a multilabel task needs. Leave it or task out")
    return column.spelling.model_copy(update={"labels": labels})


def _infer_task(columns: Sequence[Column], targets: list[pl.Series]) -> Task:
    if len(columns) > 1:
        return "multilabel" if all(map(_flag_labels, targets)) else "regression"
    column, values = columns[0], targets[0]
    if values.dtype == pl.String or column.type == "category":
        return "multiclass" if len(count_levels(as_text(values))) > 2 else "binary"
    return "regression" if values.n_unique() > 2 else "binary"


def _class_labels(column: Column, values: pl.Series, task: Task, positive: str | None) -> list[str]:
    if values.dtype == pl.String:
        by_frequency = [level for level, _ in count_levels(values)]
        is_yes_no = len(by_frequency) == 2 and all(label.lower() in TRUTHS for label in by_frequency)
        binary_order = sorted(by_frequency, key=lambda label: is_yes_no and TRUTHS[label.lower()])
        labels = binary_order if task == "binary" else sorted(by_frequency)
    elif values.dtype == pl.Boolean:
        labels = [column.spelling.labels[truth] for truth in sorted(values.unique())]
    else:
        labels = as_text(values.unique().sort()).to_list()
    if len(labels) == 1:
        raise _one_value(column, labels[0])
    if task == "binary" and len(labels) > 2:
        raise _refusal(
            column, f"has more than two values ({listed(labels)}). Leave task out, or use multiclass"
        )
    if len(labels) > _MOST_CLASSES:
        raise _refusal(
            column, f"has {len(labels):,} classes, and the limit is {_MOST_CLASSES:,}. Merge rare ones"
        )
    if positive is not None:
        index = int(level_codes(pl.Series([positive]), labels, Spelling())[0]) - FIRST_LEVEL_CODE
        if index < 0:
            raise _refusal(
                column, f"has no label {quoted(positive)}. Set positive to one of {listed(labels)}"
            )
        labels.append(labels.pop(index))
    return labels


def _one_value(column: Column, label: str) -> InvalidInputError:
    return _refusal(
        column, f"has only one value, {quoted(label)}, so there is nothing to learn. Add other rows"
    )


def _refusal(column: Column, problem: str) -> InvalidInputError:
    return InvalidInputError(f"The target {quoted(column.name)} {problem}.", column=column.name)


def to_targets(frame: pl.DataFrame, outputs: Outputs, columns: Sequence[Column] = ()) -> tuple[Targets, Mask]:
    """One entry per row. The mask is False where a target is missing, or is a label that `outputs` lacks."""
    cells = Cells(frame, columns)
    cells.require(outputs.columns, "target")
    spellings = outputs.spellings or [Spelling()] * len(outputs.columns)
    if outputs.are_classes:
        target = InputColumn(
            name=outputs.columns[0], type="category", levels=outputs.names, spelling=spellings[0]
        )
        classes = cells.convert(target)[0] - FIRST_LEVEL_CODE
        return np.maximum(classes, 0), classes >= 0
    are_flags = outputs.task == "multilabel"
    targets = np.empty((frame.height, len(outputs.columns)), bool if are_flags else np.float64)
    known = np.ones(frame.height, bool)
    for index, (name, spelling) in enumerate(zip(outputs.columns, spellings, strict=True)):
        if are_flags and not spelling.labels:
            spelling = spelling.model_copy(update={"labels": ["0", "1"]})
        values, _ = cells.convert(InputColumn(name=name, type="number", spelling=spelling))
        if are_flags:
            known &= (values == 1) | (values == (-1 if spelling.labels[0] == "-1" else 0)) | (values == 0)
        else:
            known &= ~np.isnan(values)
        targets[:, index] = values == 1 if are_flags else np.nan_to_num(values)
    return targets, known
