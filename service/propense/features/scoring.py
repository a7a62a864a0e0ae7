"""Batch scoring: a stored dataset through the same path as a live prediction."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from propense.features.attempts import Run
from propense.features.jobs import Caller, repeated_job, submit_job
from propense.features.population import Population, Write, output_table
from propense.features.replies import answer_frame
from propense.features.serving import load_by_id, load_by_ref
from propense.schemas.jobs import Job
from propense.schemas.scoring import ScoreRequest, ScoreResult
from propense.storage.store import Store
from propense.tables.raw import read_ahead
from propense.tables.stored import ROW
from propense.tables.writers import sink_pieces


def submit_scoring(store: Store, caller: Caller, ref: str, request: ScoreRequest) -> Job:
    """The job keeps the version and the policy that it was asked for, whatever goes live meanwhile."""
    if earlier := repeated_job(store, caller):
        return earlier
    version, stored_policy = load_by_ref(store, ref)
    policy = request.policy or stored_policy
    version.selector(policy)
    Population(store, version, request)
    return submit_job(
        store, caller, "score", version.name, request.model_copy(update={"policy": policy}), version.id
    )


def run_scoring(run: Run) -> None:
    request = ScoreRequest.model_validate(run.attempt.request)
    version = load_by_id(run.store, run.attempt.version_id)
    selector = version.selector(request.policy) if request.policy else None
    population = Population(run.store, version, request)
    counts = np.zeros(len(version.outputs.names), np.int64)
    answered = ((batch, version.answer(batch.rows, selector)) for batch in population.batches())

    def frames(write_rejects: Write) -> Iterator[pl.DataFrame]:
        for batch, answer in read_ahead(answered):
            frame, rows = batch.frame, batch.rows
            if batch.problems or not batch.start:
                kept = population.reject(frame, batch.problems, write_rejects)
                frame, rows, answer = frame[kept], rows.take(kept), answer.take(kept)
            population.watch_drift(rows, answer.scores)
            if answer.selection:
                counts[:] += answer.selection.totals()
            yield answer_frame(population.signature, answer, frame[ROW], population.ids(frame))
            run.report(0.95 * (batch.start + len(batch.frame)) / population.size)

    with run.writing_output("main") as draft, output_table(run, "rejects") as write_rejects:
        sink_pieces(frames(write_rejects), draft)
    result = ScoreResult(
        **dict(population.result()),
        policy=request.policy if selector else None,
        selected=dict(zip(version.outputs.names, counts.tolist(), strict=True)) if selector else {},
    )
    run.succeed(lambda _: result)
