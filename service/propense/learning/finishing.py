"""What makes a model dependable: outliers left out before training, calibration and trends after."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Final

import numpy as np

from propense.learning.calibration import calibrate
from propense.learning.course import Course, Table
from propense.learning.encoders.encoder import Encoder, as_column
from propense.learning.encoders.planning import sample_of
from propense.learning.engine.training import Trained
from propense.learning.folds import Fold
from propense.learning.outliers import fences, outside, stand_apart
from propense.learning.predictor import Predictor
from propense.learning.target_coding import unit_targets
from propense.learning.trends import find_trends
from propense.schemas.encoding import EncoderSpec, InputSettings
from propense.schemas.model import OutputSpec

_STATISTIC_ROWS: Final = 5000
_CALIBRATION_VALUES: Final = 50_000
_OFF_THE_LINE: Final = 0.2
_PLAIN_INPUTS: Final = InputSettings(scaling="robust", max_levels=32)


def without_outliers(table: Table) -> tuple[Table, list[str]]:
    low, high = fences(table.targets[table.sample])
    learning, held_out = table.given.learning, table.given.held_out
    wild, wild_held_out = (outside(table.targets[rows], low, high) for rows in (learning, held_out))
    count = np.count_nonzero(wild) + np.count_nonzero(wild_held_out)
    if not count or wild.all():
        return table, []
    encoder = Encoder(table.plan_encoder(_PLAIN_INPUTS))
    parts = (table.rows.take(sample_of(learning[part], _STATISTIC_ROWS)) for part in (wild, ~wild))
    if stand_apart(*map(encoder.encode, parts)):
        return table, []
    note = (
        f"Left out {count:,} of the training and validation rows: their target lies far beyond all others, "
        "and the inputs do not explain it. Set drop_outliers to false to keep them."
    )
    return replace(table, given=Fold(learning[~wild], held_out[~wild_held_out])), [note]


def calibrated(table: Table, course: Course, members: Sequence[Trained], folds: Sequence[Fold]) -> OutputSpec:
    """Each member answers the rows that it did not learn from."""
    output = course.spec.output
    size = max(1, _CALIBRATION_VALUES // len(members) // len(output.shift))
    held_out = [sample_of(fold.held_out, size) for fold in folds]
    if output.link == "linear" or not all(map(len, held_out)):
        return output
    raw = [
        Predictor(course.model(member)).raw(table.rows.take(rows))
        for member, rows in zip(members, held_out, strict=True)
    ]
    truth = unit_targets(table.signature.outputs, table.targets[np.concatenate(held_out)])
    gain, shift = calibrate(np.hstack(raw), truth.T, exclusive=output.link == "softmax")
    return output.model_copy(update={"gain": output.gain * gain, "shift": shift.tolist()})


def with_trends(table: Table, encoder: EncoderSpec, output: OutputSpec) -> OutputSpec:
    """For numeric targets, where robust scaling holds the inputs within their training range."""
    if encoder.scaling != "robust" or output.link != "linear":
        return output
    non_negative = table.targets[table.given.learning].min(axis=0) >= 0
    output = output.model_copy(update={"non_negative": non_negative.tolist()})
    codings = encoder.numbers[: len(table.signature.numeric)]
    if not codings:
        return output
    sample = sample_of(table.sample, _STATISTIC_ROWS)
    rows = table.rows.take(sample)
    gaps = np.isnan(rows.numbers.T)
    numbers = np.where(gaps, as_column(coding.fill for coding in codings), rows.numbers.T)
    levels = Encoder(EncoderSpec(scaling="none", numbers=[], categories=encoder.categories)).encode(rows)
    controls = np.vstack([gaps[gaps.any(axis=1)], levels[levels.mean(axis=1) > 0.01]])
    targets = table.targets[sample]
    trends = find_trends(numbers, controls, targets)
    # A price or a count stops at zero. A straight line that happened to stay above it in training does not.
    non_negative &= (targets - (trends @ numbers).T).var(axis=0) > _OFF_THE_LINE * targets.var(axis=0)
    update = {"trends": trends.tolist() if trends.any() else [], "non_negative": non_negative.tolist()}
    return output.model_copy(update=update)
