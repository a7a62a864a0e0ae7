"""A table of any length in the shape of `departments.csv`, for the benchmarks that need many rows."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

_ID = "household_id"


def department_flags(dataset: dict[str, Any]) -> list[str]:
    """The targets of an uploaded table of this shape."""
    return [column["name"] for column in dataset["columns"] if column["name"].startswith("buy_")]


def write_large_table(
    data: Path, destination: Path, rows: int, *, one_row_each: bool = False, seed: int = 0
) -> Path:
    """Resamples the rows of `departments.csv` in the folder `data`, under fresh household ids.

    A household recurs as it does in the source, unless `one_row_each` gives every row its own id.
    """
    source = pl.read_csv(data / "departments.csv", infer_schema=False)
    households = source[_ID].cast(pl.Int64).to_numpy()
    random = np.random.default_rng(seed)
    with destination.open("wb") as file:
        for copy, start in enumerate(range(0, rows, source.height)):
            picked = random.permutation(source.height)[: rows - start]
            ids = (
                start + 1 + np.arange(len(picked))
                if one_row_each
                else households[picked] + copy * households.max()
            )
            source[picked].with_columns(pl.Series(_ID, ids)).write_csv(file, include_header=start == 0)
    return destination
