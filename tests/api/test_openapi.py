"""Generated requests find no 500, and no reply that breaks its schema."""

import os
from contextlib import suppress
from unittest import SkipTest

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from propense.features.synthetic_store import DEPARTMENT_COLUMNS, synthetic_customers
from tests.server import Server

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
QUICK = settings(
    max_examples=int(os.environ.get("PROPENSE_TEST_EXAMPLES", 8)),
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    """A server of its own, and real values for the paths, so that requests get past the look-up."""
    store = tmp_path_factory.mktemp("generated") / "store"
    with Server(store) as server:
        dataset = server.upload(synthetic_customers(400))
        server.train("shop", dataset, DEPARTMENT_COLUMNS, id_column="customer_id", preset="fast")
        job = server.wait(server.submit("shop/score", dataset=dataset["id"]))
    # Without a worker, the jobs that are submitted cost nothing.
    with Server(store, workers=0, api_key="a-key-for-tests") as server:
        yield server, {"ref": "shop", "name": "shop", "dataset_id": dataset["id"], "job_id": job["id"]}


def try_operation(operation, mode, server, real):
    options = {"base_url": server.url, "headers": dict(server.http.headers), "checks": CHECKS}

    @given(operation.as_strategy(generation_mode=mode))
    @QUICK
    def attempt(case):
        if case.method.upper() != "DELETE" and mode is GenerationMode.POSITIVE:
            case.path_parameters = {
                name: real.get(name, value) for name, value in case.path_parameters.items()
            }
            if isinstance(case.body, dict) and "dataset" in case.body:
                case.body = case.body | {"dataset": real["dataset_id"]}
        case.call_and_validate(**options)

    # An operation without parameters has no wrong request.
    with suppress(Unsatisfiable, SkipTest):
        attempt()


@pytest.mark.parametrize("mode", GenerationMode)
def test_every_operation(known, mode, subtests):
    server, real = known
    document = schemathesis.openapi.from_dict(server.http.get("/openapi.json").json())
    operations = [result.ok() for result in document.get_all_operations()]
    assert len(operations) > 40
    for operation in operations:
        with subtests.test(operation.label):
            try_operation(operation, mode, server, real)
