"""The fastest thing that a team would build instead: FastAPI, pydantic and ONNX Runtime.

It serves one of Propense's exported models, so the scaling, network and answers are the same. The scaling and
the top 3 are inside the graph. The route is `async`, and writes its reply with pydantic's Rust encoder, which
spares it the thread pool and FastAPI's encoder. It checks no key and counts nothing.

python -m benchmarks.serving.rival MODEL.json PORT
"""

import json
import sys
from operator import attrgetter
from pathlib import Path

import numpy as np
import onnxruntime
import uvicorn
from fastapi import FastAPI, Response
from onnx import TensorProto, helper, numpy_helper
from pydantic import create_model
from pydantic_core import to_json

HIDDEN = 64


def build_graph(exported):
    spec, weights = exported["spec"], np.array(exported["weights"][0], np.float32)
    codings, outputs = spec["encoder"]["numbers"], len(spec["signature"]["outputs"]["names"])
    levels = sum(len(coding["shares"]) for coding in spec["encoder"]["categories"])
    first, second = np.split(weights, [HIDDEN * (1 + len(codings) + levels)])
    first, second = first.reshape(HIDDEN, -1), second.reshape(outputs, -1)
    constants = {
        **{name: np.float32([coding[name] for coding in codings]) for name in ("fill", "center", "spread")},
        "one_hot": np.eye(levels + 1, levels, dtype=np.float32),
        "w1": first[:, 1:].T,
        "b1": first[:, 0],
        "w2": second[:, 1:].T,
        "b2": second[:, 0],
        "across": np.int64([1]),
        "k": np.int64([3]),
    }
    node = helper.make_node
    nodes = [
        node("IsNaN", ["numbers"], ["gaps"]),
        node("Where", ["gaps", "fill", "numbers"], ["filled"]),
        node("Sub", ["filled", "center"], ["centred"]),
        node("Div", ["centred", "spread"], ["scaled"]),
        node("Gather", ["one_hot", "codes"], ["each"]),
        node("ReduceSum", ["each", "across"], ["levels"], keepdims=0),
        node("Concat", ["scaled", "levels"], ["features"], axis=1),
        node("Gemm", ["features", "w1", "b1"], ["sums"]),
        node("Relu", ["sums"], ["hidden"]),
        node("Gemm", ["hidden", "w2", "b2"], ["raw"]),
        node("Softmax", ["raw"], ["scores"]),
        node("TopK", ["scores", "k"], ["best", "top"]),
    ]

    def matrix(name, kind):
        return helper.make_tensor_value_info(name, kind, [None, None])

    graph = helper.make_graph(
        nodes,
        "rival",
        [matrix("numbers", TensorProto.FLOAT), matrix("codes", TensorProto.INT64)],
        [matrix("scores", TensorProto.FLOAT), matrix("top", TensorProto.INT64)],
        [numpy_helper.from_array(np.ascontiguousarray(value), name) for name, value in constants.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=10)


def build_app(exported):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    graph = build_graph(exported).SerializeToString()
    session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    signature = exported["spec"]["signature"]
    labels = signature["outputs"]["names"]
    numeric = [column["name"] for column in signature["inputs"] if column["type"] == "number"]
    tables, unknown = {}, 0
    for column in signature["inputs"]:
        if column["type"] == "category":
            tables[column["name"]] = {level: code for code, level in enumerate(column["levels"], unknown)}
            unknown += len(column["levels"])
    row = create_model("Row", **dict.fromkeys(numeric, float | None), **dict.fromkeys(tables, str | None))
    request = create_model("Request", rows=list[row])
    numbers_of, label_array = attrgetter(*numeric), np.array(labels, object)

    app = FastAPI()

    @app.post("/predict")
    async def predict(sent: request):
        numbers = np.array(list(map(numbers_of, sent.rows)), np.float32)
        codes = [
            [table.get(getattr(row, name), unknown) for row in sent.rows] for name, table in tables.items()
        ]
        scores, top = session.run(None, {"numbers": numbers, "codes": np.array(codes).T})
        predictions = [
            {"scores": dict(zip(labels, own, strict=False)), "selected": best}
            for own, best in zip(scores.tolist(), label_array[top].tolist(), strict=False)
        ]
        return Response(to_json({"predictions": predictions}), media_type="application/json")

    return app


if __name__ == "__main__":
    uvicorn.run(
        build_app(json.loads(Path(sys.argv[1]).read_text())),
        host="127.0.0.1",
        port=int(sys.argv[2]),
        loop="uvloop",
        http="httptools",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
    )
