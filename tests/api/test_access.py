"""Keys, scopes, hosts and origins."""

import re

import httpx
import pytest

from tests.server import Server, ok, refused

ADMIN = "an-admin-key-for-tests"
OPEN = {"/", "/health/live", "/health/ready", "/v2/health/live", "/v2/health/ready"}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    settings = {"cors_origins": "https://shop.example", "trusted_hosts": "offers.example"}
    with Server(tmp_path_factory.mktemp("guarded") / "store", api_key=ADMIN, workers=0, **settings) as server:
        yield server


@pytest.fixture(scope="module")
def anyone(guarded):
    with httpx.Client(base_url=guarded.url, trust_env=False) as http:
        yield http


@pytest.fixture(scope="module")
def routes(anyone):
    paths = ok(anyone.get("/openapi.json"))["paths"]
    return [(method.upper(), re.sub(r"{.*?}", "1", path)) for path in paths for method in paths[path]]


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def new_key(server, scope):
    return ok(server.http.post("/v1/keys", json={"name": f"a {scope} key", "scope": scope}), 201)


@pytest.mark.parametrize("headers", [{}, bearer("wrong"), {"Authorization": ADMIN}])
def test_only_the_servers_health_and_static_files_are_open(anyone, routes, headers):
    hidden = [("GET", path) for path in ("/v2", "/v2/", "/v1/nothing", "/dashboard", "/docs/more")]
    answered = {
        path
        for method, path in routes + hidden
        if anyone.request(method, path, headers=headers).status_code != 401
    }

    assert {"/metrics", "/v2/models/1/ready", "/v2/models/1/infer"} <= {path for _, path in routes}
    assert {path for path in answered if not path.startswith("/dashboard/")} <= OPEN
    assert all(anyone.get(path).status_code == 200 for path in (*OPEN, "/docs"))


@pytest.mark.parametrize("path", ["/dashboard/..%2f..%2fsettings.py", "/dashboard/%2e%2e/%2e%2e/v1/models"])
def test_the_open_folders_lead_nowhere_else(anyone, path):
    assert anyone.get(path).status_code == 404


def test_each_scope_reaches_its_routes_and_no_more(guarded, anyone, routes):
    def reached(scope):
        headers = bearer(new_key(guarded, scope)["key"])
        return {route for route in routes if anyone.request(*route, headers=headers).status_code != 403}

    predict, read, write, admin = map(reached, ("predict", "read", "write", "admin"))

    assert predict < read < write < admin == set(routes)
    assert {path.rsplit("/")[-1] for method, path in read if method != "GET"} == {"predict", "infer"}
    assert {path for _, path in predict if path.startswith("/v1")} == {
        "/v1/models/1/predict",
        "/v1/models/1/schema",
    }
    assert {path for _, path in admin - write} == {"/v1/keys", "/v1/keys/1"}


def test_a_key_is_shown_once_stored_hashed_and_revoked_everywhere(guarded):
    key = new_key(guarded, "read")
    with Server(guarded.store, workers=0) as other:
        ok(other.http.get("/v1/models", headers=bearer(key["key"])))
        ok(guarded.http.delete(f"/v1/keys/{key['id']}"), 204)
        assert "revoked" in refused(other.http.get("/v1/models", headers=bearer(key["key"])), 401)

    assert key["key"] not in guarded.http.get("/v1/keys").text
    written = b"".join(file.read_bytes() for file in guarded.store.parent.rglob("*") if file.is_file())
    assert key["key"].encode() not in written
    assert ADMIN.encode() not in written


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]", 200), ("other.example", 403), ("127.0.0.1.other.example", 403)],
)
def test_loopback_answers_only_to_its_own_names(server, host, status):
    ok(server.http.get("/v1/models", headers={"Host": host}), status)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_sites_page_can_neither_write_nor_read(server, headers):
    assert "origin" in refused(server.http.post("/v1/datasets", content="a,b\n1,2\n", headers=headers), 403)
    assert "access-control-allow-origin" not in server.http.get("/v1/models", headers=headers).headers


def test_settings_open_a_host_and_an_origin(guarded, anyone):
    origin = {"Origin": "https://shop.example"}
    preflight = anyone.options("/v1/datasets", headers=origin | {"Access-Control-Request-Method": "POST"})
    reply = guarded.http.post(
        "/v1/datasets", content="a,b\n1,2\n", headers=origin | {"Host": "offers.example"}
    )

    assert preflight.headers["access-control-allow-origin"] == origin["Origin"]
    assert (reply.status_code, reply.headers["access-control-allow-origin"]) == (201, origin["Origin"])
