"""The Open Inference Protocol, through Triton's own client."""

import json

import numpy as np
import polars as pl
import pytest
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from propense.features.synthetic_store import DEPARTMENT_COLUMNS
from tests.server import ok

INFER = "/v2/models/shop/infer"


@pytest.fixture
def client(server, shop):
    with triton.InferenceServerClient(server.url.removeprefix("http://")) as connection:
        yield connection


def tensors(table, binary=True, shape=(-1,)):
    for column in table.drop(DEPARTMENT_COLUMNS):
        if column.dtype == pl.Boolean or column.dtype.is_numeric():
            array = column.to_numpy()
        else:
            array = np.array(column.cast(pl.String).fill_null("").to_list(), object)
        array = array.reshape(shape)
        tensor = triton.InferInput(column.name, list(array.shape), np_to_triton_dtype(array.dtype))
        yield tensor.set_data_from_numpy(array, binary_data=binary)


def as_json(table, **changes):
    inputs = {tensor.name(): tensor._get_tensor() for tensor in tensors(table, binary=False)}
    return json.dumps({"inputs": [each | changes.get(name, {}) for name, each in inputs.items()]})


def by_v1(server, table, policy):
    predictions = server.predict("shop", json.loads(table.write_json()), policy=policy)["predictions"]
    scores = [list(each["scores"].values()) for each in predictions]
    return scores, [[name in each["selected"] for name in DEPARTMENT_COLUMNS] for each in predictions]


def test_health_and_metadata(client, server):
    model = client.get_model_metadata("shop")

    assert client.is_server_live() and client.is_server_ready()
    assert client.is_model_ready("shop") and client.is_model_ready("shop", "1")
    assert not client.is_model_ready("shop", "99") and not client.is_model_ready("nothing")
    assert client.get_server_metadata() == ok(server.http.get("/v2/"))
    assert ok(server.http.get("/v2/health/ready"))["ready"] is True
    assert ok(server.http.get("/v2/models/shop/ready")) == {"name": "shop", "ready": True}
    assert (model["name"], model["versions"]) == ("shop", ["1"])
    assert [tensor["name"] for tensor in model["inputs"]] == server.model("shop")["inputs"]
    assert [tensor["name"] for tensor in model["outputs"]] == ["scores", "selected", "labels"]


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize(("rows", "shape"), [(1, (-1,)), (200, (-1, 1)), (4000, (-1,))])
def test_answers_are_those_of_v1_gaps_included(client, server, shop, binary, rows, shape):
    table = shop.table.head(rows)
    parameters = {"policy": "top_k", "k": 3}
    result = client.infer("shop", list(tensors(table, binary, shape)), request_id="7", parameters=parameters)
    scores, selected = by_v1(server, table, {"type": "top_k", "k": 3})

    assert rows == 1 or table.null_count().sum_horizontal().item()
    np.testing.assert_allclose(result.as_numpy("scores"), scores, atol=1e-5)
    assert result.as_numpy("selected").tolist() == selected
    assert [label.decode() for label in result.as_numpy("labels")] == DEPARTMENT_COLUMNS
    assert {"model_name": "shop", "model_version": "1", "id": "7"}.items() <= result.get_response().items()


def test_only_the_outputs_asked_for_come_back(client, shop):
    wanted = [
        triton.InferRequestedOutput("selected", binary_data=False),
        triton.InferRequestedOutput("scores"),
    ]
    result = client.infer("shop", list(tensors(shop.table.head(2))), model_version="1", outputs=wanted)

    assert ["data" in output for output in result.get_response()["outputs"]] == [True, False]
    assert result.as_numpy("selected").argmax(1).tolist() == result.as_numpy("scores").argmax(1).tolist()


def test_lists_and_objects_of_a_policy_come_as_json_text(client, server, shop):
    table, values = shop.table.head(50), dict.fromkeys(DEPARTMENT_COLUMNS[1:], 5)
    policy = {"type": "expected_value", "values": values, "cost": 1.5, "exclude": DEPARTMENT_COLUMNS[:1]}
    flat = {
        name: json.dumps(value) if isinstance(value, dict | list) else value for name, value in policy.items()
    }

    for parameters in (flat, {"policy": json.dumps(policy)}):
        result = client.infer("shop", list(tensors(table)), parameters=parameters)
        assert result.as_numpy("selected").tolist() == by_v1(server, table, policy)[1]


def test_fields_that_other_clients_add_are_ignored(server, shop):
    request = json.loads(as_json(shop.table.head(1)))
    request |= {"model_name": "shop", "id": None, "outputs": None, "parameters": {"content_type": "pd"}}

    assert ok(server.http.post(INFER, content=json.dumps(request)))["outputs"][0]["shape"][0] == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"shape": [2, 2]}, "shape [2, 2]"),
        ({"shape": [3]}, "has 3 rows"),
        ({"data": [1]}, "1 values"),
        ({"data": [1, "old"]}, "Row 1, column 'age'"),
        ({"data": [1, 1e39]}, "Row 1, column 'age'"),
        ({"name": "agee"}, "Is 'agee' a misspelling?"),
        ({"name": "gender"}, "twice"),
        ({"datatype": "FP8"}, "datatype"),
        ({"parameters": {"binary_data_size": 16}}, "0 values"),
    ],
)
def test_an_error_is_one_json_field_that_names_the_cause(server, shop, change, cause):
    reply = server.http.post(INFER, content=as_json(shop.table.head(2), age=change))

    assert (reply.status_code, reply.headers["content-type"]) == (400, "application/json")
    assert list(reply.json()) == ["error"] and cause in reply.json()["error"]


def test_the_client_shows_the_servers_message(client, shop):
    with pytest.raises(InferenceServerException, match="needs `policy`"):
        client.infer("shop", list(tensors(shop.table.head(1))), parameters={"k": 2})
    with pytest.raises(InferenceServerException, match="nothing"):
        client.infer("nothing", list(tensors(shop.table.head(1))))


def test_a_damaged_binary_body_is_never_a_fault(server, shop):
    body, length = triton.InferenceServerClient.generate_request_body(list(tensors(shop.table.head(3))))
    rng = np.random.default_rng(0)
    statuses = set()
    for _ in range(150):
        damaged = bytearray(body[: rng.choice([len(body), rng.integers(length, len(body))])])
        damaged[rng.integers(length - 40, len(damaged))] = rng.integers(256)
        headers = {"Inference-Header-Content-Length": str(length)}
        statuses.add(server.http.post(INFER, content=bytes(damaged), headers=headers).status_code)

    assert statuses == {200, 400}
