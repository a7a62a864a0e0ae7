"""How predictions, contests and campaigns read on the command line."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from propense.cli.printing import Block, Grid, cell

if TYPE_CHECKING:
    from propense.schemas.campaigns import CampaignResult, Outcomes
    from propense.schemas.contest import Comparison
    from propense.schemas.intervals import Interval
    from propense.schemas.predictions import Prediction, PredictReply
    from propense.schemas.scoring import PopulationResult, ScoreResult

_SHOWN_ROWS = 100
_SHOWN_REASONS = 3


def predictions(reply: PredictReply) -> Iterator[Block]:
    shown = reply.predictions[:_SHOWN_ROWS]
    has_ids, has_reasons = (
        any(each.id is not None for each in shown),
        any(each.explanations for each in shown),
    )
    lines = (
        [str(each.id if has_ids else row) if place == 0 else "", output, each.scores.get(output)]
        + [_reasons(each, output)] * has_reasons
        for row, each in enumerate(shown)
        for place, output in enumerate(each.selected or (each.scores if len(each.scores) == 1 else ["-"]))
    )
    yield Grid(["Id" if has_ids else "Row", "Selected", "Score"] + ["Reasons"] * has_reasons, lines)
    if len(reply.predictions) > len(shown):
        yield f"The first {len(shown)} of {len(reply.predictions):,} rows. `-o FILE` writes them all."
    yield from reply.warnings


def comparison(report: Comparison) -> Iterator[Block]:
    has_profit = report.objective.values is not None
    objective = "Profit" if report.objective.objective == "profit" else "F1"
    yield f"Tuned on {report.validation_rows:,} rows, and measured here on {report.test_rows:,} others."
    yield Grid(
        ["Policy", "Offers", "Precision", "F1", *["Profit"] * has_profit, f"{objective} against best"],
        (
            [
                each.name + ("" if each.within_cap else " (over the cap)"),
                each.test.offers_per_row,
                each.test.precision,
                each.test.f1,
                *[each.test.profit] * has_profit,
                _span(each.against_best) if place else None,
            ]
            for place, each in enumerate([*report.results, *report.baselines])
        ),
    )
    yield from report.notes
    yield report.verdict
    yield f"{'Adopted' if report.adopted else 'Best (--adopt stores it)'}: {report.best.model_dump_json()}"


def scored(result: ScoreResult) -> Iterator[Block]:
    yield Grid(["Output", "Selected for"], result.selected.items())
    yield f"{result.model}@{result.version} scored {result.scored:,} of {result.rows:,} rows."


def planned(result: CampaignResult) -> Iterator[Block]:
    prices = result.shadow_prices
    yield Grid(
        ["Output", "Offers", "Capacity", "Profit", "One more earns"],
        (
            [name, each.offers, each.capacity, each.expected_profit, prices.capacity.get(name)]
            for name, each in result.per_output.items()
        ),
    )
    reached = f"{result.customers:,} of {result.rows:,} customers"
    yield f"{result.offers:,} offers to {reached} cost {result.spend:,.2f}."
    yield (
        f"The expected profit is {result.expected_profit:,.2f}. No plan can beat {result.upper_bound:,.2f}, "
        f"and filling the limits greedily gives {result.greedy_profit:,.2f}."
    )
    if prices.budget:
        yield f"One more unit of budget would earn {cell(prices.budget)}."
    yield from result.notes


def next_steps(job_id: str, result: PopulationResult, saved_as: str | None) -> Iterator[Block]:
    yield from (warning for warning in result.warnings if "part=rejects" not in warning)
    if result.drift and result.drift.drifted:
        yield result.drift.summary
    if result.rejected:
        yield (
            f"Warning: {result.rejected:,} row(s) could not be scored. For the reasons: "
            f"propense download {job_id} --part rejects -o rejects.csv"
        )
    if holdout := getattr(result, "holdout", None):
        yield f"{holdout.customers:,} customers are held out. Later: propense outcomes {job_id} PURCHASES"
    if saved_as is None:
        yield f"For the table: propense download {job_id} -o offers.csv"
    elif saved_as != "-":
        yield f"Wrote {saved_as}."


def outcomes(measured: Outcomes) -> Iterator[Block]:
    yield Grid(
        ["Output", "Mailed", "Held out", "Uplift", "95% interval"],
        (
            [name, each.mailed.customers, each.held_out.customers, each.uplift, _span(each.interval)]
            for name, each in [*measured.per_output.items(), ("all", measured)]
        ),
    )
    yield from measured.notes
    yield measured.verdict


def _span(interval: Interval | None) -> str | None:
    if interval is None or interval.low is None or interval.high is None:
        return None
    return f"{interval.low:+,.3f} to {interval.high:+,.3f}"


def _reasons(prediction: Prediction, output: str) -> list[str]:
    explanation = prediction.explanations.get(output)
    pushes = list(explanation.contributions.items())[:_SHOWN_REASONS] if explanation else []
    return [f"{column} {'+' * (push > 0)}{cell(push)}" for column, push in pushes]
