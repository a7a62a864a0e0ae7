"""Measures scores against targets, one output at a time, so that memory stays near one column's."""

import math
from typing import Any, Final, TypeAlias

import numpy as np

from propense.learning.ranking import Ranking, bin_starts, calibration_points
from propense.learning.row_losses import flag_losses, row_losses
from propense.schemas.arrays import Floats, Indices, Mask, Scores, Targets
from propense.schemas.metrics import Confusion, Figures, Metrics, OutputMetrics, Scatter
from propense.schemas.signature import Outputs

MAX_CHARTED_OUTPUTS: Final = 50
MAX_CONFUSION_LABELS: Final = 30
MAX_SCATTER_POINTS: Final = 300

_NUMBER_FIGURES: Final = ("rmse", "mae", "r2")
_FLAG_FIGURES: Final = tuple(
    name for name in Figures.model_fields if name not in (*_NUMBER_FIGURES, "reasons")
)

_Fields: TypeAlias = dict[str, Any]


def average_answer(outputs: Outputs, train_targets: Targets) -> Floats:
    """The best answer without inputs. What never happened counts as half a row, to keep its loss sane."""
    rows = len(train_targets)
    if outputs.are_classes:
        counts = np.maximum(np.bincount(train_targets, minlength=len(outputs.names)), 0.5)
        return np.asarray(counts / counts.sum())
    means: Floats = train_targets.mean(axis=0, dtype=np.float64)
    return np.clip(means, 0.5 / rows, 1 - 0.5 / rows) if outputs.task == "multilabel" else means


def measure(
    outputs: Outputs, scores: Scores, targets: Targets, average: Floats, *, charts: bool = True
) -> Metrics:
    """Every figure of the task, beside those of always answering `average`. None is NaN or infinite."""
    if not len(targets):
        reasons = dict.fromkeys(_figure_names(outputs), "There are no rows to measure.")
        return Metrics(rows=0, reasons=reasons, baseline=Figures(reasons=reasons), per_output=[])
    charted = _most_frequent(outputs, targets, MAX_CHARTED_OUTPUTS).tolist() if charts else []
    overall, per_output = _measure(outputs, scores, targets, average, charted)
    baseline, _ = _measure(outputs, np.broadcast_to(average, scores.shape), targets, average, [])
    return Metrics(
        **overall,
        rows=len(targets),
        baseline=Figures(**baseline),
        per_output=[
            OutputMetrics(name=name, **own) for name, own in zip(outputs.names, per_output, strict=True)
        ],
        confusion=_confusion(outputs, scores, targets) if charts and outputs.are_classes else None,
    )


def _figure_names(outputs: Outputs) -> tuple[str, ...]:
    return _NUMBER_FIGURES if outputs.task == "regression" else _FLAG_FIGURES


def _most_frequent(outputs: Outputs, targets: Targets, limit: int) -> Indices:
    width = len(outputs.names)
    if width <= limit:
        return np.arange(width)
    counts = (
        np.bincount(targets, minlength=width) if outputs.are_classes else np.count_nonzero(targets, axis=0)
    )
    return np.sort(np.argsort(-counts, kind="stable")[:limit])


def _measure(
    outputs: Outputs, scores: Scores, targets: Targets, average: Floats, charted: list[int]
) -> tuple[_Fields, list[_Fields]]:
    chosen = _chosen_class(scores) if outputs.are_classes else None
    per_output = []
    for index in range(len(outputs.names)):
        score, chart = np.ascontiguousarray(scores[:, index]), index in charted
        if chosen is not None:
            per_output.append(_measure_flag(score, targets == index, chosen == index, chart))
        elif outputs.task == "multilabel":
            per_output.append(_measure_flag(score, targets[:, index].copy(), score > 0.5, chart))
        else:
            per_output.append(_measure_number(score, targets[:, index].copy(), chart))
    overall = _combine(per_output[-1:] if outputs.task == "binary" else per_output, _figure_names(outputs))
    if chosen is not None:
        overall["log_loss"] = row_losses(outputs, scores, targets, average).mean()
        overall["accuracy"] = np.mean(chosen == targets)
    return overall, per_output


def _chosen_class(scores: Scores) -> Indices:
    # argmax would first copy a broadcast row out to the full size.
    if scores.strides[0] == 0:
        return np.full(len(scores), scores[0].argmax())
    return np.asarray(scores.argmax(axis=1))


def _combine(per_output: list[_Fields], names: tuple[str, ...]) -> _Fields:
    overall: _Fields = {"reasons": {}}
    for name in names:
        values = [own[name] for own in per_output if name in own]
        if not values:
            overall["reasons"][name] = per_output[0]["reasons"][name]
            continue
        overall[name] = sum(value / len(values) for value in values)
        if absent := len(per_output) - len(values):
            overall["reasons"][name] = (
                f"Leaves out the {absent} of {len(per_output)} outputs where it is null."
            )
    return overall


def _measure_flag(scores: Floats, flags: Mask, answers: Mask, chart: bool) -> _Fields:
    ranking = Ranking(scores, flags)
    curve = ranking.calibration()
    rows, positives = len(flags), len(ranking.positives)
    answered, hits = int(np.count_nonzero(answers)), int(np.count_nonzero(answers & flags))
    reasons: dict[str, str] = {}
    fields: _Fields = {
        "positives": positives,
        "log_loss": flag_losses(scores, flags).mean(),
        "accuracy": np.mean(answers == flags),
        "brier": np.mean((scores - flags) ** 2),
        "calibration_error": sum(abs(point.score - point.actual) * point.rows for point in curve) / rows,
        "calibration": curve if chart else None,
        "reasons": reasons,
    }
    if answered:
        fields["precision"] = hits / answered
    else:
        reasons["precision"] = "No row got a positive answer."
    if not positives:
        reasons |= dict.fromkeys(
            ("auc", "average_precision", "recall", "f1"), "These rows have no positives."
        )
        return fields
    if positives < rows:
        fields["auc"] = ranking.auc()
    else:
        reasons["auc"] = "These rows have no negatives."
    return fields | {
        "average_precision": ranking.average_precision(),
        "recall": hits / positives,
        "f1": 2 * hits / (positives + answered),
        "gains": ranking.gains() if chart else None,
    }


def _measure_number(scores: Floats, actual: Floats, chart: bool) -> _Fields:
    errors = scores - actual
    squared, variance = float(np.mean(errors**2)), float(actual.var())
    fields: _Fields = {"rmse": math.sqrt(squared), "mae": np.abs(errors).mean()}
    if np.ptp(actual) and variance and math.isfinite(squared / variance):
        fields["r2"] = 1 - squared / variance
    else:
        fields["reasons"] = {"r2": "The target does not vary in these rows."}
    if chart:
        order = np.argsort(scores)
        ordered = scores[order]
        starts = bin_starts(ordered)
        fields["calibration"] = calibration_points(ordered, starts, np.add.reduceat(actual[order], starts))
        shown = order[np.linspace(0, len(order) - 1, min(len(order), MAX_SCATTER_POINTS)).round().astype(int)]
        fields["scatter"] = Scatter(predicted=scores[shown].tolist(), actual=actual[shown].tolist())
    return fields


def _confusion(outputs: Outputs, scores: Scores, targets: Targets) -> Confusion:
    shown = _most_frequent(outputs, targets, MAX_CONFUSION_LABELS)
    pooled = len(outputs.names) - len(shown)
    size = len(shown) + (pooled > 0)
    cell = np.full(len(outputs.names), len(shown))
    cell[shown] = np.arange(len(shown))
    counts = np.bincount(cell[targets] * size + cell[_chosen_class(scores)], minlength=size * size)
    labels = [outputs.names[index] for index in shown]
    return Confusion(labels=labels, counts=counts.reshape(size, size).tolist(), pooled=pooled)
