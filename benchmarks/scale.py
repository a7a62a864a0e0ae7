"""Times every kind of call over HTTP as its input grows, with the peak memory of the largest process.

    python -m benchmarks.scale [--data DIR] [--only long wide levels outputs many departments memory]

The tables are synthetic, except that `departments` resamples departments.csv.
"""

import argparse
import contextlib
import json
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import psutil

from benchmarks.large_table import department_flags, write_large_table
from tests.server import Server, ok

BASE = {"rows": 5000, "numbers": 10, "levels": 10, "outputs": 5}
SHAPES = {
    "long": [{"rows": rows} for rows in (5000, 50_000, 500_000)],
    "wide": [{"numbers": numbers} for numbers in (100, 1000)],
    "levels": [{"rows": 50_000, "levels": levels} for levels in (1000, 10_000)],
    "outputs": [{"outputs": outputs} for outputs in (50, 500)],
}


def synthetic_table(rows, numbers, levels, outputs):
    random = np.random.default_rng(0)
    inputs, codes = random.normal(size=(rows, numbers)).round(3), random.integers(levels, size=rows)
    utility = (
        np.tanh(inputs[:, :10]) @ random.normal(0, 0.5, (10, outputs))
        + random.normal(size=levels)[codes, None]
    )
    flags = (utility + random.logistic(size=utility.shape) > 1).astype(np.int8)
    return (
        pl.DataFrame(inputs, [f"x{at}" for at in range(numbers)])
        .hstack(pl.DataFrame(flags, [f"y{at}" for at in range(outputs)]))
        .with_columns(id=np.arange(rows), shop=pl.format("s{}", pl.Series(codes)))
    )


class Stopwatch:
    """One column of a table: for each call, its seconds and the largest process meanwhile."""

    def __init__(self, server):
        self.server, self.cells = server, {}

    def __call__(self, label, call):
        done, sizes = threading.Event(), [0]

        def watch():
            while not done.wait(0.1):
                with contextlib.suppress(psutil.NoSuchProcess):
                    sizes.extend(process.memory_info().rss for process in self.server.family())

        (watcher := threading.Thread(target=watch)).start()
        started = time.perf_counter()
        try:
            result = call()
        finally:
            seconds = time.perf_counter() - started
            done.set()
            watcher.join()
        self.cells[label] = f"{seconds:.2f}" + (f" ({max(sizes) / 1e6:,.0f})" if max(sizes) > 300e6 else "")
        return result

    def get(self, label, path, **query):
        return self(label, lambda: self.server.http.get(path, params=query).raise_for_status())

    def post(self, label, path, **request):
        return self(label, lambda: self.server.http.post(path, **request).raise_for_status())


def print_table(columns):
    print(f"\n| Seconds (peak MB, if over 300) | {' | '.join(columns)} |\n{'|---' * (1 + len(columns))}|")
    for label in next(iter(columns.values())):
        print(f"| {label} | {' | '.join(cells[label] for cells in columns.values())} |", flush=True)


def whole_job(server, name, table):
    timed, model = Stopwatch(server), f"/v1/models/{name}"
    targets, text = [column for column in table.columns if column.startswith("y")], table.write_csv()
    money, rows = {"values": dict.fromkeys(targets, 5), "cost": 1}, json.loads(table.head(1000).write_json())
    dataset = timed("Upload", lambda: server.upload(text))
    source = {"dataset": dataset["id"]}
    timed.get("The last rows", f"/v1/datasets/{dataset['id']}/rows", offset=table.height - 100)
    timed("Train", lambda: server.train(name, dataset, targets, id_column="id"))
    timed.get("Describe", model)
    timed.post("First prediction", f"{model}/predict", json={"rows": rows[:1]})
    timed.post("Predict 1,000 rows", f"{model}/predict", json={"rows": rows})
    timed.post("Explain 10 rows", f"{model}/predict", json={"rows": rows[:10], "explain": True})
    timed.post("Contest", f"{model}/policies/compare", json={"objective": "profit", "adopt": True, **money})
    timed("Evaluate", lambda: server.run(f"{name}/evaluate", **source))
    timed.get("A dataset's drift", f"{model}/drift", **source)
    job = timed("Score", lambda: server.wait(server.submit(f"{name}/score", **source)))
    timed.get("Download as CSV", f"/v1/jobs/{job['id']}/output")
    limits = {"budget": table.height / 2, "capacity": {targets[0]: 100}, "holdout": 0.1}
    job = timed(
        "Campaign", lambda: server.wait(server.submit(f"{name}/campaigns", **source, **money, **limits))
    )
    timed.post("Outcomes", f"/v1/jobs/{job['id']}/outcomes", json=source)
    timed("Append 1,000 rows", lambda: server.upload(table.head(1000), onto=dataset["id"]))
    timed("Retrain", lambda: server.run(f"{name}/retrain"))
    file = timed.get("Export", f"{model}/export").content
    timed.post("Import", f"{model}/import", content=file)
    return timed.cells


def many_versions(server):
    dataset, columns, count = server.upload(synthetic_table(**BASE | {"rows": 100})), {}, 0
    request = {"dataset": dataset["id"], "targets": ["y0"], "preset": "fast", "promote": "always"}
    for total in (10, 100, 1000):
        while count < total:
            batch = [server.submit("many/train", **request) for _ in range(min(100, total - count))]
            server.wait(batch[-1], seconds=600)
            count += len(batch)
        timed = Stopwatch(server)
        for path in (
            "/v1/models",
            "/v1/models/many/versions",
            "/v1/models/many/history",
            "/v1/jobs",
            "/metrics",
        ):
            timed.get(f"GET {path}", path)
        timed.post("Roll back", "/v1/models/many/rollback")
        timed("Train 100 rows", lambda: server.run("many/train", **request))
        with tempfile.TemporaryDirectory() as folder:
            timed("propense backup", lambda: server.cli("backup", Path(folder) / "copy"))
        columns[f"{total:,} versions and jobs"] = timed.cells
    return columns


def departments(server, data, folder):
    columns = {}
    for rows in (32_002, 200_000, 2_000_000):
        timed, table = Stopwatch(server), write_large_table(data, folder / "large.csv", rows)
        dataset = server.upload(table)
        targets = department_flags(dataset)
        request = {"dataset": dataset["id"], "targets": targets, "id_column": "household_id"}
        request["ignore"] = ["cutoff", "next_department"]
        timed("Train", partial(server.run, f"d{rows}/train", **request))
        money = {"objective": "profit", "values": dict.fromkeys(targets, 5), "cost": 1}
        timed.post("Contest", f"/v1/models/d{rows}/policies/compare", json=money)
        columns[f"{rows:,} rows"] = timed.cells
    return columns


def memory(server):
    """The API process's size as it meets ever-new values, paths and versions."""
    table = synthetic_table(**BASE)
    server.train("grow", server.upload(table), ["y0", "y1"])
    row, file = json.loads(table.head(1).write_json())[0], server.http.get("/v1/models/grow/export").content
    print("\n| After | API process, MB |\n|---|---|")

    def report(label):
        print(f"| {label} | {server.family()[0].memory_info().rss / 1e6:.0f} |", flush=True)

    report("A training job")
    for count in range(1, 100_001):
        if count % 4:
            server.predict("grow", [row | {"shop": f"new {count}"}])
        else:
            server.http.get(f"/v1/path-{count}")
        if count in (10_000, 50_000, 100_000):
            report(f"{count:,} requests")
    for count in range(1, 201):
        server.predict(
            f"grow@{ok(server.http.post('/v1/models/grow/import', content=file), 201)['version']}", [row]
        )
        if count in (50, 100, 200):
            report(f"{count} more versions")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--only", nargs="+", default=[*SHAPES, "many", "departments", "memory"])
    options = parser.parse_args()
    for part in options.only:
        # Tiny jobs mostly wait, so more workers get through a thousand sooner.
        workers = 4 if part == "many" else 1
        with tempfile.TemporaryDirectory() as name, Server(Path(name) / "store", workers=workers) as server:
            if part in SHAPES:
                label = {
                    ", ".join(f"{value:,} {key}" for key, value in shape.items()): shape
                    for shape in SHAPES[part]
                }
                print_table(
                    {
                        each: whole_job(server, f"m{at}", synthetic_table(**BASE | label[each]))
                        for at, each in enumerate(label)
                    }
                )
            elif part == "many":
                print_table(many_versions(server))
            elif part == "memory":
                memory(server)
            elif options.data:
                print_table(departments(server, options.data, Path(name)))


if __name__ == "__main__":
    main()
