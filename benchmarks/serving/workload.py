"""The synthetic table that every server scores, and its rows as request bodies."""

import io
import json
import struct
from dataclasses import dataclass, field
from urllib.parse import quote

import numpy as np
import polars as pl

ARROW = "application/vnd.apache.arrow.stream"
MEDIA_TYPES = {"CSV": "text/csv", "Arrow": ARROW, "Parquet": "application/vnd.apache.parquet"}
TARGET = "department"
OUTPUTS = ["apparel", "beauty", "books", "furniture", "garden", "grocery", "sports", "toys"]
TOP_THREE = {"type": "top_k", "k": 3}
POLICIES = [
    {"type": "max"},
    TOP_THREE,
    {"type": "threshold", "value": 0.15},
    {"type": "percent_of_max", "percent": 60},
    {"type": "expected_value", "values": {name: 3 + at for at, name in enumerate(OUTPUTS)}, "cost": 0.8},
]
SMALL_NETWORK = {
    "preset": "classic",
    "inputs": {"scaling": "standard"},
    "network": {"hidden": [64], "activation": "relu"},
    "training": {"optimizer": "adam", "epochs": 3},
}


def synthetic_table(rows, seed):
    """15 numbers, 5 categories, and a target of 8 classes that depends on them all."""
    random, effects = np.random.default_rng(seed), np.random.default_rng(0)
    numbers = random.normal(size=(rows, 15))
    utility = np.tanh(numbers) @ effects.normal(0, 0.6, (15, 8)) + random.gumbel(size=(rows, 8))
    columns = {f"number_{at}": (100 + 30 * values).round(2) for at, values in enumerate(numbers.T)}
    for at, levels in enumerate((3, 4, 6, 8, 12)):
        codes = random.integers(levels, size=rows)
        utility += effects.normal(0, 0.4, (levels, 8))[codes]
        columns[f"category_{at}"] = pl.Series([f"level_{code}" for code in range(levels)]).gather(codes)
    return pl.DataFrame({**columns, TARGET: pl.Series(OUTPUTS).gather(utility.argmax(axis=1))})


@dataclass(frozen=True)
class Call:
    path: str
    body: bytes
    rows: int
    headers: dict = field(default_factory=lambda: {"Content-Type": "application/json"})


def records_call(path, table, key="rows", **fields):
    return Call(path, json.dumps({key: table.to_dicts(), **fields}).encode(), table.height)


def our_call(model, table, form="JSON", policy=TOP_THREE):
    """The reply comes in the request's format."""
    path = f"/v1/models/{model}/predict"
    if form == "JSON":
        return records_call(path, table, policy=policy)
    if form.startswith("/v2"):
        return _tensors_call(model, table, policy, binary=form == "/v2 binary")
    body = io.BytesIO()
    if form == "Arrow":
        table.write_ipc_stream(body, compat_level=pl.CompatLevel.oldest())
    else:
        (table.write_csv if form == "CSV" else table.write_parquet)(body)
    headers = {"Content-Type": MEDIA_TYPES[form], "Accept": MEDIA_TYPES[form]}
    return Call(f"{path}?policy={quote(json.dumps(policy))}", body.getvalue(), table.height, headers)


def _tensors_call(model, table, policy, binary):
    inputs, tail = [], []
    for column in table:
        is_text = column.dtype == pl.String
        tensor = {"name": column.name, "shape": [table.height], "datatype": "BYTES" if is_text else "FP64"}
        if not binary:
            inputs.append(tensor | {"data": column.to_list()})
            continue
        if is_text:
            tail.append(b"".join(struct.pack("<I", len(text)) + text for text in column.cast(pl.Binary)))
        else:
            tail.append(column.to_numpy().tobytes())
        inputs.append(tensor | {"parameters": {"binary_data_size": len(tail[-1])}})
    parameters = {"policy": json.dumps(policy), "binary_data_output": binary}
    head = json.dumps({"inputs": inputs, "parameters": parameters}).encode()
    headers = {"Inference-Header-Content-Length": str(len(head))} if binary else {}
    return Call(f"/v2/models/{model}/infer", head + b"".join(tail), table.height, headers)
