"""The keyword arguments that pass through to the API, for editors and type checkers.

The server checks them; `propense.schemas` has their meanings, defaults and limits.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

from propense.schemas.columns import DateOrder, DecimalMark
from propense.schemas.policies import Policy
from propense.schemas.recipe import Preset
from propense.schemas.signature import Task
from propense.schemas.training import Promote

AnyPolicy: TypeAlias = Policy | Mapping[str, Any]
Conditions: TypeAlias = Mapping[str, Mapping[str, Any]]
Amounts: TypeAlias = Mapping[str, float]


class ReadOptions(TypedDict, total=False):
    delimiter: str
    encoding: str
    decimal: DecimalMark
    date_order: DateOrder
    sheet: str | int
    header: int | Literal["none"]
    missing: Sequence[str | float]
    type: Sequence[str]
    ragged: Literal["pad", "skip"]
    duplicates: Literal["rename"]


class JobOptions(TypedDict, total=False):
    where: Conditions
    wait: bool
    """True unless given."""
    idempotency_key: str


class RetrainOptions(JobOptions, total=False):
    promote: Promote


class TrainOptions(RetrainOptions, total=False):
    features: str | Sequence[str]
    ignore: str | Sequence[str]
    id_column: str
    task: Task
    positive: str | bool | float
    split: Mapping[str, Any]
    preset: Preset
    inputs: Mapping[str, Any]
    network: Mapping[str, Any]
    training: Mapping[str, Any]
    search: Mapping[str, Any]
    calibrate: bool
    drop_outliers: bool


class ScoreOptions(JobOptions, total=False):
    id_column: str
    policy: AnyPolicy


class GainOptions(TypedDict, total=False):
    values: Amounts
    cost: float | Amounts
    uplift: float | Amounts
    exclude: Sequence[str]


class CompareOptions(GainOptions, total=False):
    objective: Literal["f1", "profit"]
    max_offers_per_row: float
    policies: Sequence[AnyPolicy]
    adopt: bool
    where: Conditions


class CampaignOptions(JobOptions, GainOptions, total=False):
    id_column: str
    offers_per_customer: int
    capacity: Mapping[str, int]
    budget: float
    opted_out: str
    already_owns: Mapping[str, str]
    holdout: float
    seed: int
