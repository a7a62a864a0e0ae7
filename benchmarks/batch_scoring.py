"""Times batch scoring over HTTP against pandas with a scikit-learn pipeline, stored file to result file.

Both sides score the same Parquet file with a network of 64 hidden units, and select the top 3. The default
preset's larger model and a campaign on the same rows are timed beside them.

python -m benchmarks.batch_scoring --data DIR [--rows 2000000]
"""

import argparse
import contextlib
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.large_table import department_flags, write_large_table
from tests.server import Server, wait_for

ID, IGNORED = "household_id", ["cutoff", "next_department"]
TOP_THREE = {"type": "top_k", "k": 3}
SAME_NETWORK = {
    "inputs": {"scaling": "standard", "bins": 0},
    "network": {"hidden": [64], "activation": "relu", "members": 1},
    "preset": "classic",
    "training": {"optimizer": "adam", "epochs": 2},
}


def fit_peer(table, targets):
    inputs = table.drop(columns=[ID, *IGNORED, *targets])
    numbers = list(inputs.select_dtypes("number"))
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), list(inputs.drop(columns=numbers))),
    )
    with warnings.catch_warnings(action="ignore"):
        return make_pipeline(encoder, MLPClassifier([64], max_iter=2)).fit(inputs, table[targets])


def time_peer(pipeline, targets, source, destination):
    """In pieces, which is faster than all at once and keeps its memory flat too."""
    started, writer = time.perf_counter(), None
    for batch in pq.ParquetFile(source).iter_batches(50_000, columns=[ID, *pipeline.feature_names_in_]):
        rows = batch.to_pandas()
        scores = pipeline.predict_proba(rows)
        result = pd.DataFrame(scores, columns=targets).assign(**{ID: rows[ID]})
        for place, outputs in enumerate(np.argsort(-scores, axis=1)[:, :3].T):
            result[f"selected {place}"] = pd.Categorical.from_codes(outputs, targets)
        piece = pa.Table.from_pandas(result)
        writer = writer or pq.ParquetWriter(
            destination, piece.schema, compression="lz4", use_dictionary=False
        )
        writer.write_table(piece)
    writer.close()
    return time.perf_counter() - started


def time_job(server, path, **request):
    """Seconds from submission to success, the peak megabytes of the job's process, and the result."""
    before, own, peak, started = set(server.family()), set(), 0, time.perf_counter()
    job = server.submit(path, **request)

    def ended():
        nonlocal peak, own
        # Listing processes costs enough to slow the job down.
        own = own or set(server.family()) - before
        for process in own:
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
        now = server.job(job)
        return now["status"] not in ("queued", "running") and now

    job = wait_for(ended, "the job", seconds=1800, pause=0.05)
    assert job["status"] == "succeeded", job["error"]
    return time.perf_counter() - started, peak / 2**20, job["result"]


def campaign_terms(targets, rows):
    return {
        "values": {name: 4 + index for index, name in enumerate(targets)},
        "cost": 0.8,
        "offers_per_customer": 2,
        "capacity": dict.fromkeys(targets, rows // 10),
        "budget": 0.8 * rows,
        "holdout": 0.1,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--rows", type=int, default=2_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Server(Path(name) / "store") as server:
        small = server.upload(options.data / "departments.csv")
        targets = department_flags(small)
        for model, recipe in (("same", SAME_NETWORK), ("default", {})):
            server.train(model, small, targets, id_column=ID, ignore=IGNORED, **recipe)
        table = write_large_table(options.data, Path(name) / "large.csv", options.rows, one_row_each=True)
        large = server.upload(table)["id"]

        stored = server.store / "datasets"
        pipeline = fit_peer(pd.read_parquet(stored / f"{small['id']}.parquet"), targets)
        peer = time_peer(pipeline, targets, stored / f"{large}.parquet", Path(name) / "peer.parquet")
        print(f"| {options.rows:,} rows | Seconds | Times the peer's speed | Peak MB |\n|---|---|---|---|")
        print(f"| pandas and scikit-learn | {peer:.1f} | 1 | |")
        for label, model in (("the same network", "same"), ("the default preset", "default")):
            seconds, peak, _ = time_job(server, f"{model}/score", dataset=large, policy=TOP_THREE)
            print(f"| Propense, {label} | {seconds:.1f} | {peer / seconds:.1f} | {peak:.0f} |")
        terms = campaign_terms(targets, options.rows)
        seconds, peak, result = time_job(server, "default/campaigns", dataset=large, **terms)
        gap = 1 - result["expected_profit"] / result["upper_bound"]
        print(f"| A campaign, {gap:.4%} below its bound | {seconds:.1f} | | {peak:.0f} |")


if __name__ == "__main__":
    main()
