"""Times checking, typing, profiling and storing a large CSV against `pandas.read_csv` only reading it.

python -m benchmarks.upload --data DIR [--rows 2000000]
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.large_table import write_large_table


def pandas_reader() -> Callable[[Path], int]:
    import pandas as pd

    return lambda path: len(pd.read_csv(path))


def propense_reader() -> Callable[[Path], int]:
    from propense.schemas.reading import ReadLimits, ReadOptions
    from propense.tables.ingest import ingest

    return lambda path: ingest(path, path.with_suffix(".parquet"), ReadOptions(), ReadLimits()).rows


def measure(make_reader: Callable[[], Callable[[Path], int]], path: Path) -> tuple[int, float, float, float]:
    """Rows, seconds, CPU seconds and peak megabytes. Imports are not timed."""
    read = make_reader()
    start, cpu_start = time.perf_counter(), time.process_time()
    rows = read(path)
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu_start
    return rows, seconds, cpu, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--rows", type=int, default=2_000_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = write_large_table(arguments.data, Path(folder) / "table.csv", arguments.rows)
        print(f"{arguments.rows:,} rows, {path.stat().st_size / 1e6:.0f} MB\n")
        print("| Reader | Seconds | CPU seconds | Times pandas | Peak MB |\n|---|---|---|---|---|")
        baseline = None
        for name, reader in (("pandas.read_csv", pandas_reader), ("Propense upload", propense_reader)):
            # A fresh process for each, so that the peak is its own.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                rows, seconds, cpu, peak = pool.submit(measure, reader, path).result()
            assert rows == arguments.rows
            baseline = baseline or seconds
            print(f"| {name} | {seconds:.2f} | {cpu:.2f} | {seconds / baseline:.2f} | {peak:.0f} |")


if __name__ == "__main__":
    main()
