"""The docs' examples run, their links lead somewhere, and nothing that users can set is left out."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from propense.cli.main import app
from propense.settings import Settings
from tests.server import PROPENSE, Server, environment, ok

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text() for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
EVERYTHING = "\n".join(PAGES.values())
RUNNABLE = re.compile(r"^```(sh|python) run\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [path for path in PAGES if RUNNABLE.search(PAGES[path])], ids=lambda path: path.name
)
def test_a_pages_examples_run_in_order(page, fresh_server, tmp_path):
    steps = [
        code if language == "sh" else shlex.join([sys.executable, "-c", code])
        for language, code in RUNNABLE.findall(PAGES[page])
    ]
    prelude = f'propense() {{ {shlex.join(PROPENSE)} "$@"; }}; curl() {{ command curl --fail "$@"; }}'
    script = "\n".join([prelude, *steps]).replace("127.0.0.1:8000", fresh_server.url.removeprefix("http://"))
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-O", "inherit_errexit", "-c", script],
        cwd=tmp_path,
        env=environment(url=fresh_server.url),
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stderr
    assert {job["status"] for job in ok(fresh_server.http.get("/v1/jobs"))["items"]} == {"succeeded"}


@pytest.fixture(scope="module")
def fresh_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("docs") / "store") as server:
        yield server


@pytest.fixture(scope="module")
def document(fresh_server):
    return ok(fresh_server.http.get("/openapi.json"))


def test_every_setting_and_command_is_documented():
    wanted = [f"`PROPENSE_{name.upper()}`" for name in Settings.model_fields]
    wanted += [f"`{name}`" for name in typer.main.get_command(app).commands]

    assert [name for name in wanted if name not in EVERYTHING] == []


def test_every_route_is_documented(document):
    def general(text):
        return re.sub(r"{\w+}", "{}", text)

    routes = [
        f"`{method.upper()} {path}`" for path, methods in document["paths"].items() for method in methods
    ]

    assert [route for route in routes if general(route) not in general(EVERYTHING)] == []


def test_every_field_of_a_request_is_documented(document):
    def fields(schema, seen):
        for name in set(re.findall(r"schemas/([\w-]+)", str(schema))) - seen:
            seen.add(name)
            shape = document["components"]["schemas"][name]
            yield from (*shape.get("properties", ()), *fields(shape, seen))

    own = [
        methods.values() for path, methods in document["paths"].items() if not re.search("^/v2|import$", path)
    ]
    operations = [operation for methods in own for operation in methods]
    names = set(fields([operation.get("requestBody") for operation in operations], set()))
    names |= {
        each["name"] for one in operations for each in one.get("parameters", ()) if each["in"] == "query"
    }

    assert len(names) > 100
    assert sorted(name for name in names if not re.search(rf'[`"?]{name}[`"=]', EVERYTHING)) == []


def test_links_lead_to_pages_and_headings():
    for page, text in PAGES.items():
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = Path(os.path.normpath(page.parent / path)) if path else page
            assert target.is_file(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings], (
                    page.name,
                    anchor,
                )
