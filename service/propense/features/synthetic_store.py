"""A synthetic department store: customers, and the departments in which each bought next."""

import json
from datetime import date, timedelta

import numpy as np
import polars as pl

from propense.schemas.arrays import Floats

DEPARTMENTS = ["womens_apparel", "mens_apparel", "furniture", "entertainment", "beauty", "toys", "garden"]
DEPARTMENT_COLUMNS = [f"buy_{department}" for department in DEPARTMENTS]
MARGINS = dict(zip(DEPARTMENT_COLUMNS, [9, 7, 30, 6, 5, 8, 12], strict=True))

FIRST_CUTOFF = date(2025, 1, 5)
PERIOD_DAYS = 14
SAMPLE_CUTOFFS = 7
SAMPLE_FILES = {
    "history.csv": "six fortnights of synthetic customers, and where each then bought",
    "customers.csv": "the same customers a fortnight on, before they buy",
    "outcomes.csv": "that fortnight afterwards, with what they bought",
    "margins.json": "the margin of a purchase in each department",
}


def synthetic_customers(count: int, seed: int = 0) -> pl.DataFrame:
    random = np.random.default_rng(seed)
    customers = _customers(count, 1 + seed * count, random)
    purchases = _purchases(customers, random)
    return customers.with_columns(_known_age(count, random)).hstack(purchases)


def synthetic_history(count: int, cutoffs: int) -> pl.DataFrame:
    """A row per customer and `cutoff`: what was known on that day, and what they bought until the next."""
    random = np.random.default_rng(0)
    customers, age = _customers(count, 1, random), _known_age(count, random)
    periods = []
    # The first periods are dropped: in them the days since a purchase are still finding their level.
    for period in range(-8, cutoffs):
        purchases = _purchases(customers, random)
        cutoff = pl.lit(FIRST_CUTOFF + timedelta(period * PERIOD_DAYS)).alias("cutoff")
        if period >= 0:
            periods.append(customers.with_columns(age).insert_column(1, cutoff).hstack(purchases))
        customers = _a_period_later(customers, purchases, random)
    return pl.concat(periods)


def sample_files(count: int) -> dict[str, str]:
    """The text of each of `SAMPLE_FILES`."""
    history = synthetic_history(count, SAMPLE_CUTOFFS)
    outcomes = history.tail(count)
    opted_out = pl.Series(np.where(np.random.default_rng(1).random(count) < 0.05, "yes", "no"))
    texts = [
        history.head(-count).write_csv(),
        outcomes.drop(DEPARTMENT_COLUMNS).with_columns(opted_out=opted_out).write_csv(),
        outcomes.write_csv(),
        json.dumps(MARGINS, indent=2) + "\n",
    ]
    return dict(zip(SAMPLE_FILES, texts, strict=True))


def _customers(count: int, first_id: int, random: np.random.Generator) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "customer_id": np.arange(count) + first_id,
            "age": random.normal(45, 15, count).clip(18, 90).round().astype(int),
            "gender": random.choice(["female", "male"], count, p=[0.58, 0.42]),
            "average_balance": random.lognormal(6, 0.8, count).round(2),
            "last_purchase": random.choice(DEPARTMENTS, count),
            "days_since_last_purchase": random.geometric(1 / 45, count),
            "visits_last_year": 1 + random.poisson(random.gamma(2, 4, count)),
            "children": random.choice(4, count, p=[0.5, 0.22, 0.2, 0.08]),
            "homeowner": random.random(count) < 0.55,
            "region": random.choice(["north", "south", "east", "west"], count),
        }
    )


def _purchases(customers: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    return pl.DataFrame(
        {
            column: (random.random(len(customers)) < 1 / (1 + np.exp(-log_odds))).astype(int)
            for column, log_odds in zip(DEPARTMENT_COLUMNS, _log_odds(customers), strict=True)
        }
    )


def _known_age(count: int, random: np.random.Generator) -> pl.Expr:
    return pl.when(pl.Series(random.random(count) >= 0.04)).then("age").alias("age")


def _a_period_later(
    customers: pl.DataFrame, purchases: pl.DataFrame, random: np.random.Generator
) -> pl.DataFrame:
    bought, count = purchases.to_numpy(), len(customers)
    came = pl.Series(bought.sum(axis=1) > 0)
    latest = pl.Series(DEPARTMENTS).gather((bought * random.random(bought.shape)).argmax(axis=1))
    days = pl.Series(random.integers(1, PERIOD_DAYS + 1, count))
    return customers.with_columns(
        average_balance=(pl.col("average_balance") * pl.Series(random.lognormal(0, 0.05, count))).round(2),
        last_purchase=pl.when(came).then(latest).otherwise("last_purchase"),
        days_since_last_purchase=pl.when(came)
        .then(days)
        .otherwise(pl.col("days_since_last_purchase") + PERIOD_DAYS),
    )


def _log_odds(customers: pl.DataFrame) -> list[Floats]:
    """Tastes with bends and interactions, so that a network has more to find than a straight line."""
    facts = {series.name: series.to_numpy() for series in customers}
    age, woman, owner = facts["age"], facts["gender"] == "female", facts["homeowner"]
    wealth = np.log(facts["average_balance"]) - 6
    activity = 0.5 * np.log(facts["visits_last_year"] / 8) - facts["days_since_last_purchase"] / 120

    def around(peak: float, width: float) -> Floats:
        return np.asarray(np.exp(-(((age - peak) / width) ** 2)))

    tastes = [
        -2.0 + 2.0 * woman + 0.5 * wealth * woman,
        -0.6 - 1.4 * woman + 0.4 * wealth,
        -2.9 + 1.8 * around(34, 10) * owner + 0.9 * wealth,
        -2.0 + 2.2 * around(22, 14) - 0.4 * woman,
        -2.8 + woman * (1.4 + 1.2 * around(28, 14)),
        -2.8 + 2.2 * (facts["children"] > 0) * around(36, 14) + 1.2 * around(66, 8),
        -3.0 + owner * (1.2 + 1.4 * around(62, 15)) + 0.6 * (facts["region"] == "south"),
    ]
    return [
        taste + activity + 1.1 * (facts["last_purchase"] == department)
        for taste, department in zip(tastes, DEPARTMENTS, strict=True)
    ]
