"""The promotion gate's two questions: is the new version better, and would it break today's clients?"""

import math
from typing import Any, Final

import numpy as np

from propense.learning.ranking import centred_ranks
from propense.learning.row_losses import row_losses, total_loss
from propense.schemas.arrays import Floats, Keys, Scores, Targets
from propense.schemas.gate import LossName, LossVerdict
from propense.schemas.signature import Outputs, Signature
from propense.schemas.statistics import paired_interval
from propense.schemas.wording import listed

MIN_ROWS: Final = 30
MIN_GROUPS: Final = 5
ASSOCIATION_LEVEL: Final = 0.9998
MAX_RANKED_SCORES: Final = 2_000_000

_SPOKEN: Final = {"log_loss": "log loss", "rmse": "RMSE", "relative_rmse": "relative RMSE"}


def judge(
    outputs: Outputs, targets: Targets, live: Scores, candidate: Scores, average: Floats, keys: Keys
) -> LossVerdict:
    """Compares two versions' scores of the same rows. The candidate is better if all of this holds:

    - There are at least 30 rows, in at least 5 groups.
    - Its loss is below that of always answering `average`, and so is the 95% interval of the difference.
    - Its scores rise with the targets by more than chance gives one time in 10,000. This is what stops a
      model that learned nothing, which can beat the average by luck, or because the average has moved.
    - Its loss is below the live version's.
    """
    loss = _loss_name(outputs)
    facts: dict[str, Any] = {"rows": len(keys), "groups": len(np.unique(keys)), "loss": loss}
    too_few = (
        f"Too few rows to judge by: {len(keys)} rows in {facts['groups']} groups were new to both versions, "
        f"and the gate needs {MIN_ROWS} rows in {MIN_GROUPS} groups."
    )
    if not len(keys):
        return LossVerdict(better=False, reason=too_few, **facts)
    new, old, usual = (
        row_losses(outputs, scores, targets, average)
        for scores in (candidate, live, np.broadcast_to(average, live.shape))
    )
    new_loss, old_loss, usual_loss = (total_loss(outputs, losses) for losses in (new, old, usual))
    subject = f"The new version's {_SPOKEN[loss]} ({new_loss:.6g})"
    better = False
    if len(keys) < MIN_ROWS or facts["groups"] < MIN_GROUPS:
        reason = too_few
    elif not _is_clearly_lower(new, usual, keys, loss) or not _follows(outputs, candidate, targets, keys):
        reason = (
            f"{subject} is not clearly below that of always answering the average ({usual_loss:.6g}), "
            "so it may have learned nothing. Check the labels, or add rows."
        )
    elif better := new_loss < old_loss:
        reason = (
            f"{subject} is below the live version's ({old_loss:.6g}), and clearly below that of always "
            f"answering the average ({usual_loss:.6g})."
        )
    else:
        reason = f"{subject} is not below the live version's ({old_loss:.6g})."
    return LossVerdict(
        better=better,
        reason=reason,
        live_loss=old_loss,
        candidate_loss=new_loss,
        baseline_loss=usual_loss,
        difference=paired_interval(_differences(new, old, loss), keys),
        baseline_difference=paired_interval(_differences(new, usual, loss), keys),
        **facts,
    )


def _loss_name(outputs: Outputs) -> LossName:
    if outputs.task != "regression":
        return "log_loss"
    return "rmse" if len(outputs.names) == 1 else "relative_rmse"


def _differences(new: Floats, old: Floats, loss: LossName) -> Floats:
    """Per row, scaled so that their mean is the difference of the totals: √a - √b = (a - b) / (√a + √b)."""
    if loss == "log_loss":
        return new - old
    return (new - old) / (math.sqrt(new.mean()) + math.sqrt(old.mean()) or 1)


def _is_clearly_lower(new: Floats, usual: Floats, keys: Keys, loss: LossName) -> bool:
    if paired_interval(new - usual, keys).is_below_zero:
        return True
    if loss == "log_loss" or new.mean() >= usual.mean():
        return False
    # One huge target widens the interval of squared errors even when it is predicted perfectly.
    return paired_interval(np.sqrt(new) - np.sqrt(usual), keys).is_below_zero


def _follows(outputs: Outputs, scores: Scores, targets: Targets, keys: Keys) -> bool:
    """Whether the ranks of the scores and of the targets vary together. Ranks withstand outliers."""
    step = math.ceil(scores.size / MAX_RANKED_SCORES)
    products = np.zeros(len(keys[::step]))
    for score, actual in zip(scores[::step].T, outputs.as_matrix(targets[::step]).T, strict=True):
        products += centred_ranks(score) * centred_ranks(actual)
    return paired_interval(products, keys[::step], ASSOCIATION_LEVEL).is_above_zero


def breaking_changes(live: Signature, candidate: Signature) -> list[str]:
    """What would make a request that works today fail, or its reply mean something else.

    Dropping an input, reordering inputs or outputs, and new category levels break nobody.
    """
    types = {column.name: column.type for column in live.inputs}
    added = [column.name for column in candidate.inputs if column.name not in types]
    changes = [f"It needs inputs that today's clients do not send: {listed(added)}."] if added else []
    changes += [
        f"The input {column.name!r} changes from a {types[column.name]} to a {column.type}."
        for column in candidate.inputs
        if types.get(column.name, column.type) != column.type
    ]
    changes += _output_changes(live.outputs, candidate.outputs)
    if live.id_column != candidate.id_column:
        old, new = (repr(name) if name else "none" for name in (live.id_column, candidate.id_column))
        changes.append(f"The id column changes from {old} to {new}.")
    return changes


def _output_changes(live: Outputs, candidate: Outputs) -> list[str]:
    changes = []
    if live.task != candidate.task:
        changes.append(f"The task changes from {live.task} to {candidate.task}.")
    if live.are_classes and candidate.are_classes and live.columns != candidate.columns:
        changes.append(f"The target changes from {listed(live.columns)} to {listed(candidate.columns)}.")
    if lost := sorted(set(live.names) - set(candidate.names)):
        changes.append(f"It no longer scores {listed(lost)}.")
    if gained := sorted(set(candidate.names) - set(live.names)):
        changes.append(f"It scores outputs that today's clients do not know: {listed(gained)}.")
    if not changes and live.task == "binary" and live.names != candidate.names:
        changes.append(f"The positive label changes from {live.names[-1]!r} to {candidate.names[-1]!r}.")
    return changes
