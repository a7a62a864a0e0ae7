"""Commands that train models and look after their versions."""

from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

from propense.cli import arguments, views
from propense.cli.arguments import (
    Data,
    File,
    IdColumn,
    Limit,
    Name,
    NoWait,
    OptionalData,
    Reason,
    Ref,
    Where,
    read_where,
)
from propense.cli.job_commands import run_job
from propense.cli.session import Session, commands
from propense.errors import InvalidInputError

app = Typer()
command = commands(app, "Models")

Promote = Annotated[Literal["if_better", "always", "never"], Option(help="When the new version goes live.")]
_COLUMNS = "A name or a pattern such as 'buy_*'. Repeatable."


@command
def train(
    session: Session,
    name: Name,
    data: Data,
    target: Annotated[
        list[str], Option("--target", "-t", metavar="COLUMN", help=f"What to predict. {_COLUMNS}")
    ],
    id_column: IdColumn = None,
    ignore: Annotated[list[str] | None, Option(metavar="COLUMN", help=f"Not an input. {_COLUMNS}")] = None,
    feature: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="An input; by default all are.")
    ] = None,
    where: Where = None,
    time: Annotated[
        str | None, Option(metavar="COLUMN", help="Test on the newest rows by this date.")
    ] = None,
    preset: Annotated[
        Literal["fast", "balanced", "best", "classic"] | None, Option(show_default="balanced")
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="FIELD=VALUE", help="Any field of the request, such as training.epochs=20."),
    ] = None,
    promote: Promote = "if_better",
    no_wait: NoWait = False,
) -> None:
    """Train a model, or a new version of it."""
    request = {
        "targets": target,
        "id_column": id_column,
        "ignore": ignore,
        "features": feature,
        "where": read_where(where),
        "preset": preset,
        "promote": promote,
    } | ({"split": {"time": time}} if time else {})
    options: dict[str, Any] = arguments.read_settings(settings, request) | {"wait": False}
    if clash := {"name", "data", "dataset"} & set(options):
        raise InvalidInputError(f"--set cannot give {clash.pop()!r}; the command's arguments do.")
    run_job(session, lambda: session.client.train(name, data, **options), no_wait)


@command
def retrain(
    session: Session,
    name: Name,
    data: OptionalData = None,
    where: Where = None,
    all_rows: Annotated[bool, Option("--all-rows", help="Drop the live version's --where.")] = False,
    promote: Promote = "if_better",
    no_wait: NoWait = False,
) -> None:
    """Train again with the live version's settings, by default on all that was appended to its data."""
    if where and all_rows:
        raise InvalidInputError("Give either --where or --all-rows.")
    options: dict[str, Any] = {"where": {} if all_rows else read_where(where), "promote": promote}
    run_job(session, lambda: session.client.retrain(name, data, wait=False, **options), no_wait)


@command
def evaluate(session: Session, ref: Ref, data: Data, where: Where = None, no_wait: NoWait = False) -> None:
    """Measure a version on labelled rows."""
    conditions = read_where(where) or {}
    run_job(session, lambda: session.client.evaluate(ref, data, where=conditions, wait=False), no_wait)


@command
def models(
    session: Session, ref: Annotated[str | None, Argument(metavar="MODEL")] = None, limit: Limit = 100
) -> None:
    """List the models, or describe a version of one."""
    if ref is None:
        session.show(session.client.models(limit), views.models)
    else:
        session.show(session.client.model(ref), views.version)


@command
def versions(session: Session, name: Name, limit: Limit = 20) -> None:
    """List a model's versions."""
    session.show(session.client.versions(name, limit), views.versions)


@command
def history(session: Session, name: Name, limit: Limit = 20) -> None:
    """List who changed a model, and why."""
    session.show(session.client.history(name, limit), views.history)


@command
def promote(
    session: Session,
    name: Name,
    version: int,
    alias: Annotated[str, Option(help="Point this alias at it instead.")] = "production",
    reason: Reason = None,
) -> None:
    """Make a version live."""
    session.show(session.client.promote(name, version, alias=alias, reason=reason), views.alias)


@command
def rollback(session: Session, name: Name, reason: Reason = None) -> None:
    """Restore the version that was live before, with its policy."""
    session.show(session.client.rollback(name, reason=reason), views.alias)


@command
def remove_alias(session: Session, name: Name, alias: str) -> None:
    """Remove an alias. Its version stays."""
    session.client.remove_alias(name, alias)
    session.say(f"Removed {name}@{alias}.", removed=f"{name}@{alias}")


@command
def schedule(
    session: Session,
    name: Name,
    cron: Annotated[str | None, Argument(help="Such as '0 3 * * mon'.")] = None,
    timezone: str = "UTC",
    remove: Annotated[bool, Option("--remove", help="Stop retraining on a schedule.")] = False,
) -> None:
    """Show, set or remove a model's retraining schedule."""
    if remove and cron:
        raise InvalidInputError("Give either a schedule or --remove.")
    if remove:
        session.client.delete_schedule(name)
        session.say(f"Removed the schedule of {name}.", removed=name)
    elif cron:
        session.show(session.client.set_schedule(name, cron, timezone=timezone), views.schedule)
    else:
        session.show(session.client.schedule(name), views.schedule)


@command
def drift(
    session: Session,
    ref: Ref,
    data: OptionalData = None,
    where: Where = None,
    hours: Annotated[float | None, Option(help="How much traffic to look at.", show_default="168")] = None,
) -> None:
    """Compare live traffic, or a dataset, with the training rows."""
    session.show(session.client.drift(ref, data, where=read_where(where), hours=hours), views.drift)


@command
def export(
    session: Session,
    ref: Ref,
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help="- for stdout.")],
) -> None:
    """Save a version's scaling, weights and policy as one JSON file."""
    session.client.export_model(ref, session.destination(output))
    session.say(f"Wrote {output}.", model=ref, file=output)


@command
def import_(session: Session, name: Name, file: File, promote: Promote = "if_better") -> None:
    """Add an exported file as a new version."""
    session.show(session.client.import_model(name, file, promote=promote), views.imported)


@command
def delete_model(
    session: Session,
    ref: Annotated[str, Argument(metavar="MODEL", help="NAME@3 for a version, or NAME for all of them.")],
    all_versions: Annotated[bool, Option("--all-versions", help="Needed to delete a whole model.")] = False,
) -> None:
    """Delete a version, or a whole model."""
    if all_versions == ("@" in ref):
        raise InvalidInputError("Name one version, such as shop@3, or a model together with --all-versions.")
    session.client.delete_model(ref)
    session.say(f"Deleted {ref}.", deleted=ref)
