"""The command's entry point. Commands import what they need as they run, so that `--help` is quick."""

import sys
from typing import NoReturn

import typer

from propense.cli import (
    dataset_commands,
    decision_commands,
    job_commands,
    model_commands,
    server_commands,
    store_commands,
)
from propense.cli.printing import printable
from propense.cli.session import EXIT_REFUSED, EXIT_UNAVAILABLE
from propense.errors import BusyError, PropenseError, UnavailableError

app = typer.Typer(
    help="Upload a table, train a neural network on it, and get scores and offers.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for group in (
    server_commands,
    store_commands,
    dataset_commands,
    model_commands,
    decision_commands,
    job_commands,
):
    app.add_typer(group.app)


def main() -> None:
    try:
        app(prog_name="propense")
    except (UnavailableError, BusyError) as error:
        _fail(error.message, EXIT_UNAVAILABLE)
    except PropenseError as error:
        _fail(error.message, EXIT_REFUSED)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error), EXIT_REFUSED)


def _fail(message: str, code: int) -> NoReturn:
    print(f"propense: {printable(message)}", file=sys.stderr)
    sys.exit(code)
