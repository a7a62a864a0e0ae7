"""From rows, targets and a recipe to a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Final, TypeAlias

import numpy as np
from threadpoolctl import ThreadpoolController

from propense.learning.course import Course, Table
from propense.learning.engine.stopping import EpochLosses
from propense.learning.engine.training import Trained
from propense.learning.finishing import calibrated, with_trends, without_outliers
from propense.learning.folds import Fold, member_folds
from propense.learning.model import Model
from propense.learning.noise import measure_noise
from propense.learning.parallel import run_all
from propense.learning.predictor import Predictor
from propense.learning.presets import Size, adapts_to_noise, drops_outliers, resolve
from propense.learning.search import Findings, search
from propense.schemas.arrays import Keys, Rows, Scores, Sides, Targets
from propense.schemas.model import ModelSpec, OutputSpec
from propense.schemas.recipe import CurvePoint, FitSummary, Recipe, Resolved
from propense.schemas.signature import Signature

Report: TypeAlias = Callable[[float, CurvePoint | None], None]

MAX_CURVE_POINTS: Final = 600
_SEARCH_SHARE: Final = 0.7


@dataclass(frozen=True, slots=True)
class Fit:
    model: Model
    settings: Resolved
    validation_scores: Scores
    """Of the validation rows, by the members that never learned from them."""
    summary: FitSummary


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()


def fit(
    signature: Signature,
    rows: Rows,
    targets: Targets,
    sides: Sides,
    keys: Keys,
    recipe: Recipe,
    *,
    report: Report = lambda progress, point: None,
    cores: int = 1,
    timed: bool = False,
) -> Fit:
    """Never looks at the test rows. Folds keep rows with one key together; `timed` sides are in order."""
    size = Size.of(signature, len(sides.train))
    table = Table(signature, rows, targets, keys, Fold(sides.train, sides.validation))
    # Sums round differently when BLAS splits them between threads, and these products are too small to gain.
    with _blas().limit(limits=1):
        table, notes = _cleaned(table, drops_outliers(recipe))
        if adapts_to_noise(recipe):
            size = replace(size, noise=measure_noise(table, size))
        findings, searched = Findings(recipe), 0.0
        if recipe.search:
            searched = _SEARCH_SHARE
            findings = search(
                table,
                recipe,
                size,
                timed=timed,
                cores=cores,
                report=lambda done: report(done * searched, None),
            )
        course = Course(table, resolve(findings.winner, size))
        count = course.settings.network.members
        folds = [table.given] * count if timed else member_folds(table.given, keys, count)
        progress = _Progress(count, lambda done, point: report(searched + done * (1 - searched), point))
        members = _train(course, folds, cores, progress)

        output = course.spec.output
        if course.settings.calibrate and signature.outputs.task != "regression":
            output = calibrated(table, course, members, folds)
        model = _finished(table, course.model(*members), output)
        unseen = Model(model.spec, model.weights[[fold is table.given for fold in folds]])
        scores = Predictor(unseen).score(rows.take(sides.validation))
    summary = FitSummary(
        curve=progress.curve(),
        stopped_by=members[0].stopped_by,
        epochs=members[0].epochs,
        best_epoch=members[0].best.epoch,
        parameters=model.weights.size,
        samples_per_second=sum(m.samples for m in members) / sum(m.seconds for m in members),
        search=findings.reports,
        notes=notes + findings.notes,
    )
    return Fit(model, course.settings, scores, summary)


def refit(
    fit: Fit,
    signature: Signature,
    rows: Rows,
    targets: Targets,
    keys: Keys,
    *,
    report: Report = lambda progress, point: None,
    cores: int = 1,
) -> Model:
    """The same settings on all of these rows, for as many epochs as validation found best."""
    update = {"epochs": fit.summary.best_epoch, "min_steps": 0, "early_stopping": False}
    settings = fit.settings.model_copy(update={"training": fit.settings.training.model_copy(update=update)})
    table = Table(signature, rows, targets, keys, Fold(np.arange(len(rows)), np.arange(0)))
    with _blas().limit(limits=1):
        table, _ = _cleaned(table, settings.drop_outliers)
        course, count = Course(table, settings), settings.network.members
        members = _train(course, [table.given] * count, cores, _Progress(count, report))
        output, earlier = course.spec.output, fit.model.spec
        if earlier.signature.outputs.names == signature.outputs.names:
            output = output.model_copy(update={"gain": earlier.output.gain, "shift": earlier.output.shift})
        return _finished(table, course.model(*members), output)


def _cleaned(table: Table, drop_outliers: bool) -> tuple[Table, list[str]]:
    if drop_outliers and table.signature.outputs.task == "regression":
        return without_outliers(table)
    return table, []


def _train(course: Course, folds: Sequence[Fold], cores: int, progress: "_Progress") -> list[Trained]:
    tasks = [partial(course.train, fold, member) for member, fold in enumerate(folds)]
    return run_all(tasks, cores, progress.listen)


def _finished(table: Table, model: Model, output: OutputSpec) -> Model:
    if table.signature.outputs.task == "regression":
        output = with_trends(table, model.spec.encoder, output)
    spec: ModelSpec = model.spec.model_copy(update={"output": output})
    return Model(spec, model.weights)


class _Progress:
    """Joins the members' reports into one progress and one learning curve of bounded length."""

    def __init__(self, members: int, report: Report) -> None:
        self._report = report
        self._done = [0.0] * members
        self._points: list[list[CurvePoint]] = [[] for _ in range(members)]
        self._strides = [1] * members
        self._heard = [0] * members
        self._last: list[CurvePoint | None] = [None] * members

    def listen(self, member: int, progress: float, losses: EpochLosses | None) -> None:
        self._done[member] = progress
        point = None
        if losses:
            point = self._last[member] = CurvePoint(
                epoch=losses.epoch,
                train_loss=losses.train_loss,
                validation_loss=losses.validation_loss,
                member=member,
            )
            if not self._keep(point):
                point = None
        self._report(sum(self._done) / len(self._done), point)

    def _keep(self, point: CurvePoint) -> bool:
        """Whenever a member's share of the curve is full, every other point goes and the stride doubles."""
        member, points = point.member, self._points[point.member]
        due = self._heard[member] % self._strides[member] == 0
        self._heard[member] += 1
        if due:
            points.append(point)
            if len(points) >= MAX_CURVE_POINTS // len(self._done):
                del points[1::2]
                self._strides[member] *= 2
        return due

    def curve(self) -> list[CurvePoint]:
        curve = []
        for points, last in zip(self._points, self._last, strict=True):
            curve += points if last is None or points[-1] is last else [*points, last]
        return curve
