"""Turns a fit into all that a version stores: metrics, references and held-out scores."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from propense.decisions.ledger import Holdout
from propense.features.examples import rows_used, spread
from propense.features.gate import Candidate
from propense.features.holdouts import holdout_rows
from propense.features.preparation import Prepared
from propense.features.publishing import Draft
from propense.learning.drift import make_reference
from propense.learning.explain import permutation_importance, typical_row
from propense.learning.fitting import Fit, refit
from propense.learning.leaks import find_leaks
from propense.learning.metrics import average_answer, measure
from propense.learning.model import Model
from propense.learning.predictor import Predictor
from propense.processes import available_cores
from propense.schemas.arrays import Floats, Indices, Keys, Rows
from propense.schemas.policies import MaxPolicy
from propense.schemas.recipe import CurvePoint
from propense.schemas.signature import Signature
from propense.schemas.training import Findings, SideMetrics, TrainRequest
from propense.schemas.versions import Provenance, Reference

MAX_MEASURED_SCORES = 4_000_000
MAX_REFERENCE_ROWS = 50_000


def draft_version(request: TrainRequest, data: Prepared, fitted: Fit) -> tuple[Draft, Candidate]:
    signature, sides, targets = data.signature, data.sides, data.examples.targets
    outputs, score = signature.outputs, Predictor(fitted.model).score
    most = max(1000, MAX_MEASURED_SCORES // len(outputs.names))
    train_index, test_index = spread(sides.train, most), spread(sides.test, most)
    train, test = (
        Holdout(score(data.rows.take(index)), targets[index], data.keys[index])
        for index in (train_index, test_index)
    )
    validation = Holdout(fitted.validation_scores, targets[sides.validation], data.keys[sides.validation])
    average = average_answer(outputs, targets[sides.train])
    metrics = {
        name: measure(outputs, side.scores, side.targets, average, charts=name != "train")
        if len(side)
        else None
        for name, side in (("train", train), ("validation", validation), ("test", test))
    }
    sample = spread(sides.train, MAX_REFERENCE_ROWS)
    sample_rows = data.rows.take(sample)
    unseen = spread(next(side for side in (sides.test, sides.validation, sides.train) if len(side)), 10_000)
    provenance = Provenance(
        request=request,
        settings=fitted.settings,
        fit=fitted.summary,
        findings=Findings(
            rows=rows_used(data.examples, request),
            split=data.split,
            left_out=data.plan.left_out,
            leaks=find_leaks(signature, sample_rows, targets[sample]),
            notes=[*data.notes, *data.split.notes, *fitted.summary.notes],
            refitted=False,
            gate=None,
        ),
        metrics=SideMetrics(**metrics),
        importance=permutation_importance(score, signature, data.rows.take(unseen), targets[unseen]),
        identity=data.plan.identity,
        last_time=data.split.validation_until,
    )
    draft = Draft(
        model=fitted.model,
        reference=_reference(fitted.model, sample_rows, average),
        provenance=provenance,
        fitted_keys=_fitted_keys(data, np.union1d(sides.train, sides.validation)),
        validation=_sample(validation),
        test=_sample(test),
        policy=MaxPolicy(),
        objective=None,
    )
    return draft, Candidate(signature, average, draft.validation, test, data.examples, test_index)


def refit_version(
    draft: Draft, data: Prepared, fitted: Fit, report: Callable[[float, CurvePoint | None], None]
) -> Draft:
    """Fits again with the newest rows, which a time split kept from training. The gate sees the first fit."""
    signature = Signature(
        inputs=data.examples.describe(data.plan.inputs),
        outputs=data.signature.outputs,
        id_column=data.signature.id_column,
    )
    # The codes of the first fit hold only while the levels do.
    rows = data.rows if signature == data.signature else data.examples.rows(signature)[0]
    targets, everything = data.examples.targets, np.arange(len(rows))
    model = refit(fitted, signature, rows, targets, data.keys, report=report, cores=available_cores())
    findings = draft.provenance.findings.model_copy(update={"refitted": True})
    sample = rows.take(spread(everything, MAX_REFERENCE_ROWS))
    return replace(
        draft,
        model=model,
        reference=_reference(model, sample, average_answer(signature.outputs, targets)),
        provenance=draft.provenance.model_copy(
            update={"findings": findings, "last_time": data.split.test_until}
        ),
        fitted_keys=_fitted_keys(data, everything),
    )


def _reference(model: Model, rows: Rows, average: Floats) -> Reference:
    signature = model.spec.signature
    return Reference(
        average=average.tolist(),
        typical=typical_row(signature, rows),
        drift=make_reference(signature, rows, Predictor(model).score(rows)),
    )


def _fitted_keys(data: Prepared, index: Indices) -> Keys:
    identity = data.plan.identity
    return np.unique((data.keys if identity == data.plan.grouping else data.examples.keys(identity))[index])


def _sample(side: Holdout) -> Holdout:
    return side.take(spread(np.arange(len(side)), holdout_rows(side.scores.shape[1])))
