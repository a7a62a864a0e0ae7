"""How much of a target is noise, judged by a trial network that takes a few hundredths of a second.

A noisy target wants a small, strongly decayed network, and a clean one the opposite. A linear fit could not
tell noise from an interaction.
"""

from dataclasses import replace
from typing import Final

from propense.learning.course import Course, Table
from propense.learning.encoders.planning import sample_of
from propense.learning.folds import Fold, deal_folds
from propense.learning.metrics import average_answer
from propense.learning.predictor import Predictor
from propense.learning.presets import Size, resolve
from propense.learning.row_losses import row_losses
from propense.schemas.recipe import Recipe

_LEARNING_ROWS: Final = 8000
_JUDGING_ROWS: Final = 2000
_TRIAL: Final = {
    "preset": "fast",
    "inputs": {"max_levels": 64},
    "network": {"hidden": [32, 32]},
    "training": {"epochs": 4, "min_steps": 80},
}


def measure_noise(table: Table, size: Size) -> float:
    """The trial's loss on held-out rows, as a share of the loss of answering the average."""
    given = table.given
    if not len(given.held_out):
        given = next(deal_folds(given.learning, table.keys, 5), given)
    if not len(given.held_out):
        return size.noise
    fold = Fold(sample_of(given.learning, _LEARNING_ROWS), sample_of(given.held_out, _JUDGING_ROWS))
    settings = resolve(Recipe.model_validate(_TRIAL), replace(size, rows=len(fold.learning)))
    course = Course(replace(table, given=fold), settings)
    scores = Predictor(course.model(course.train(fold, 0, lambda *_: None))).score(
        table.rows.take(fold.held_out)
    )
    outputs, truth = table.signature.outputs, table.targets[fold.held_out]
    average = average_answer(outputs, table.targets[fold.learning])
    loss, baseline = (
        row_losses(outputs, each, truth, average).mean() for each in (scores, 0 * scores + average)
    )
    return float(loss / baseline) if baseline > 0 else size.noise
