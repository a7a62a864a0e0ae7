"""Tries candidate settings on held-out rows and picks the best."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Final

import numpy as np

from propense.errors import DivergedError, InvalidInputError
from propense.learning.course import Course, Table
from propense.learning.folds import Fold, deal_folds
from propense.learning.metrics import average_answer
from propense.learning.parallel import Tell, run_all
from propense.learning.predictor import Predictor
from propense.learning.presets import Size, overlay, resolve
from propense.learning.row_losses import row_losses
from propense.schemas.recipe import CandidateReport, Choices, Recipe, Resolved, SearchSettings

_FOLDS_WITHOUT_VALIDATION: Final = 3


def default_candidates(settings: Resolved) -> list[Choices]:
    """The settings themselves first, then changes of one thing at a time."""
    network, training = settings.network, settings.training
    rate, decay = training.learning_rate, training.weight_decay
    changes: list[dict[str, Any]] = [
        {},
        {"training": {"weight_decay": min(decay * 4 or 0.01, 0.1 / rate)}},
        {"training": {"optimizer": training.optimizer, "learning_rate": rate / 3}},
    ]
    if network.hidden and network.hidden != "eigen" and not network.initial_weights:
        changes.append({"network": {"hidden": [max(1, width // 2) for width in network.hidden]}})
    if training.optimizer in ("adam", "muon") and network.hidden:
        changes.append({"training": {"optimizer": "adam" if training.optimizer == "muon" else "muon"}})
    return [Choices(**change) for change in changes]


@dataclass(frozen=True, slots=True)
class Findings:
    winner: Recipe
    reports: list[CandidateReport] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def search(
    table: Table, recipe: Recipe, size: Size, *, timed: bool, cores: int, report: Callable[[float], None]
) -> Findings:
    asked = recipe.search or SearchSettings()
    folds, notes = _choose_folds(table, asked, timed)
    candidates = asked.candidates or default_candidates(resolve(recipe, size))
    recipes = [overlay(recipe, candidate) for candidate in candidates]
    if not folds:
        return Findings(recipes[0], notes=["No rows can be held out, so the first candidate was used."])
    deadline = time.monotonic() + (asked.max_seconds or math.inf)
    done = np.zeros(len(candidates))

    def listen(index: int, progress: float) -> None:
        done[index] = progress
        report(float(done.mean()))

    trials = [
        partial(_try, table, resolve(own, size), folds, deadline, index == 0)
        for index, own in enumerate(recipes)
    ]
    reports = [
        outcome.model_copy(update={"settings": candidate.model_dump(exclude_unset=True)})
        for candidate, outcome in zip(candidates, run_all(trials, cores, listen), strict=True)
    ]
    losses = [math.inf if outcome.loss is None else outcome.loss for outcome in reports]
    best = int(np.argmin(losses))
    if reports[best].loss is None:
        raise DivergedError(f"No search candidate could be trained. The first: {reports[0].reason}")
    reports[best] = reports[best].model_copy(update={"status": "chosen"})
    return Findings(recipes[best], reports, notes)


def _choose_folds(table: Table, asked: SearchSettings, timed: bool) -> tuple[list[Fold], list[str]]:
    given = table.given
    if len(given.held_out) and not asked.folds:
        return [given], []
    if len(given.held_out) and timed:
        return [given], ["Folds would mix past and future, so the search used the validation rows."]
    rows = np.concatenate([given.learning, given.held_out])
    return list(deal_folds(rows, table.keys, asked.folds or _FOLDS_WITHOUT_VALIDATION)), []


class _OutOfTimeError(Exception):
    pass


def _try(
    table: Table, settings: Resolved, folds: list[Fold], deadline: float, needed: bool, tell: Tell
) -> CandidateReport:
    """Trains one network per fold. Past the deadline it gives up, unless the search needs its answer."""
    started = time.monotonic()
    outcome = partial(CandidateReport, settings={})

    def report(folds_done: int, progress: float, _losses: object = None) -> None:
        if time.monotonic() > deadline and not needed:
            raise _OutOfTimeError
        tell((folds_done + progress) / len(folds))

    try:
        report(0, 0)
        course, scores = Course(table, settings), []
        for number, fold in enumerate(folds):
            trained = course.train(fold, number, partial(report, number))
            scores.append(Predictor(course.model(trained)).score(table.rows.take(fold.held_out)))
    except _OutOfTimeError:
        return outcome(status="out_of_time", seconds=time.monotonic() - started)
    except (DivergedError, InvalidInputError) as error:
        return outcome(status="failed", reason=error.message, seconds=time.monotonic() - started)
    outputs = table.signature.outputs
    targets = table.targets[np.concatenate([fold.held_out for fold in folds])]
    average = average_answer(outputs, table.targets[table.sample])
    loss = float(row_losses(outputs, np.concatenate(scores), targets, average).mean())
    loss = math.sqrt(loss) if outputs.task == "regression" else loss
    return outcome(status="tried", loss=loss, seconds=time.monotonic() - started)
