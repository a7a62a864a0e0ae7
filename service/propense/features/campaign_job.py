"""Plans a campaign. Only a worker's child process loads this."""

from dataclasses import dataclass
from itertools import count

import numpy as np
import polars as pl

from propense.decisions.campaign.planning import Offers, plan_campaign
from propense.decisions.terms import draw_holdout
from propense.errors import InvalidInputError
from propense.features.attempts import Run
from propense.features.campaigns import Eligibility
from propense.features.population import Population, output_table
from propense.features.serving import load_by_id
from propense.schemas.arrays import Indices, Mask, Rows, Scores
from propense.schemas.campaigns import CampaignRequest, CampaignResult, HoldoutSummary
from propense.schemas.jobs import OutputPart
from propense.tables.arrays import CellProblem
from propense.tables.hashing import row_keys
from propense.tables.stored import ROW


@dataclass(frozen=True)
class Customers:
    """Those who could be scored, in the order of their ids."""

    frame: pl.DataFrame
    """Their row numbers and ids."""
    scores: Scores
    eligible: Mask


def run_campaign(run: Run) -> None:
    request = CampaignRequest.model_validate(run.attempt.request)
    version = load_by_id(run.store, run.attempt.version_id)
    population = Population(run.store, version, request)
    customers = _score_customers(run, population, Eligibility(population, request))
    held_out, seed = np.zeros(len(customers.frame), np.bool_), request.seed or 0
    if request.holdout and (ids := population.ids(customers.frame)) is not None:
        held_out = draw_holdout(row_keys(ids.to_frame("id"), ["id"]), request.holdout, seed)

    steps = count()
    campaign = plan_campaign(
        version.outputs,
        request,
        customers.scores,
        customers.eligible,
        held_out,
        # The number of steps is not known beforehand, so progress nears its end without reaching it.
        on_step=lambda: run.report(0.95 - 0.45 * 0.995 ** next(steps)),
    )
    parts: dict[OutputPart, Offers] = {"main": campaign.to_send, "holdout": campaign.withheld}
    for part, offers in parts.items():
        with run.writing_output(part) as draft:
            _offer_lines(population, customers, offers).write_parquet(draft, compression="lz4")
    holdout = HoldoutSummary(seed=seed, customers=held_out.sum(), offers=len(campaign.withheld.customers))
    result = CampaignResult(
        **dict(population.result()),
        **dict(campaign.summary),
        ineligible=np.count_nonzero(~customers.eligible.any(axis=1)),
        holdout=holdout if request.holdout else None,
        targets=version.outputs,
    )
    run.succeed(lambda _: result)


def _score_customers(run: Run, population: Population, eligibility: Eligibility) -> Customers:
    """Rows are sorted first: a score's last digits depend on its place in a batch, and can settle a tie."""
    frame = population.table.read([population.id_column] if population.id_column else [])
    order = _order_by_id(frame, population.ids(frame))
    rows, eligible, is_sound = _read_whole(run, population, eligibility)
    order = order[is_sound[order]]
    scores = np.empty((len(order), eligible.shape[1]))
    for start in range(0, len(order), population.batch_rows):
        block = slice(start, start + population.batch_rows)
        batch = rows.take(order[block])
        scores[block] = population.version.predictor.score(batch)
        population.watch_drift(batch, scores[block])
        run.report(0.1 + 0.4 * start / len(order))
    return Customers(frame[order], scores, eligible[order])


def _order_by_id(frame: pl.DataFrame, ids: pl.Series | None) -> Indices:
    if ids is None:
        return np.arange(len(frame))
    repeats = (~ids.is_first_distinct() & ids.is_not_null()).arg_true()
    if len(repeats):
        customer = ids[repeats[0]]
        first, second = frame[ROW].filter(ids == customer).head(2)
        raise InvalidInputError(
            f"Customer {customer!r} of '{ids.name}' appears twice, in rows {first} and {second}; "
            f"{len(repeats)} row(s) repeat an id. A campaign needs one row per customer: "
            "choose one date with `where`, or remove the repeats."
        )
    return ids.arg_sort().to_numpy().astype(np.intp)


def _read_whole(run: Run, population: Population, eligibility: Eligibility) -> tuple[Rows, Mask, Mask]:
    """All rows' inputs and eligibility, and which rows are not among the rejects that this writes."""
    size, signature = population.size, population.signature
    rows = Rows(
        np.empty((size, len(signature.numeric))), np.empty((size, len(signature.categorical)), np.int32)
    )
    eligible, is_sound = np.empty((size, len(signature.outputs.names)), np.bool_), np.zeros(size, np.bool_)
    with output_table(run, "rejects") as write_rejects:
        for batch in population.batches(eligibility.columns):
            block = slice(batch.start, batch.start + len(batch.frame))
            rows.numbers[block], rows.codes[block] = batch.rows.numbers, batch.rows.codes
            eligible[block], unreadable = eligibility.read(batch.frame)
            problems = _lacking_id(population.ids(batch.frame)) + batch.problems + unreadable
            is_sound[batch.start + population.reject(batch.frame, problems, write_rejects)] = True
            run.report(0.1 * batch.start / size)
    return rows, eligible, is_sound


def _lacking_id(ids: pl.Series | None) -> list[CellProblem]:
    if ids is None:
        return []
    return [CellProblem(row, ids.name, "the id is missing") for row in ids.is_null().arg_true()]


def _offer_lines(population: Population, customers: Customers, offers: Offers) -> pl.DataFrame:
    columns = {
        "output": pl.Series(population.version.outputs.names).gather(offers.outputs),
        "score": pl.Series(offers.scores),
        "expected_profit": pl.Series(offers.gains),
    }
    return population.lines(customers.frame[offers.customers], columns)
