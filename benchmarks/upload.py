"""Times an upload over HTTP (received, checked, typed, profiled and stored) against pandas only reading it.

python -m benchmarks.upload --data DIR [--rows 2000000] [--shapes csv gzip ...]
"""

import argparse
import gzip
import multiprocessing
import shutil
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import psutil

from benchmarks.large_table import write_large_table
from tests.server import Server, ok

WIDE_COLUMNS = 5000
PANDAS = {
    "csv": ("read_csv", {}),
    "gzip": ("read_csv", {"compression": "gzip"}),
    "semicolons": ("read_csv", {"sep": ";", "decimal": ","}),
    "wide": ("read_csv", {}),
    "text": ("read_csv", {}),
    "jsonl": ("read_json", {"lines": True}),
    "parquet": ("read_parquet", {}),
    "xlsx": ("read_excel", {"engine": "openpyxl"}),
}


def write_shape(shape: str, table: Path) -> Path:
    """`table` in another form. `wide` and `text` are synthetic, with about as many cells or bytes."""
    path, random = table.with_name(shape), np.random.default_rng(0)
    if shape == "csv":
        return table
    if shape == "gzip":
        with table.open("rb") as plain, gzip.open(path, "wb", compresslevel=1) as packed:
            shutil.copyfileobj(plain, packed)
        return path
    frame = pl.read_csv(table, infer_schema_length=40_000)
    if shape == "semicolons":
        frame.write_csv(path, separator=";", decimal_comma=True)
    elif shape == "wide":
        numbers = random.normal(size=(frame.height * frame.width // WIDE_COLUMNS, WIDE_COLUMNS))
        pl.DataFrame(numbers.round(2)).write_csv(path)
    elif shape == "text":
        draws = pl.DataFrame(random.integers(frame.height // 2, size=(frame.height, 8)))
        draws.select(
            pl.format("Main Street {}, Salem", name).alias(name) for name in draws.columns
        ).write_csv(path)
    elif shape == "jsonl":
        frame.write_ndjson(path)
    elif shape == "parquet":
        frame.write_parquet(path)
    else:
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in (frame.columns, *frame.iter_rows()):
            sheet.append(row)
        book.save(path)
    return path


def pandas_seconds(shape: str, path: Path) -> float:
    import pandas as pd

    reader, options = PANDAS[shape]
    start = time.perf_counter()
    getattr(pd, reader)(path, **options)
    return time.perf_counter() - start


def watch(server: Server, done: threading.Event, waits: list[float], sizes: list[int]) -> None:
    """Predicts 20 times a second, and adds up all the service's memory, counting shared pages once."""
    while not done.wait(0.05):
        start = time.perf_counter()
        server.predict("probe", [{"x": 1}])
        waits.append(time.perf_counter() - start)
        if len(waits) % 4 == 1:
            with suppress(psutil.NoSuchProcess):
                sizes.append(sum(process.memory_full_info().pss for process in server.family()))


def measure(server: Server, shape: str, path: Path) -> str:
    # A fresh process, so that pandas' memory is returned before the upload.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        peer = pool.submit(pandas_seconds, shape, path).result()
    done, waits, sizes = threading.Event(), [], []
    watcher = threading.Thread(target=watch, args=(server, done, waits, sizes))
    watcher.start()
    with path.open("rb") as file:
        start = time.perf_counter()
        dataset = ok(server.http.post("/v1/datasets", content=iter(lambda: file.read(1 << 20), b"")), 201)
        seconds = time.perf_counter() - start
    done.set()
    watcher.join()
    return (
        f"| {shape} | {dataset['rows']:,} x {dataset['column_count']:,} | {path.stat().st_size / 1e6:.1f} "
        f"| {peer:.2f} | {seconds:.2f} | {seconds / peer:.2f} | {max(sizes, default=0) / 1e6:.0f} "
        f"| {np.median(waits or [0]) * 1000:.0f} / {max(waits, default=0) * 1000:.0f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--rows", type=int, nargs="+", default=[2_000_000])
    parser.add_argument("--shapes", nargs="+", choices=PANDAS, default=["csv"])
    arguments = parser.parse_args()
    print("| File | Table | MB | pandas, s | Upload, s | Ratio | Peak MB | Predict, median / worst ms |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder) / "store") as server:
        probe = server.upload(pl.DataFrame({"x": np.arange(100) % 10, "y": np.arange(100) % 7}))
        server.train("probe", probe, ["y"], preset="classic", training={"epochs": 1})
        for rows in arguments.rows:
            table = write_large_table(arguments.data, Path(folder) / "table", rows)
            for shape in arguments.shapes:
                print(measure(server, shape, write_shape(shape, table)), flush=True)


if __name__ == "__main__":
    main()
