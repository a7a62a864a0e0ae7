"""The command's entry point. Commands import what they need as they run, so that `--help` is quick."""

import sys

import typer

from propense.cli import server_commands
from propense.errors import PropenseError

app = typer.Typer(
    help="Upload a table, train a neural network on it, and get scores and offers.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(server_commands.app)


def main() -> None:
    try:
        app(prog_name="propense")
    except PropenseError as error:
        sys.exit(f"propense: {error.message}")
