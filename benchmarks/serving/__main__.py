"""Times predictions under wrk, beside FastAPI with ONNX Runtime and, if given, KServe.

Each server has one core for all its processes, and wrk has another. Propense runs with its default settings
and a key, so validation, metrics and drift are on. The rival always serves the small network.

python -m benchmarks.serving [--data DIR] [--kserve PYTHON] [--only TEXT] [--seconds 3] [--rounds 3]
"""

import argparse
import contextlib
import os
import sys
import tempfile
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl

from benchmarks.large_table import department_flags
from benchmarks.serving.load import CLIENT_CORE, PINNED, Contender, peer
from benchmarks.serving.stalls import measure_stalls
from benchmarks.serving.workload import (
    POLICIES,
    SMALL_NETWORK,
    TARGET,
    our_call,
    records_call,
    synthetic_table,
)
from tests.server import PROPENSE, Server

KEY = "a-key-for-the-benchmark"
CONNECTIONS = {1: 32, 10: 32, 100: 8, 1000: 2, 100_000: 1}
FORMATS = ("JSON", "CSV", "Arrow", "Parquet", "/v2 JSON", "/v2 binary")


def read_options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, help="the folder with departments.csv")
    parser.add_argument("--kserve", type=Path, help="a Python that has kserve, pandas and scikit-learn")
    parser.add_argument("--only", action="append", help="run the lines whose label holds this text")
    parser.add_argument("--seconds", type=int, default=2, help="for each timing")
    parser.add_argument("--rounds", type=int, default=3, help="of each comparison; the median counts")
    parser.add_argument("--store", type=Path, help="keeps the trained models for the next run")
    return parser.parse_args()


def train_models(server, training, data):
    known = {model["name"] for model in server.http.get("/v1/models").json()["items"]}
    for name, recipe in (("small", SMALL_NETWORK), ("default", {})):
        if name not in known:
            server.train(name, server.upload(training), [TARGET], **recipe)
    if data and "departments" not in known:
        dataset = server.upload(data / "departments.csv")
        targets = department_flags(dataset)
        server.train(
            "departments", dataset, targets, id_column="household_id", ignore=["cutoff", "next_department"]
        )


def check_same_answers(ours, rival, inputs):
    answers = []
    for contender, call in ((ours, our_call("small", inputs)), (rival, records_call("/predict", inputs))):
        with contender.turn():
            answers.append(pl.DataFrame(contender.send(call).json()["predictions"]))
    np.testing.assert_allclose(*(each["scores"].struct.unnest().to_numpy() for each in answers), atol=1e-5)
    assert answers[0]["selected"].equals(answers[1]["selected"])


class Benchmark:
    def __init__(self, options, ours, rival, kserve, inputs):
        self.options, self.ours, self.rival, self.kserve, self.inputs = options, ours, rival, kserve, inputs

    def wants(self, label):
        return not self.options.only or any(text in label for text in self.options.only)

    def compare(self):
        """Ours and the rival take turns, so that a slow spell of the machine falls on both."""
        print("| Work | Propense | Rival | Ratio | Target | KServe |\n|---|---|---|---|---|---|")
        self._compare("One row, 32 connections: requests/s", "small", 1, 32, "3")
        self._compare("The same, default preset: requests/s", "default", 1, 32, "2")
        self._compare("One row, one connection: median ms", "small", 1, 1, "0.6")
        self._compare("1,000 JSON records: rows/s", "small", 1000, 2, "3")
        self._compare("100,000 rows as CSV: rows/s", "small", 100_000, 1, "10", "CSV")
        self._compare("100,000 rows as Arrow: rows/s", "small", 100_000, 1, "25", "Arrow")

    def _compare(self, label, model, rows, connections, target, form="JSON"):
        if not self.wants(label):
            return
        seconds, is_latency = self.options.seconds, label.endswith("ms")

        def figure(contender, call, connections):
            timing = contender.time(call, connections, seconds)
            return timing.median_ms if is_latency else timing.rows_per_second

        # The peers take JSON alone. Against a file, they get the size of request that suits them best.
        sizes = [(rows, connections)] if form == "JSON" else [(100, 8), (1000, 2)]

        def best(contender, path, key):
            return max(figure(contender, records_call(path, self.inputs.head(n), key), c) for n, c in sizes)

        call = our_call(model, self.inputs.head(rows), form)
        turns = [
            (figure(self.ours, call, connections), best(self.rival, "/predict", "rows"))
            for _ in range(self.options.rounds)
        ]
        ours, rival = map(median, zip(*turns, strict=True))
        style = ".3f" if is_latency else ",.0f"
        kserve = (
            format(best(self.kserve, "/v1/models/peer:predict", "instances"), style) if self.kserve else ""
        )
        print(f"| {label} | {ours:{style}} | {rival:{style}} | {ours / rival:.2f} | {target} | {kserve} |")

    def survey(self):
        """Rows a second, by the rows in a request."""
        print(f"\n| Rows/s, by rows a request | {' | '.join(f'{rows:,}' for rows in CONNECTIONS)} |")
        print("|---" * (1 + len(CONNECTIONS)) + "|")
        for form in FORMATS:
            self._survey(f"Default preset, {form}", "default", self.inputs, CONNECTIONS, form=form)
        if self.options.data:
            households = cache(
                lambda: pl.read_csv(self.options.data / "departments.csv", infer_schema_length=None)
            )
            for form, sizes in (("JSON", (1, 10, 100, 1000)), ("CSV", (100_000,)), ("Arrow", (100_000,))):
                table = (
                    households()
                    .select(pl.exclude("^buy_.*$"))
                    .sample(max(sizes), with_replacement=True, seed=0)
                )
                self._survey(f"Departments model, {form}", "departments", table, sizes, form=form)
        for policy in POLICIES:
            self._survey(f"Small network, {policy['type']}", "small", self.inputs, (1, 1000), policy=policy)

    def _survey(self, label, model, table, sizes, **how):
        if self.wants(label):
            cells = [
                f"{self._rate(our_call(model, table.head(rows), **how), connections):,.0f}"
                if rows in sizes
                else ""
                for rows, connections in CONNECTIONS.items()
            ]
            print(f"| {label} | {' | '.join(cells)} |")

    def _rate(self, call, connections):
        if call.rows < 100_000:
            return self.ours.time(call, connections, max(1, self.options.seconds // 2)).rows_per_second
        # So few of these end within a timing that their count would be coarse.
        return call.rows / self.ours.time(call, 1, self.options.seconds + 1).median_ms * 1000


def main():
    options = read_options()
    sys.stdout.reconfigure(line_buffering=True)
    os.sched_setaffinity(0, {CLIENT_CORE})
    training, table = synthetic_table(10_000, seed=1), synthetic_table(100_000, seed=2)
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = Server(options.store or folder / "store", command=(*PINNED, *PROPENSE), api_key=KEY)
        train_models(stack.enter_context(server), training, options.data)
        (folder / "small.json").write_bytes(server.http.get("/v1/models/small/export").content)
        training.write_csv(folder / "training.csv")
        ours = Contender(server.url, server.process.pid, {"Authorization": f"Bearer {KEY}"})
        rival = stack.enter_context(
            peer(sys.executable, "-m", "benchmarks.serving.rival", folder / "small.json")
        )
        script = Path(__file__).with_name("kserve_peer.py")
        kserve = options.kserve and stack.enter_context(peer(options.kserve, script, folder / "training.csv"))
        check_same_answers(ours, rival, table.drop(TARGET).head(200))

        benchmark = Benchmark(options, ours, rival, kserve, table.drop(TARGET))
        benchmark.compare()
        benchmark.survey()
        if benchmark.wants("One row, while the server has"):
            print("\n| One row, while the server has | Median ms | p99 | Longest |\n|---|---|---|---|")
            for label, waits in measure_stalls(server, ours, table, 2 * options.seconds):
                print(f"| {label} | {' | '.join(f'{wait:.1f}' for wait in waits)} |")


if __name__ == "__main__":
    main()
