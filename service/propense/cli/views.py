"""How datasets, models and jobs read on the command line."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from propense.cli import decision_views
from propense.cli.printing import Block, Grid, cell

if TYPE_CHECKING:
    from propense.schemas.datasets import Dataset, DatasetSummary
    from propense.schemas.drift import DriftReport
    from propense.schemas.jobs import Job, JobSummary
    from propense.schemas.metrics import Metrics
    from propense.schemas.training import EvaluateResult, Findings, SideMetrics, TrainResult
    from propense.schemas.versions import (
        Alias,
        Event,
        Imported,
        ModelSummary,
        Schedule,
        Version,
        VersionSummary,
    )

_FIGURES = {
    "log_loss": "log loss",
    "auc": "AUC",
    "accuracy": "accuracy",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R2",
}
_SHOWN_INPUTS = 10


def dataset(stored: Dataset) -> Iterator[Block]:
    def values(column: Any) -> object:
        if column.top:
            return [level.value[:20] for level in column.top[:3]] + ["..."] * (column.distinct > 3)
        return None if column.min is None else f"{cell(column.min)} to {cell(column.max)}"

    yield Grid(
        ["Column", "Type", "Missing", "Values"],
        ([each.name, each.type, each.missing, values(each)] for each in stored.columns),
    )
    yield from appended(stored)


def appended(stored: Dataset) -> Iterator[Block]:
    yield from stored.notes
    size = f"{stored.rows:,} rows and {stored.column_count:,} columns"
    yield f"Dataset '{stored.name}' ({stored.id}) has {size}."


def datasets(stored: list[DatasetSummary]) -> Iterator[Block]:
    lines = [[each.id, each.name, each.rows, each.column_count, each.created_at] for each in stored]
    yield Grid(["Dataset", "Name", "Rows", "Columns", "Created"], lines) if lines else "No datasets."


def rows(records: list[dict[str, Any]]) -> Iterator[Block]:
    """A column to a line, so that a wide table fits. Values are not rounded."""
    lines = [
        [name, *(None if row[name] is None else str(row[name]) for row in records)]
        for name in next(iter(records), {})
    ]
    yield Grid(["Column", *map(str, range(len(records)))], lines) if lines else "No rows."


def models(stored: list[ModelSummary]) -> Iterator[Block]:
    lines = [
        [each.name, each.task, each.version, each.version_count, _loss(each), each.updated_at]
        for each in stored
    ]
    yield Grid(["Model", "Task", "Live", "Versions", "Loss", "Updated"], lines) if lines else "No models."


def versions(stored: list[VersionSummary]) -> Iterator[Block]:
    yield Grid(
        ["Version", "Aliases", "Loss", "Policy", "Created"],
        ([each.version, each.aliases, _loss(each), each.policy.type, each.created_at] for each in stored),
    )


def version(stored: Version) -> Iterator[Block]:
    yield f"{stored.name}@{stored.version} is a {stored.task} model of {len(stored.inputs):,} inputs."
    yield f"Outputs: {cell(stored.outputs)}"
    yield f"Policy: {stored.policy.model_dump_json()}"
    yield _sides(stored.metrics)
    shares = ([each.column, f"{each.share:.0%}"] for each in stored.importance[:_SHOWN_INPUTS])
    yield Grid(["Input", "Importance"], shares)
    yield from _findings(stored.findings)


def history(events: list[Event]) -> Iterator[Block]:
    yield Grid(
        ["When", "Action", "Version", "Alias", "By", "Reason"],
        ([each.at, each.action, each.version, each.alias, each.actor, each.reason] for each in events),
    )


def alias(moved: Alias) -> Iterator[Block]:
    state = "live" if moved.alias == "production" else f"'{moved.alias}'"
    before = f", in place of version {moved.previous_version}" if moved.previous_version else ""
    is_unmoved = moved.previous_version == moved.version
    yield f"{moved.name}@{moved.version} " + (
        f"was {state} already." if is_unmoved else f"is {state}{before}."
    )


def imported(added: Imported) -> Iterator[Block]:
    yield f"{added.name}@{added.version} is {'live' if added.promoted else 'not live'}. {added.reason}"


def schedule(stored: Schedule) -> Iterator[Block]:
    yield f"Retrains at '{stored.cron}' ({stored.timezone}), if rows have been appended."
    if stored.last_firing:
        yield f"Last at {cell(stored.last_firing.at)}: {stored.last_firing.outcome}"


def drift(report: DriftReport) -> Iterator[Block]:
    shifts = [*(("input", each) for each in report.columns), *(("score", each) for each in report.scores)]
    judged = sorted(
        (pair for pair in shifts if pair[1].psi is not None), key=lambda pair: -(pair[1].psi or 0)
    )
    shown = max(_SHOWN_INPUTS, sum(each.drifted for _, each in judged))
    yield Grid(
        ["Moved most", "Kind", "PSI", "Drifted"],
        ([each.name, kind, each.psi, each.drifted] for kind, each in judged[:shown]),
    )
    yield report.summary


def jobs(listed: list[JobSummary]) -> Iterator[Block]:
    lines = [[each.id, each.kind, each.model, _status(each), each.created_at] for each in listed]
    yield Grid(["Job", "Kind", "Model", "Status", "Created"], lines) if lines else "No jobs."


def job(state: Job, saved_as: str | None = None) -> Iterator[Block]:
    result: Any = state.result
    if result is None:
        yield f"Job {state.id} ({state.kind}, {state.model}): {_status(state)}. {state.error or ''}".strip()
    elif state.kind in ("train", "evaluate"):
        yield from _trained(result) if state.kind == "train" else _evaluated(result)
    else:
        yield from decision_views.scored(result) if state.kind == "score" else decision_views.planned(result)
        yield from decision_views.next_steps(state.id, result, saved_as)


def _trained(result: TrainResult) -> Iterator[Block]:
    yield f"Trained a {result.task} model on {result.rows.used:,} rows."
    yield _sides(result.metrics)
    yield from _findings(result)
    yield f"{result.model}@{result.version} is {'live' if result.promoted else 'not live'}. {result.reason}"


def _evaluated(result: EvaluateResult) -> Iterator[Block]:
    yield _metrics({f"{result.model}@{result.version}": result.metrics})
    yield from result.notes
    yield result.drift.summary


def _findings(findings: Findings) -> Iterator[Block]:
    yield from (f"Left out '{each.column}'. {each.reason}" for each in findings.left_out)
    yield from findings.notes
    yield from (
        f"Warning: '{each.column}' may give the answer away. {each.reason}" for each in findings.leaks
    )


def _sides(metrics: SideMetrics) -> Grid:
    return _metrics({side: figures for side, figures in metrics if figures})


def _metrics(sides: dict[str, Metrics]) -> Grid:
    last = list(sides.values())[-1]
    names = [name for name in _FIGURES if getattr(last, name) is not None]
    lines = [[side, each.rows, *(getattr(each, name) for name in names)] for side, each in sides.items()]
    baseline = ["without a model", last.rows, *(getattr(last.baseline, name) for name in names)]
    return Grid(["", "Rows", *(_FIGURES[name] for name in names)], [*lines, baseline])


def _loss(summary: ModelSummary | VersionSummary) -> str | None:
    headline = summary.headline
    return f"{cell(headline.loss)} (baseline {cell(headline.baseline)})" if headline else None


def _status(state: JobSummary) -> str:
    return f"running, {state.progress:.0%}" if state.status == "running" else state.status
