"""Measures what a campaign's offers caused, from those who got them and those who were held out."""

import math
from dataclasses import dataclass

import numpy as np

from propense.schemas.arrays import Floats, Indices, Mask
from propense.schemas.campaigns import Arm, Effect, Outcomes
from propense.schemas.intervals import Interval
from propense.schemas.signature import Outputs
from propense.schemas.statistics import student_reach


@dataclass(frozen=True)
class Trial:
    """One entry per planned offer, on one side."""

    customers: Indices
    outputs: Indices
    scores: Floats
    outcomes: Floats
    absent: Mask

    def of_output(self, output: int) -> "Trial":
        own = np.flatnonzero(self.outputs == output)
        return Trial(
            self.customers[own], self.outputs[own], self.scores[own], self.outcomes[own], self.absent[own]
        )


def measure_uplift(outputs: Outputs, mailed: Trial, held_out: Trial, notes: list[str]) -> Outcomes:
    overall = _effect(mailed, held_out)
    return Outcomes(
        **dict(overall),
        verdict=_verdict(overall.interval),
        per_output={
            outputs.names[output]: _effect(mailed.of_output(output), held_out.of_output(output))
            for output in np.unique(mailed.outputs)
        },
        notes=notes,
    )


def _effect(mailed: Trial, held_out: Trial) -> Effect:
    """Dividing by the scores gives the unit that a gain needs, and evens out a lucky draw of customers."""
    arms = _describe(mailed), _describe(held_out)
    interval = None
    if all(arm.customers >= 2 and arm.expected > 0 for arm in arms):
        uplift = arms[0].purchases / arms[0].expected - arms[1].purchases / arms[1].expected
        scatters = _scatter(mailed, arms[0]), _scatter(held_out, arms[1])
        # A small side that happened to buy nothing would look certain. So each is taken to scatter at least
        # as both do together, and they as if there had been one more purchase.
        pooled = (sum(scatters) + _square_of_a_purchase(mailed)) / sum(arm.expected for arm in arms)
        variance = sum(
            max(scatter / arm.expected, pooled) / arm.expected
            for scatter, arm in zip(scatters, arms, strict=True)
        )
        reach = student_reach(0.95, min(arm.customers for arm in arms) - 1) * math.sqrt(variance)
        interval = Interval(mean=uplift, low=uplift - reach, high=uplift + reach)
    return Effect(
        uplift=interval.mean if interval else None, interval=interval, mailed=arms[0], held_out=arms[1]
    )


def _describe(trial: Trial) -> Arm:
    return Arm(
        customers=np.count_nonzero(np.bincount(trial.customers)),
        absent=np.count_nonzero(np.bincount(trial.customers[trial.absent])),
        offers=len(trial.scores),
        expected=trial.scores.sum(),
        purchases=trial.outcomes.sum(),
    )


def _scatter(trial: Trial, arm: Arm) -> float:
    """The variance of the side's purchases. A customer's offers rise and fall together, so count as one."""
    surprises = np.bincount(trial.customers, trial.outcomes - arm.purchases / arm.expected * trial.scores)
    return float(surprises @ surprises) * arm.customers / (arm.customers - 1)


def _square_of_a_purchase(trial: Trial) -> float:
    purchases = trial.outcomes[trial.outcomes != 0]
    return float((purchases**2).mean()) if len(purchases) else 1.0


def _verdict(interval: Interval | None) -> str:
    if interval is None:
        return "Too few customers were planned an offer to measure anything. Use a larger holdout."
    if interval.is_above_zero:
        return "The offers raised purchases. Pass this `uplift` to the next campaign."
    if interval.is_below_zero:
        return "The offers lowered purchases."
    return "No effect can be told from chance: the interval covers 0. A larger holdout narrows it."
