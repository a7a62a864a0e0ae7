"""The public tables, read and split by the service's own code."""

import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from propense.features.column_plan import plan_columns
from propense.features.examples import find_examples
from propense.learning.splits import split_rows
from propense.schemas.arrays import Keys, Rows, Sides, Targets
from propense.schemas.reading import ReadLimits, ReadOptions
from propense.schemas.signature import Signature
from propense.schemas.training import TrainRequest
from propense.tables.ingest import ingest
from propense.tables.roles import describe_outputs
from propense.tables.stored import StoredTable


@dataclass(frozen=True)
class PublicSet:
    file: str
    targets: str | None
    """A pattern for the targets' names, or None for the last column."""
    ignore: str | None = None
    id_column: str | None = None
    reading: dict = field(default_factory=dict)


# The halves were fixed before any tuning, each with small and large tables, classes and numbers.
TUNING = {
    "departments": PublicSet("departments.csv", "buy_.*", "cutoff|next_department", "household_id"),
    "california": PublicSet("california_housing.csv", "median_house_value"),
    "concrete": PublicSet("Concrete_Data.xls", None),
    "wholesale": PublicSet("wholesale_customers.csv", "(?!Channel|Region).*"),
    "adult": PublicSet("adult.data", None),
    "german": PublicSet("german.csv", None),
    "letter": PublicSet("letter.csv", "letter"),
}
HELD_OUT = {
    "coil2000": PublicSet("coil2000_policies.csv", "has_.*"),
    "bike": PublicSet("bike_hour.csv", "cnt", "casual|registered"),
    "energy": PublicSet("ENB2012_data.xlsx", "Y[12]"),
    "air quality": PublicSet("AirQualityUCI.csv", r"CO\(GT\)", r".*\(GT\)", reading={"missing": ["-200"]}),
    "credit default": PublicSet("default_of_credit_card_clients.xlsx", None),
    "telco": PublicSet("Telco-Customer-Churn.csv", "Churn"),
    "penguins": PublicSet("penguins.csv", "species"),
}
NEXT_DEPARTMENT = PublicSet("departments.csv", "next_department", "cutoff|buy_.*", "household_id")


@dataclass(frozen=True)
class Split:
    signature: Signature
    rows: Rows
    targets: Targets
    sides: Sides
    keys: Keys


def load_splits(data: Path, source: PublicSet, count: int) -> list[Split]:
    """The first split is the one that a training request gets. The others hash the same keys anew."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.parquet"
        summary = ingest(data / source.file, path, ReadOptions(**source.reading), ReadLimits())
        table = StoredTable(path, summary.columns)
        request = training_request(source, [column.name for column in summary.columns])
        plan = plan_columns(table, request)
        outputs = describe_outputs(table.read(request.targets), plan.targets, None, None)
        examples = find_examples(table, outputs)
        keys, splits = examples.keys(plan.grouping), []
        for _ in range(count):
            sides, _ = split_rows(keys, outputs, examples.targets, request.split)
            signature = Signature(inputs=examples.take(sides.train).describe(plan.inputs), outputs=outputs)
            splits.append(Split(signature, examples.rows(signature)[0], examples.targets, sides, keys))
            keys = (keys ^ keys >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
        return splits


def training_request(source: PublicSet, names: list[str]) -> TrainRequest:
    def matching(pattern: str | None) -> list[str]:
        return [name for name in names if pattern and re.fullmatch(pattern, name)]

    return TrainRequest(
        dataset="public",
        targets=matching(source.targets) or names[-1:],
        ignore=matching(source.ignore),
        id_column=source.id_column,
    )
