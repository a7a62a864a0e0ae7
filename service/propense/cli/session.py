"""What the commands that call a server share: `--url`, `--json`, a client, and a way to report."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from propense.errors import InvalidInputError

if TYPE_CHECKING:
    from propense.cli.printing import Block
    from propense.client.files import Destination

Value = TypeVar("Value")

EXIT_REFUSED, EXIT_UNAVAILABLE, EXIT_ROWS_REJECTED, EXIT_INTERRUPTED = 1, 3, 4, 130

_URL = typer.Option("--url", envvar="PROPENSE_URL", show_default="http://127.0.0.1:8000", help="The server.")
_JSON = typer.Option("--json", help="Print the server's reply as JSON.")
_SHARED = [
    inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
    for name, default, annotation in (
        ("as_json", False, Annotated[bool, _JSON]),
        ("url", None, Annotated[str | None, _URL]),
    )
]


class Session:
    def __init__(self, url: str | None, as_json: bool) -> None:
        from propense.client import Client

        self.client = Client(url)
        self.as_json = as_json
        self._report_to = sys.stdout

    def show(self, value: Value, view: Callable[[Value], Iterable["Block"]]) -> None:
        from propense.cli.printing import print_blocks, print_json

        if self.as_json:
            print_json(value, self._report_to)
        else:
            print_blocks(view(value), self._report_to)

    def say(self, sentence: str, **facts: object) -> None:
        """For a call with no reply. `--json` prints the facts."""
        self.show(facts, lambda _: [sentence])

    def destination(self, name: str) -> "Destination":
        """`-` is stdout, and the report then goes to stderr."""
        if name != "-":
            return name
        if sys.stdout.isatty():
            raise InvalidInputError("Raw data is not written to a terminal. Name a file, or use a pipe.")
        self._report_to = sys.stderr
        return sys.stdout.buffer

    @contextmanager
    def interruptible(self, job_id: str) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            advice = f"`propense wait {job_id}` follows it again, and `propense cancel {job_id}` stops it."
            print(f"\nThe job goes on. {advice}", file=sys.stderr)
            raise typer.Exit(EXIT_INTERRUPTED) from None


def commands(app: typer.Typer, panel: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """A decorator for commands whose first parameter is the `Session`."""

    def register(function: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(function)
        def run(*, url: str | None, as_json: bool, **arguments: Any) -> None:
            session = Session(url, as_json)
            with session.client:
                function(session, **arguments)

        parameters = [*list(inspect.signature(function).parameters.values())[1:], *_SHARED]
        vars(run)["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return app.command(function.__name__.rstrip("_").replace("_", "-"), rich_help_panel=panel)(run)

    return register
