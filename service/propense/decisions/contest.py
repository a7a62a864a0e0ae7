"""The policy contest: tune and choose on validation rows, then report on test rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from propense.decisions.bootstrap import bootstrap
from propense.decisions.gains import UPLIFT_ASSUMED
from propense.decisions.ledger import Holdout, Ledger
from propense.decisions.tuning import baseline_policies, tuned_policies
from propense.errors import InvalidInputError
from propense.schemas.arrays import Mask
from propense.schemas.contest import CompareRequest, Comparison, Contestant, Objective
from propense.schemas.policies import Policy
from propense.schemas.signature import Outputs

__all__ = ["Holdout", "compare", "retune"]


@dataclass(frozen=True)
class _Entry:
    """A policy and all that is known of it before the test rows are seen."""

    name: str
    policy: Policy
    within_cap: bool
    merit: float
    selected: Mask


def compare(outputs: Outputs, validation: Holdout, test: Holdout, request: CompareRequest) -> Comparison:
    """If one side has no rows, the other is halved."""
    objective = request.to_objective()
    if not (len(validation) and len(test)):
        validation, test = _halves(validation if len(validation) else test)
    tuning = _open_ledger(outputs, validation, objective)
    ranked = _rank(tuning, request.policies)
    entries = ranked + _enter(tuning, baseline_policies(tuning))

    testing = Ledger(outputs, test, objective)
    selections = [testing.select(entry.policy) for entry in entries]
    contestants = [
        Contestant(
            name=entry.name,
            policy=entry.policy,
            within_cap=entry.within_cap,
            validation=tuning.measure(entry.selected),
            test=testing.measure(selected),
            interval=own,
            against_best=paired,
        )
        for entry, selected, (own, paired) in zip(
            entries, selections, bootstrap(testing, selections), strict=True
        )
    ]
    # A policy that was tuned to select just as the winner does is the same rule in other words.
    twins = {entry.name for entry in ranked if np.array_equal(entry.selected, ranked[0].selected)}
    unbeaten = [
        rival
        for rival in contestants
        if rival.within_cap and rival.name not in twins and not rival.against_best.is_below_zero
    ]
    return Comparison(
        objective=objective,
        best=ranked[0].policy,
        clear_winner=not unbeaten,
        verdict=_verdict(contestants[0], unbeaten),
        results=contestants[: len(ranked)],
        baselines=contestants[len(ranked) :],
        curves=testing.curves(),
        validation_rows=len(validation),
        test_rows=len(test),
        notes=list(_notes(tuning, ranked)),
    )


def retune(outputs: Outputs, validation: Holdout, objective: Objective) -> Policy:
    """The winner alone, for a new version whose predecessor's policy came from a contest."""
    return _rank(_open_ledger(outputs, validation, objective), [])[0].policy


def _halves(holdout: Holdout) -> tuple[Holdout, Holdout]:
    """Rows to tune on and rows to test on. Rows that share a key stay together, and labels have no say."""
    keys, group_of_row = np.unique(holdout.keys, return_inverse=True)
    if len(keys) < 2:
        raise InvalidInputError(
            "There are too few held-out rows to tune policies on some and test them on others. "
            "Name a labelled `dataset` that the model was not trained on."
        )
    return holdout.take(group_of_row % 2 == 0), holdout.take(group_of_row % 2 == 1)


def _open_ledger(outputs: Outputs, validation: Holdout, objective: Objective) -> Ledger:
    if not outputs.are_selectable:
        raise InvalidInputError("This model predicts a single number, so there are no policies to compare.")
    if not len(validation):
        raise InvalidInputError(
            "There are no validation rows to tune a policy on. Name a labelled `dataset`."
        )
    ledger = Ledger(outputs, validation, objective)
    if not ledger.counted.any():
        raise InvalidInputError("`exclude` leaves no output to offer. Remove some from it.")
    return ledger


def _rank(ledger: Ledger, own: Sequence[Policy]) -> list[_Entry]:
    policies = tuned_policies(ledger) | {f"your policy {at}": policy for at, policy in enumerate(own, 1)}
    return sorted(_enter(ledger, policies), key=lambda entry: (not entry.within_cap, -entry.merit))


def _enter(ledger: Ledger, policies: dict[str, Policy]) -> list[_Entry]:
    entries = []
    for name, policy in policies.items():
        selected = ledger.select(policy)
        tally = ledger.total(selected)
        within_cap, merit = bool(ledger.is_within_cap(tally)), float(ledger.merit(tally))
        entries.append(_Entry(name, policy, within_cap, merit, selected))
    return entries


def _verdict(winner: Contestant, unbeaten: list[Contestant]) -> str:
    if not unbeaten:
        return f'"{winner.name}" is the clear winner: it also beats every other policy on the test rows.'
    better = [rival for rival in unbeaten if rival.against_best.is_above_zero]
    names = ", ".join(f'"{rival.name}"' for rival in better or unbeaten)
    relation = "does worse than" if better else "cannot be told apart from"
    return (
        f'There is no clear winner. "{winner.name}" did best on the validation rows, '
        f"but on the test rows it {relation} {names}."
    )


def _notes(ledger: Ledger, ranked: list[_Entry]) -> Iterator[str]:
    objective, outputs = ledger.objective, ledger.outputs
    if ledger.tariff and ledger.tariff.assumes_uplift:
        yield UPLIFT_ASSUMED
    if any(e.name == "expected value" and dict(e.policy)["cost"] != objective.cost for e in ranked):
        yield "To keep to the cap, the expected value policy's cost has a surcharge. Profit uses your cost."
    if outputs.task == "regression":
        yield "A selected output counts as a hit where its true value is above 0."
    if outputs.task == "binary":
        negative, positive = outputs.names
        if ledger.counted.all():
            yield f"Both labels count, so F1 is accuracy. For the F1 of {positive!r}, exclude {negative!r}."
        elif not ledger.counted[0]:
            yield f"Only {positive!r} counts as an offer."
