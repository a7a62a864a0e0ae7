"""A training job: prepare, fit, measure, pass the gate, publish."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sqlalchemy.orm import Session

from propense.features.attempts import Run
from propense.features.drafting import draft_version, refit_version
from propense.features.gate import Succession, weigh
from propense.features.preparation import prepare
from propense.features.publishing import Draft, how_to_promote, publish
from propense.features.refs import look_up
from propense.learning.fitting import fit
from propense.processes import available_cores
from propense.schemas.recipe import CurvePoint
from propense.schemas.training import Promote, TrainRequest, TrainResult
from propense.schemas.versions import LIVE


class _LiveVersionChangedError(Exception):
    """Another job or a person changed the live version between the gate and the publishing."""


def run_training(run: Run) -> None:
    request = TrainRequest.model_validate(run.attempt.request)
    data = prepare(run.store, run.attempt.model, request)
    will_refit = bool(data.plan.time and request.split.refit)
    fitted = fit(
        data.signature,
        data.rows,
        data.examples.targets,
        data.sides,
        data.keys,
        request,
        report=_stage(run, 0.02, 0.5 if will_refit else 0.95),
        cores=available_cores(),
        timed=data.plan.time is not None,
    )
    draft, candidate = draft_version(request, data, fitted)
    if will_refit:
        draft = refit_version(draft, data, fitted, _stage(run, 0.5, 0.95, with_curve=False))
    while True:
        succession = weigh(run.store, run.attempt.model, candidate)
        try:
            return run.succeed(partial(_publish, run, draft, succession))
        except _LiveVersionChangedError:
            continue


def _stage(
    run: Run, start: float, end: float, *, with_curve: bool = True
) -> Callable[[float, CurvePoint | None], None]:
    return lambda share, point: run.report(start + share * (end - start), point if with_curve else None)


def _publish(run: Run, draft: Draft, succession: Succession, session: Session) -> TrainResult:
    name, provenance = run.attempt.model, draft.provenance
    if not succession.still_holds(look_up(session, name, LIVE)):
        raise _LiveVersionChangedError
    promoted, reason = _decide(provenance.request.promote, succession)
    findings = provenance.findings.model_copy(
        update={"gate": succession.gate, "notes": provenance.findings.notes + succession.notes}
    )
    draft = replace(
        draft,
        provenance=provenance.model_copy(update={"findings": findings}),
        policy=succession.policy,
        objective=succession.objective,
    )
    version = publish(
        session,
        name,
        draft,
        job=run.attempt.job_id,
        promoted=promoted,
        actor=run.attempt.actor,
        reason=reason,
    )
    return TrainResult(
        **dict(findings),
        model=name,
        version=version,
        task=draft.model.spec.signature.outputs.task,
        promoted=promoted,
        reason=reason if promoted else f"{reason} {how_to_promote(name, version)}",
        stopped_by=provenance.fit.stopped_by,
        metrics=provenance.metrics.overall(),
    )


def _decide(promote: Promote, succession: Succession) -> tuple[bool, str]:
    if promote != "if_better":
        return promote == "always", f"`promote` was `{promote}`."
    if succession.gate is None:
        return True, "No version was live."
    return succession.gate.passed, succession.gate.reason
