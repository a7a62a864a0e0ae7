"""Small synthetic tables, and a short way to fit them."""

from dataclasses import dataclass, replace

import numpy as np

from propense.learning.fitting import fit
from propense.learning.predictor import Predictor
from propense.schemas.arrays import FIRST_LEVEL_CODE, Keys, Rows, Sides, Targets
from propense.schemas.recipe import Recipe
from propense.schemas.signature import InputColumn, Outputs, Signature

TASKS = ("regression", "several numbers", "binary", "multiclass", "multilabel")


@dataclass(frozen=True)
class Problem:
    signature: Signature
    rows: Rows
    targets: Targets
    sides: Sides
    keys: Keys

    def fit(self, *, cores=1, timed=False, report=lambda progress, point: None, **recipe):
        arrays = self.signature, self.rows, self.targets, self.sides, self.keys
        return fit(*arrays, Recipe(**recipe), cores=cores, timed=timed, report=report)

    def scorer(self, **recipe):
        return Predictor(self.fit(**recipe).model).score

    def unsplit(self):
        return replace(self, sides=Sides(np.arange(len(self.rows)), np.arange(0), np.arange(0)))

    @property
    def test_rows(self):
        return self.rows.take(self.sides.test)

    @property
    def test_targets(self):
        return self.targets[self.sides.test]


def rows_of(numbers, levels=None):
    """`levels` holds each category's level numbers, from 0."""
    numbers = np.asarray(numbers, np.float64).reshape(len(numbers), -1)
    levels = np.empty((len(numbers), 0)) if levels is None else np.reshape(levels, (len(numbers), -1))
    return Rows(numbers, levels.astype(np.int32) + FIRST_LEVEL_CODE)


def problem_of(numbers, targets, levels=None):
    """Whole numbers are classes, booleans are flags, and floats are numeric targets."""
    rows, targets = rows_of(numbers, levels), np.asarray(targets)
    if targets.dtype.kind == "i":
        names = [f"class {number}" for number in range(targets.max() + 1)]
        outputs = Outputs(task="binary" if len(names) == 2 else "multiclass", columns=["y"], names=names)
    else:
        targets = targets.reshape(len(rows), -1)
        names = [f"y{number}" for number in range(targets.shape[1])]
        outputs = Outputs(
            task="multilabel" if targets.dtype == bool else "regression", columns=names, names=names
        )
    inputs = [InputColumn(name=f"x{at}", type="number") for at in range(rows.numbers.shape[1])] + [
        InputColumn(name=f"c{at}", type="category", levels=[str(level) for level in range(last - 1)])
        for at, last in enumerate(rows.codes.max(axis=0))
    ]
    place = np.arange(len(rows)) % 20
    sides = Sides(*(np.flatnonzero(side) for side in (place < 15, (place >= 15) & (place < 17), place >= 17)))
    keys = np.random.default_rng(0).integers(2**64, size=len(rows), dtype=np.uint64)
    return Problem(Signature(inputs=inputs, outputs=outputs), rows, targets, sides, keys)


def mixed_problem(task, rows=600):
    """Numbers in very different units, one of them with gaps, and a category."""
    rng = np.random.default_rng(0)
    plain, levels = rng.standard_normal((rows, 3)), rng.integers(4, size=rows)
    signal = 2 * plain + plain[:, ::-1] ** 2 - 1 + np.eye(4)[levels, :3]
    noisy = signal + rng.logistic(size=(rows, 3)) / 2
    numbers = plain * [1, 1e4, 1e-3] + [0, 1e6, 0]
    numbers[rng.random(rows) < 0.05, 0] = np.nan
    targets = {
        "regression": 1000 + 50 * noisy[:, 0],
        "several numbers": noisy * [1, 1e3, 1e-3],
        "binary": (noisy[:, 0] > 0).astype(np.int32),
        "multiclass": noisy.argmax(axis=1).astype(np.int32),
        "multilabel": noisy > 0,
    }
    return problem_of(numbers, targets[task], levels)
