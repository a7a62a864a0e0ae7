"""The policy contest: what is asked, and what is reported."""

from typing import Literal, Self

from pydantic import Field, model_validator

from propense.schemas.base import Shape
from propense.schemas.intervals import Interval
from propense.schemas.policies import Amount, Amounts, Cost, Costs, Economics, OutputNames, Policy, is_unused
from propense.schemas.where import Where


class Objective(Shape):
    """What policies are tuned for. It is stored with an adopted policy, to tune it again after retraining."""

    objective: Literal["f1", "profit"] = "f1"
    values: Amounts | None = Field(None, exclude_if=is_unused)
    """The margin of each output that is not excluded. With it, profit is reported under either objective."""
    cost: Cost | Costs = 0.0
    """The cost of one offer, for all outputs or for each."""
    uplift: Amount | Amounts = 1.0
    """The extra purchases that an offer causes, as a share of the score. It is 1 unless given."""
    exclude: OutputNames = Field([], exclude_if=is_unused)
    """Outputs that are neither offered nor counted."""
    max_offers_per_row: float | None = Field(None, gt=0, le=1e6, exclude_if=is_unused)
    """A cap on the mean number of offers, to compare policies at equal volume."""

    @model_validator(mode="after")
    def _money_needs_values(self) -> Self:
        if self.values is None and (self.objective == "profit" or self.cost != 0 or self.uplift != 1):
            raise ValueError("profit, `cost` and `uplift` need `values`: the margin of each output")
        return self

    @property
    def economics(self) -> Economics | None:
        if self.values is None:
            return None
        return Economics(values=self.values, cost=self.cost, uplift=self.uplift)


class CompareRequest(Objective):
    policies: list[Policy] = Field([], max_length=20)
    """Policies of your own, entered as they are."""
    adopt: bool = False
    """Store the winner, with its objective, as the version's policy."""
    dataset: str | None = Field(None, max_length=64)
    """A labelled dataset to use instead of the version's own held-out rows: half tunes and half tests."""
    where: Where = Field(default_factory=dict)

    @model_validator(mode="after")
    def _where_needs_a_dataset(self) -> Self:
        if self.where and self.dataset is None:
            raise ValueError("`where` selects rows of a `dataset`; name one")
        return self

    def to_objective(self) -> Objective:
        return Objective(**{name: getattr(self, name) for name in Objective.model_fields})


class PairMeasures(Shape):
    """Over (row, output) pairs. A pair is a hit if it was selected and the output was bought."""

    precision: float | None
    """Null without offers."""
    recall: float | None
    """Null without purchases."""
    f1: float
    offers_per_row: float
    profit: float | None
    """Per row; null without `values`."""


class Measures(PairMeasures):
    hit_rate: float
    """The share of rows with at least one hit."""
    reject_rate: float
    """The share of rows with no offer."""
    per_output: dict[str, PairMeasures]


class Contestant(Shape):
    name: str
    policy: Policy
    within_cap: bool
    """Whether it keeps to `max_offers_per_row` on the validation rows. Only then can it win."""
    validation: Measures
    test: Measures
    interval: Interval
    """The objective on the test rows, with its 95% bootstrap interval."""
    against_best: Interval
    """The objective minus the winner's on the same test rows, with its 95% paired bootstrap interval."""


class Curve(Shape):
    """Going down the test rows' scores from the highest."""

    share: list[float]
    """The share that is offered."""
    gain: list[float]
    """The share of all purchases that this reaches."""
    lift: list[float]


class Curves(Shape):
    overall: Curve | None
    per_output: dict[str, Curve | None]
    """Null for an output that no test row bought."""


class Comparison(Shape):
    objective: Objective
    best: Policy
    """Chosen on the validation rows alone."""
    clear_winner: bool
    """Whether, on the test rows, it clearly beats every other policy that selects differently."""
    verdict: str
    results: list[Contestant]
    """The winner first, then by the objective on the validation rows."""
    baselines: list[Contestant]
    curves: Curves
    validation_rows: int
    test_rows: int
    notes: list[str]
    adopted: bool = False


class OfferShift(Shape):
    """The share of rows that are offered one output."""

    live: float
    new: float
    shift: float


class ProfitChange(Shape):
    """Per row."""

    live: float
    new: float
    difference: Interval


class OfferChanges(Shape):
    changed_share: float
    """The share of rows whose set of offers changes."""
    per_output: dict[str, OfferShift]
    profit: ProfitChange | None
    """Null unless the policy or its objective has margins."""
