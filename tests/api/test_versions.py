"""Aliases, rollback, deletion, and carrying a version to another server."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.server import new_name, ok, refused

TOP_TWO = {"type": "top_k", "k": 2}


@pytest.fixture(scope="module")
def file(server, shop):
    return ok(server.http.get(f"/v1/models/{shop.name}/export", params={"format": "json"}))


@pytest.fixture
def name(server, file):
    """A model with three versions, of which the first is live."""
    name = new_name()
    promoted = [
        ok(server.http.post(f"/v1/models/{name}/import", json=file), 201)["promoted"] for _ in range(3)
    ]
    assert promoted == [True, False, False]
    return name


def promote(server, name, version, alias="production", **more):
    return ok(server.http.put(f"/v1/models/{name}/aliases/{alias}", json={"version": version, **more}))


def test_rollback_walks_back_through_the_live_versions_with_their_policies(server, shop, name):
    ok(server.http.put(f"/v1/models/{name}@2/policy", json=TOP_TWO))
    promote(server, name, 2)
    promote(server, name, 3)
    served = []
    for _ in range(2):
        ok(server.http.post(f"/v1/models/{name}/rollback"))
        reply = server.predict(name, shop.rows(1))
        served.append((reply["version"], len(reply["predictions"][0]["selected"])))

    assert served == [(2, 2), (1, 1)]
    refused(server.http.post(f"/v1/models/{name}/rollback"), 409)


def test_the_history_says_who_moved_what_and_why(server, name):
    promote(server, name, 3, reason="It knows the spring range.")
    ok(server.http.post(f"/v1/models/{name}/rollback", json={"reason": "Too early."}))
    events = ok(server.http.get(f"/v1/models/{name}/history"))["items"]

    assert [
        (each["action"], each["previous_version"], each["version"], each["reason"]) for each in events[:2]
    ] == [
        ("rollback", 3, 1, "Too early."),
        ("alias", 1, 3, "It knows the spring range."),
    ]
    assert {each["actor"] for each in events} == {"local"}


def test_an_alias_serves_its_version_and_protects_it(server, shop, name):
    promote(server, name, 2, "staging")

    assert server.predict(f"{name}@staging", shop.rows(1))["version"] == 2
    assert "staging" in refused(server.http.delete(f"/v1/models/{name}@2"), 409)
    ok(server.http.delete(f"/v1/models/{name}/aliases/staging"), 204)
    ok(server.http.delete(f"/v1/models/{name}@2"), 204)
    refused(server.http.post(f"/v1/models/{name}@2/predict", json={"rows": shop.rows(1)}), 404)
    refused(server.http.put(f"/v1/models/{name}/aliases/production", json={"version": 2}), 404)


def test_rollback_passes_over_a_deleted_version(server, name):
    promote(server, name, 2)
    promote(server, name, 3)
    ok(server.http.delete(f"/v1/models/{name}@2"), 204)

    assert ok(server.http.post(f"/v1/models/{name}/rollback"))["version"] == 1


def test_version_numbers_are_never_reused(server, shop, file, name):
    ok(server.http.delete(f"/v1/models/{name}"), 204)
    refused(server.http.post(f"/v1/models/{name}/predict", json={"rows": shop.rows(1)}), 404)

    assert ok(server.http.post(f"/v1/models/{name}/import", json=file), 201)["version"] == 4
    refused(server.http.post(f"/v1/models/{name}/rollback"), 409)


def test_versions_are_paged_newest_first(server, name):
    page = ok(server.http.get(f"/v1/models/{name}/versions", params={"limit": 2, "offset": 1}))
    assert ([each["version"] for each in page["items"]], page["total"]) == ([2, 1], 3)


def test_an_imported_version_answers_as_the_original_with_its_policy(server, shop, name):
    ok(server.http.put(f"/v1/models/{name}/policy", json=TOP_TWO))
    other = new_name()
    exported = server.http.get(f"/v1/models/{name}/export").content
    ok(server.http.post(f"/v1/models/{other}/import", content=exported), 201)

    original = server.predict(shop.name, shop.rows(100), policy=TOP_TWO)["predictions"]
    assert server.predict(other, shop.rows(100))["predictions"] == original
    assert server.model(other)["scaling"] == server.model(shop.name)["scaling"]


def test_an_imported_version_does_not_claim_that_rows_are_new_to_it(server, shop, name):
    assert server.run(f"{name}/evaluate", dataset=shop.dataset["id"])["fitted_rows"] is None
    assert "Name one" in refused(server.http.post(f"/v1/models/{name}/retrain", json={}), 409)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "format"),
        ({"weights": []}, "weights"),
        ({"weights": [[0.5] * 7]}, "weights"),
        ({"policy": {"type": "max", "exclude": ["buy_boats"]}}, "buy_boats"),
        ({"pickle": ""}, "no such field"),
    ],
)
def test_a_wrong_file_is_refused(server, file, change, cause):
    assert cause in refused(server.http.post(f"/v1/models/{new_name()}/import", json=file | change))


def places(node, path=()):
    """Every field, and the first entry of every list."""
    children = (
        node.items() if isinstance(node, dict) else enumerate(node[:1]) if isinstance(node, list) else ()
    )
    for key, child in children:
        yield (*path, key)
        yield from places(child, (*path, key))


def damaged(value):
    if isinstance(value, list):
        return [value[1:], value + value[:1]]
    if isinstance(value, int | float) and not isinstance(value, bool):
        return [0, -1, 10**12 if isinstance(value, int) else 1e300]
    return ["other"] if isinstance(value, str) else []


def damaged_files(file):
    for *parents, key in places({part: file[part] for part in ("spec", "weights", "reference")}):
        changed = node = json.loads(json.dumps(file))
        for parent in parents:
            node = node[parent]
        for value in damaged(node[key]):
            node[key] = value
            yield (*parents, key, value), json.dumps(changed)


def test_a_damaged_file_is_refused_or_still_gives_finite_scores(server, shop, file):
    name = new_name()

    def status_of(case):
        damage, content = case
        reply = server.http.post(f"/v1/models/{name}/import", content=content)
        assert reply.status_code in (201, 422), (damage, reply.text)
        if reply.status_code == 201:
            ref = f"{name}@{reply.json()['version']}"
            answer = server.http.post(f"/v1/models/{ref}/predict", json={"rows": shop.rows(60)})
            assert answer.status_code in (200, 422), (damage, answer.text)
            assert all(None not in each["scores"].values() for each in answer.json().get("predictions", []))
            server.model(ref)
        return reply.status_code

    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(status_of, damaged_files(file))) == {201, 422}
