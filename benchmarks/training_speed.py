"""Training speed on one thread, against scikit-learn (float32) and PyTorch (fused Adam).

    python -m benchmarks.training_speed [--net 20-16-3] [--method 32] [--method lbfgs] [--http]

Every side trains the same network on the same synthetic rows with softmax cross-entropy, shuffling in
each epoch, and is timed from its arrays to its finished weights. PyTorch is installed separately.
"""

import argparse
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from propense.learning.engine.examples import Examples
from propense.learning.engine.losses import choose_loss
from propense.learning.engine.network import Network
from propense.learning.engine.training import train
from propense.schemas.engine import NetworkSettings, TrainingSettings, resolve_settings
from tests.server import Server

LEARNING_RATE = 0.001
ROWS_BY_METHOD = {"1": 512, "32": 8192, "256": 16_384, "lbfgs": 8192}
# Times the better peer or, below 1, the share of sgemm's arithmetic rate.
TARGETS = {
    "20-16-3": {"1": 15, "32": 10, "256": 8, "lbfgs": 2},
    "50-64-8": {"1": 15, "32": 7, "256": 4, "lbfgs": 2},
    "100-256-256-8": {"1": 5, "32": 2, "256": 0.7},
}


@dataclass(frozen=True)
class Work:
    widths: tuple[int, ...]
    activation: str
    batch: int | None
    """Adam's batch size, or None for L-BFGS, whose epoch is an iteration."""
    features: np.ndarray
    labels: np.ndarray

    def request(self, epochs: int) -> dict:
        """The work as a training request's `network` and `training`."""
        adam = {"optimizer": "adam", "batch_size": self.batch, "learning_rate": LEARNING_RATE}
        return {
            "network": {"hidden": list(self.widths[1:-1]), "activation": self.activation},
            "training": (adam if self.batch else {"optimizer": "lbfgs"})
            | {"epochs": epochs, "early_stopping": False},
        }


Side = Callable[[Work, int], None]
"""Trains for so many epochs."""


def synthetic_work(net: str, method: str, activation: str) -> Work:
    """Labels from a noisy random network, so that no side runs out of things to learn."""
    widths, rows = tuple(map(int, net.split("-"))), ROWS_BY_METHOD.get(method, 8192)
    rng = np.random.default_rng(0)
    features = rng.standard_normal((rows, widths[0]), np.float32)
    hidden = np.tanh(features @ rng.standard_normal((widths[0], 32)) / np.sqrt(widths[0]))
    scores = hidden @ rng.standard_normal((32, widths[-1])) / 2 + rng.gumbel(size=(rows, widths[-1]))
    return Work(widths, activation, None if method == "lbfgs" else int(method), features, scores.argmax(1))


def train_propense(work: Work, epochs: int) -> None:
    request = work.request(epochs)
    shape, settings = resolve_settings(
        NetworkSettings(**request["network"]), TrainingSettings(**request["training"]), "multiclass"
    )
    network = Network(work.widths[0], work.widths[1:-1], work.widths[-1], shape.activation)
    examples = Examples.of(work.features, np.eye(network.outputs)[work.labels])
    start = network.random_weights(np.random.default_rng(0))
    trained = train(network, choose_loss(shape, settings, "classes"), start, examples, settings)
    assert trained.samples >= epochs * len(examples), "Propense reached a minimum early"


def over_http(server: Server, work: Work) -> Side:
    """A job, from its submission until its version serves."""
    dataset = server.upload(pl.DataFrame(work.features).with_columns(label=work.labels))
    fixed = {"task": "multiclass", "preset": "classic", "inputs": {"scaling": "none"}, "promote": "never"}
    split = {"test": 0, "validation": 0}
    return lambda work, epochs: server.train(
        "speed", dataset, ["label"], split=split, **fixed, **work.request(epochs)
    )


def train_scikit_learn(work: Work, epochs: int) -> None:
    model = MLPClassifier(
        work.widths[1:-1],
        work.activation,
        solver="adam" if work.batch else "lbfgs",
        batch_size=work.batch or "auto",
        learning_rate_init=LEARNING_RATE,
        alpha=0,
        max_iter=epochs,
        n_iter_no_change=epochs,
        tol=0,
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(work.features, work.labels)
    assert model.n_iter_ == epochs, "scikit-learn reached a minimum early"


def train_pytorch(work: Work, epochs: int) -> None:
    import torch

    torch.set_num_threads(1)
    activation = {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh, "logistic": torch.nn.Sigmoid}[work.activation]
    layers = [part for shape in pairwise(work.widths) for part in (torch.nn.Linear(*shape), activation())]
    model = torch.nn.Sequential(*layers[:-1])
    optimizer = torch.optim.Adam(model.parameters(), LEARNING_RATE, fused=True)
    features, labels = torch.from_numpy(work.features), torch.from_numpy(work.labels)
    for _ in range(epochs):
        order = torch.randperm(len(features))
        for rows, answers in zip(
            features[order].split(work.batch), labels[order].split(work.batch), strict=True
        ):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(rows), answers).backward()
            optimizer.step()


def seconds_for(side: Side, work: Work, epochs: int) -> float:
    started = time.perf_counter()
    side(work, epochs)
    return time.perf_counter() - started


def samples_per_second(sides: dict[str, Side], work: Work, seconds: float, rounds: int) -> dict[str, float]:
    """Each side's best round. The sides take turns, so that a slow spell of the machine hits them alike."""
    epochs = dict.fromkeys(sides, 100)
    if work.batch:
        for name, side in sides.items():
            side(work, 1)
            epochs[name] = epochs_that_fill(seconds, side, work)
    timings = [
        {name: seconds_for(side, work, epochs[name]) for name, side in sides.items()} for _ in range(rounds)
    ]
    return {name: epochs[name] * len(work.labels) / min(each[name] for each in timings) for name in sides}


def epochs_that_fill(seconds: float, side: Side, work: Work) -> int:
    fixed, epochs = seconds_for(side, work, 1), 4
    while (taken := seconds_for(side, work, epochs) - fixed) < seconds / 20:
        epochs *= 4
    return max(2, round((epochs - 1) * seconds / taken))


def share_of_sgemm(work: Work, rate: float) -> float:
    """Counts three products for each layer, less the first layer's error, which nothing needs."""
    sizes = [reads * units for reads, units in pairwise(work.widths)]
    matrix, out = np.ones((1024, 1024), np.float32), np.empty((1024, 1024), np.float32)
    fastest = min(seconds_for(lambda *_: matrix.dot(matrix, out), work, 1) for _ in range(10))
    return rate * (6 * sum(sizes) - 2 * sizes[0]) / (2 * 1024**3 / fastest)


def table_row(net: str, method: str, server: Server | None, options: argparse.Namespace) -> str:
    work = synthetic_work(net, method, options.activation)
    # scikit-learn's L-BFGS reaches a minimum long before ten seconds are up, so that line stays in process.
    ours = over_http(server, work) if server and work.batch else train_propense
    peers = {"scikit-learn": train_scikit_learn} | ({"PyTorch": train_pytorch} if work.batch else {})
    rates = samples_per_second({"Propense": ours} | peers, work, options.seconds, options.rounds)
    result = f"{rates['Propense'] / max(rates[name] for name in peers):.1f}x"
    target = TARGETS.get(net, {}).get(method)
    goal = f"{target}x" if target else ""
    if target and target < 1:
        result += f", {share_of_sgemm(work, rates['Propense']):.0%} of sgemm"
        goal = f"{target:.0%} of sgemm"
    columns = [
        f"{rates[name]:,.0f}" if name in rates else "" for name in ("Propense", "scikit-learn", "PyTorch")
    ]
    return (
        "| "
        + " | ".join([net, f"Adam, batch {method}" if work.batch else "L-BFGS", *columns, result, goal])
        + " |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--net", action="append", help="layer widths, such as 50-64-8; repeatable")
    parser.add_argument("--method", action="append", help="a batch size for Adam, or lbfgs; repeatable")
    parser.add_argument("--activation", default="relu", choices=["relu", "tanh", "logistic"])
    parser.add_argument("--seconds", type=float, default=1.0, help="length of one side's round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--http", action="store_true", help="Propense trains as a job of a real server")
    parser.add_argument("--data", help="not needed: the rows are synthetic")
    options = parser.parse_args()
    print("| Net | Method | Propense, samples/s | scikit-learn | PyTorch | Over the better peer | Target |")
    print("|---|---|--:|--:|--:|--:|--:|")
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        server = stack.enter_context(Server(Path(folder) / "store")) if options.http else None
        for net in options.net or TARGETS:
            for method in options.method or TARGETS.get(net, ROWS_BY_METHOD):
                print(table_row(net, method, server, options), flush=True)


if __name__ == "__main__":
    main()
