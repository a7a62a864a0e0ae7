"""A synthetic department store: customers, and the departments in which each bought next."""

import numpy as np
import polars as pl

from propense.schemas.arrays import Floats

DEPARTMENTS = ["womens_apparel", "mens_apparel", "furniture", "entertainment", "beauty", "toys", "garden"]
DEPARTMENT_COLUMNS = [f"buy_{department}" for department in DEPARTMENTS]


def synthetic_customers(count: int, seed: int = 0) -> pl.DataFrame:
    random = np.random.default_rng(seed)
    customers = pl.DataFrame(
        {
            "customer_id": np.arange(1, count + 1) + seed * count,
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
    purchases = {
        column: (random.random(count) < 1 / (1 + np.exp(-log_odds))).astype(int)
        for column, log_odds in zip(DEPARTMENT_COLUMNS, _log_odds(customers), strict=True)
    }
    age_is_unknown = pl.Series(random.random(count) < 0.04)
    return customers.with_columns(age=pl.when(~age_is_unknown).then("age")).hstack(pl.DataFrame(purchases))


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
