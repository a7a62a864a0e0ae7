"""Test loss and CPU time of the presets against LightGBM, on the public tables.

    python -m benchmarks.accuracy --data DIR [--preset fast] [--set adult] [--splits 3]

Every side gets the same rows and one thread, and is timed from its arrays to its finished model.
Default LightGBM learns from the training and validation rows; the early-stopped one stops on the latter.
LightGBM reads categories natively, and fits one model for each of several targets.
"""

import argparse
import os
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import lightgbm
import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.public_sets import HELD_OUT, NEXT_DEPARTMENT, TUNING, Split, load_splits
from propense.learning.fitting import fit
from propense.learning.predictor import Predictor
from propense.schemas.arrays import Rows
from propense.schemas.recipe import Recipe

Scorer = Callable[[Rows], np.ndarray]
Side = Callable[[Split], Scorer]

DEFAULT, STOPPED = "LightGBM", "LightGBM, early-stopped"
RIVALS = {"fast": DEFAULT, "balanced": STOPPED, "best": STOPPED}
EARLY_STOPPED = {"learning_rate": 0.05, "bagging_fraction": 0.75, "bagging_freq": 1, "feature_fraction": 0.7}
OBJECTIVES = {"regression": "l2", "binary": "binary", "multilabel": "binary", "multiclass": "multiclass"}


class Result(NamedTuple):
    loss: float
    seconds: float


def train_propense(recipe: Recipe, split: Split) -> Scorer:
    fitted = fit(split.signature, split.rows, split.targets, split.sides, split.keys, recipe)
    return Predictor(fitted.model).score


def as_matrix(rows: Rows) -> np.ndarray:
    return np.hstack([rows.codes, rows.numbers])


def train_lightgbm(split: Split, *, early_stopped: bool) -> Scorer:
    outputs, sides, matrix = split.signature.outputs, split.sides, as_matrix(split.rows)
    settings = {"objective": OBJECTIVES[outputs.task], "num_threads": 1, "verbose": -1}
    if outputs.task == "multiclass":
        settings["num_class"] = len(outputs.names)

    def train(labels: np.ndarray) -> lightgbm.Booster:
        def rows(index: np.ndarray) -> lightgbm.Dataset:
            categories = list(range(split.rows.codes.shape[1]))
            return lightgbm.Dataset(matrix[index], labels[index], categorical_feature=categories)

        if not early_stopped:
            return lightgbm.train(settings, rows(np.union1d(sides.train, sides.validation)))
        stop = [lightgbm.early_stopping(50, verbose=False)]
        judged = [rows(sides.validation)]
        return lightgbm.train(settings | EARLY_STOPPED, rows(sides.train), 1000, judged, callbacks=stop)

    boosters = [train(labels) for labels in split.targets.reshape(len(matrix), -1).T.astype(np.float64)]

    def score(rows: Rows) -> np.ndarray:
        scores = np.column_stack([booster.predict(as_matrix(rows), num_threads=1) for booster in boosters])
        return np.hstack([1 - scores, scores]) if outputs.task == "binary" else scores

    return score


def train_logistic_regression(split: Split) -> Scorer:
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), list(range(split.rows.codes.shape[1]))),
        remainder=make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler()),
    )
    model = LogisticRegression(max_iter=1000)
    pipeline = make_pipeline(columns, model if split.targets.ndim == 1 else OneVsRestClassifier(model))
    known = np.union1d(split.sides.train, split.sides.validation)
    pipeline.fit(as_matrix(split.rows.take(known)), split.targets[known])
    return lambda rows: pipeline.predict_proba(as_matrix(rows))


def loss_on_test_rows(split: Split, score: Scorer) -> float:
    """Log loss per label, or RMSE. Several numeric targets count alike, in their standard deviations."""
    outputs, truth = split.signature.outputs, split.targets[split.sides.test]
    scores = score(split.rows.take(split.sides.test))
    if outputs.task == "regression":
        scale = split.targets.std(axis=0) if truth.shape[1] > 1 else 1
        return float(np.sqrt(np.mean(((scores - truth) / scale) ** 2)))
    given = scores[outputs.as_matrix(truth)] if outputs.are_classes else np.where(truth, scores, 1 - scores)
    return float(-np.log(given.clip(1e-15)).mean())


def cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def summarise(results: Iterable[Result]) -> Result:
    return Result(*map(geometric_mean, zip(*results, strict=True)))


def measure(side: Side, split: Split) -> Result:
    started = cpu_seconds()
    score = side(split)
    seconds = cpu_seconds() - started
    return Result(loss_on_test_rows(split, score), seconds)


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def compare(name: str, sides: dict[str, Side], splits: list[Split]) -> dict[str, Result]:
    results = {who: summarise(measure(side, split) for split in splits) for who, side in sides.items()}
    print_row(name, *(f"{result.loss:.5g} in {result.seconds:.3f} s" for result in results.values()))
    return results


def print_ratios(results: dict[str, dict[str, Result]], presets: list[str]) -> None:
    print_header("Preset", "Against", "Sets", "Loss", "CPU time")
    for preset in presets:
        for half, names in (("tuning", TUNING), ("held out", HELD_OUT), ("all", results)):
            if sets := [results[name] for name in names if name in results]:
                ours, theirs = (summarise(each[who] for each in sets) for who in (preset, RIVALS[preset]))
                ratios = f"{ours.loss / theirs.loss:.3f}", f"{ours.seconds / theirs.seconds:.2f}x"
                print_row(preset, RIVALS[preset], f"{half} ({len(sets)})", *ratios)


def main() -> None:
    sets = TUNING | HELD_OUT
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--preset", action="append", choices=list(RIVALS), help="repeatable")
    parser.add_argument("--set", action="append", choices=list(sets), help="repeatable")
    parser.add_argument("--splits", type=int, default=3)
    options = parser.parse_args()
    presets, names = options.preset or list(RIVALS), options.set or list(sets)
    load = partial(load_splits, options.data, count=options.splits)
    sides: dict[str, Side] = {
        DEFAULT: partial(train_lightgbm, early_stopped=False),
        STOPPED: partial(train_lightgbm, early_stopped=True),
    } | {preset: partial(train_propense, Recipe(preset=preset)) for preset in presets}
    with threadpool_limits(1):
        print_header("Set", *sides)
        print_ratios({name: compare(name, sides, load(sets[name])) for name in names}, presets)
        if "departments" in names and "balanced" in presets:
            linear = {"Logistic regression": train_logistic_regression, "balanced": sides["balanced"]}
            print_header("departments.csv", *linear)
            compare("14 flags", linear, load(sets["departments"]))
            compare("next_department", linear, load(NEXT_DEPARTMENT))


if __name__ == "__main__":
    main()
