"""The rules that turn a row's scores into a selection, and the money that an offer is worth."""

from typing import Annotated, Any, Final, Literal, TypeAlias, get_args

from pydantic import ConfigDict, Field, TypeAdapter

from propense.schemas.base import Shape

MAX_NAMED_OUTPUTS: Final = 10_000

OutputName: TypeAlias = Annotated[str, Field(max_length=10_000, coerce_numbers_to_str=True)]
OutputNames: TypeAlias = Annotated[list[OutputName], Field(max_length=MAX_NAMED_OUTPUTS)]
Level: TypeAlias = Annotated[float, Field(ge=-1e40, le=1e40)]
Amount: TypeAlias = Annotated[float, Field(ge=-1e15, le=1e15)]
Cost: TypeAlias = Annotated[float, Field(ge=0, le=1e15)]
Levels: TypeAlias = Annotated[dict[OutputName, Level], Field(max_length=MAX_NAMED_OUTPUTS)]
Amounts: TypeAlias = Annotated[dict[OutputName, Amount], Field(max_length=MAX_NAMED_OUTPUTS)]
Costs: TypeAlias = Annotated[dict[OutputName, Cost], Field(max_length=MAX_NAMED_OUTPUTS)]


def is_unused(value: Any) -> bool:
    """Keeps a stored or echoed setting as short as its user wrote it."""
    return value is None or value in ([], {})


class Economics(Shape):
    """An offer's gain is score * uplift * margin - cost."""

    values: Amounts
    """The margin of each output that is not excluded. A binary model may name only its positive label."""
    cost: Cost | Costs = 0.0
    """The cost of one offer, for all outputs or for each."""
    uplift: Amount | Amounts = 1.0
    """The extra purchases that an offer causes, as a share of the score. It is 1 unless given."""


class PolicyOptions(Shape):
    """What every policy takes."""

    type: str
    limit: int | None = Field(None, ge=0, le=1_000_000, exclude_if=is_unused)
    """Select at most so many."""
    exclude: OutputNames = Field([], exclude_if=is_unused)
    """Outputs never to select. They are removed before the policy and the reject region apply."""
    min_score: Level | None = Field(None, exclude_if=is_unused)
    """Select nothing where the best score is below this."""
    min_margin: float | None = Field(None, ge=0, le=1e40, exclude_if=is_unused)
    """Select nothing where the best score leads the second best by less than this."""


class MaxPolicy(PolicyOptions):
    """The highest score."""

    type: Literal["max"] = "max"


class TopKPolicy(PolicyOptions):
    """The k highest scores."""

    type: Literal["top_k"] = "top_k"
    k: int = Field(ge=1, le=1_000_000)


class ThresholdPolicy(PolicyOptions):
    """All scores above a value. For a binary target: the positive label if above, else the other."""

    type: Literal["threshold"] = "threshold"
    value: Level | Levels
    """One value for all outputs, or one for each that is not excluded."""


class PercentOfMaxPolicy(PolicyOptions):
    """All scores at or above a share of the highest. Where the highest is negative, only that."""

    type: Literal["percent_of_max"] = "percent_of_max"
    percent: float = Field(ge=0, le=100)


class ExpectedValuePolicy(Economics, PolicyOptions):
    """All offers whose gain (score * uplift * margin - cost) is above 0, ranked by it."""

    type: Literal["expected_value"] = "expected_value"


Policy: TypeAlias = Annotated[
    MaxPolicy | TopKPolicy | ThresholdPolicy | PercentOfMaxPolicy | ExpectedValuePolicy,
    Field(discriminator="type"),
]
POLICY_FIELDS: Final = frozenset(name for kind in get_args(get_args(Policy)[0]) for name in kind.model_fields)
POLICY: Final[TypeAdapter[Policy]] = TypeAdapter(Policy, config=ConfigDict(defer_build=True))
