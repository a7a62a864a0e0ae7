"""Campaign plans and their measured effect."""

from typing import Annotated

from pydantic import Field

from propense.schemas.base import Shape
from propense.schemas.intervals import Interval
from propense.schemas.policies import MAX_NAMED_OUTPUTS, Amount, Amounts, Economics, OutputName, OutputNames
from propense.schemas.scoring import PopulationRequest, PopulationResult
from propense.schemas.signature import Outputs

ColumnName = Annotated[str, Field(max_length=10_000)]


class CampaignTerms(Economics):
    """What offers are worth, and the limits on them."""

    offers_per_customer: int = Field(1, ge=1, le=MAX_NAMED_OUTPUTS)
    capacity: dict[OutputName, Annotated[int, Field(ge=0, le=10**12)]] = Field({}, max_length=100)
    """The most offers of an output. Outputs that are not named have no limit."""
    budget: float | None = Field(None, ge=0, le=1e18)
    """The most that all offers may cost together."""
    exclude: OutputNames = Field([])
    """Outputs never to offer."""


class CampaignRequest(CampaignTerms, PopulationRequest):
    opted_out: ColumnName | None = None
    """A yes/no column. Customers with a yes get no offer."""
    already_owns: dict[OutputName, ColumnName] = Field({}, max_length=MAX_NAMED_OUTPUTS)
    """For an output, a yes/no column or a count. Customers with a yes, or above 0, are not offered it."""
    holdout: float = Field(0, ge=0, le=0.9)
    """The share of customers who get nothing, so that the offers' effect can be measured."""
    seed: int | None = Field(None, ge=0, lt=2**53)
    """Decides who is held out. By default each campaign draws its own."""


class OutputPlan(Shape):
    offers: int
    expected_profit: float
    spend: float
    capacity: int | None


class ShadowPrices(Shape):
    """The expected profit that one more unit of a limit would add."""

    capacity: dict[str, float]
    budget: float | None
    """Per unit of money, after paying for the offers that it buys."""


class PlanSummary(Shape):
    expected_profit: float
    """The sum of the gains of the offers to send."""
    upper_bound: float
    """No plan within the limits can earn more, even one that could split offers."""
    greedy_profit: float
    """What going down the offers by gain, until the limits are full, would earn."""
    gain_over_greedy: float
    offers: int
    customers: int
    """Those who get at least one offer."""
    spend: float
    per_output: dict[str, OutputPlan]
    shadow_prices: ShadowPrices
    uplift: Amount | Amounts
    """As assumed."""
    notes: list[str]


class HoldoutSummary(Shape):
    seed: int
    customers: int
    offers: int
    """Those that they would have got, which the `holdout` part of the output lists."""


class CampaignResult(PlanSummary, PopulationResult):
    ineligible: int
    """Scored customers to whom nothing may be offered."""
    holdout: HoldoutSummary | None
    targets: Outputs
    """The columns in which `outcomes` looks for purchases, even after the version is deleted."""


class OutcomesRequest(PopulationRequest):
    """A later dataset, with the campaign's id column and the model's target columns."""


class Arm(Shape):
    """The customers who were planned an offer, on one side of the comparison."""

    customers: int
    absent: int
    """Those whom the later dataset lacks. They count as having bought nothing."""
    offers: int
    expected: float
    """The sum of the offers' scores."""
    purchases: float
    """The sum of the offered outputs' outcomes: a count, or for numeric targets an amount."""


class Effect(Shape):
    uplift: float | None
    """Purchases per unit of score among the mailed, minus the same among the held out. It is null where a
    side has fewer than two customers."""
    interval: Interval | None
    """At 95%."""
    mailed: Arm
    held_out: Arm


class Outcomes(Effect):
    verdict: str
    per_output: dict[str, Effect]
    notes: list[str]
