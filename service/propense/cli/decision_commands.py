"""Commands that turn scores into offers."""

import sys
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option, Typer

from propense.cli import arguments, decision_views
from propense.cli.arguments import (
    Data,
    File,
    IdColumn,
    JobId,
    NoWait,
    OptionalData,
    Output,
    Policy,
    Read,
    Ref,
    Threshold,
    Top,
    Where,
    read_policy,
    read_where,
)
from propense.cli.job_commands import run_job
from propense.cli.session import Session, commands
from propense.errors import InvalidInputError

if TYPE_CHECKING:
    from propense.schemas.versions import Version

app = Typer()
command = commands(app, "Predictions and offers")

_AMOUNT = "NUMBER for all outputs, OUTPUT=NUMBER (a pattern too), or a .json file. Repeatable."
_VALUE = Option("--value", metavar="AMOUNT", help=f"The margin of a purchase: {_AMOUNT}")
Cost = Annotated[
    list[str] | None, Option(metavar="AMOUNT", help="The cost of one offer, written like --value.")
]
Uplift = Annotated[
    list[str] | None,
    Option(metavar="AMOUNT", help="Extra purchases per unit of score, like --value.", show_default="1"),
]
Exclude = Annotated[list[str] | None, Option(metavar="OUTPUT", help="Never offer it. A pattern too.")]


@command
def predict(
    session: Session,
    ref: Ref,
    file: File,
    output: Output = None,
    top: Top = None,
    threshold: Threshold = None,
    policy: Policy = None,
    explain: Annotated[bool, Option("--explain", help="Give the reasons, for up to 100 rows.")] = False,
    read: Read = None,
) -> None:
    """Score a file's rows at once, and store nothing. In a pipe it prints CSV."""
    client, rule, options = session.client, read_policy(policy, top, threshold), arguments.read_options(read)
    if output is None and (explain or session.as_json or sys.stdout.isatty()):
        ask = client.explain if explain else client.predict
        session.show(ask(ref, file, policy=rule, **options), decision_views.predictions)
        return
    if explain:
        raise InvalidInputError("Reasons do not fit in a table file. Use --explain with --json instead.")
    warnings = client.predict_file(ref, file, session.destination(output or "-"), policy=rule, **options)
    wrote = [] if output in (None, "-") else [f"Wrote {output}."]
    session.show({"file": output, "warnings": warnings}, lambda _: [*warnings, *wrote])


@command
def score(
    session: Session,
    ref: Ref,
    data: Data,
    output: Output = None,
    top: Top = None,
    threshold: Threshold = None,
    policy: Policy = None,
    where: Where = None,
    id_column: IdColumn = None,
    no_wait: NoWait = False,
) -> None:
    """Score any number of rows as a job."""
    options: dict[str, Any] = {
        "policy": read_policy(policy, top, threshold),
        "where": read_where(where),
        "id_column": id_column,
    }
    run_job(session, lambda: session.client.score(ref, data, wait=False, **options), no_wait, output)


@command
def compare(
    session: Session,
    ref: Ref,
    data: OptionalData = None,
    value: Annotated[list[str] | None, _VALUE] = None,
    cost: Cost = None,
    uplift: Uplift = None,
    exclude: Exclude = None,
    objective: Annotated[
        Literal["f1", "profit"] | None, Option(show_default="profit with --value, else f1")
    ] = None,
    max_offers: Annotated[float | None, Option(help="A cap on the mean number of offers a row.")] = None,
    policy: Annotated[list[str] | None, Option(metavar="JSON", help="Enter a policy of your own.")] = None,
    where: Where = None,
    adopt: Annotated[bool, Option("--adopt", help="Store the winner as the version's policy.")] = False,
) -> None:
    """Tune the policies on held-out rows, and say which is best."""
    options: dict[str, Any] = _gain_terms(session.client.model(ref), value, cost, uplift, exclude) | {
        "objective": objective or ("profit" if value else "f1"),
        "max_offers_per_row": max_offers,
        "policies": [arguments.read_object(each, "--policy") for each in policy or ()],
        "where": read_where(where),
    }
    session.show(session.client.compare(ref, data, adopt=adopt, **options), decision_views.comparison)


@command
def policy(
    session: Session, ref: Ref, top: Top = None, threshold: Threshold = None, policy: Policy = None
) -> None:
    """Show or set the policy that a version uses where a request names none."""
    rule = read_policy(policy, top, threshold)
    version = session.client.model(ref) if rule is None else session.client.set_policy(ref, rule)
    session.show(version.policy, lambda stored: [stored.model_dump_json()])


@command
def campaign(
    session: Session,
    ref: Ref,
    data: Data,
    value: Annotated[list[str], _VALUE],
    output: Output = None,
    cost: Cost = None,
    uplift: Uplift = None,
    budget: Annotated[float | None, Option(help="The most that all offers may cost.")] = None,
    capacity: Annotated[
        list[str] | None, Option(metavar="AMOUNT", help="The most offers of an output, like --value.")
    ] = None,
    offers_per_customer: int = 1,
    exclude: Exclude = None,
    opted_out: Annotated[str | None, Option(metavar="COLUMN", help="A yes here gets no offer.")] = None,
    already_owns: Annotated[
        list[str] | None, Option(metavar="OUTPUT=COLUMN", help="A yes there is not offered that output.")
    ] = None,
    holdout: Annotated[float, Option(help="The share to keep back, to measure the effect.")] = 0,
    seed: Annotated[int | None, Option(help="Decides who is held out.")] = None,
    where: Where = None,
    id_column: IdColumn = None,
    no_wait: NoWait = False,
) -> None:
    """Plan the most profitable offers within a budget and capacities."""
    version = session.client.model(ref)
    options: dict[str, Any] = _gain_terms(version, value, cost, uplift, exclude) | {
        "capacity": _amounts(version, capacity, "--capacity"),
        "budget": budget,
        "offers_per_customer": offers_per_customer,
        "opted_out": opted_out,
        "already_owns": dict(arguments.read_pairs(already_owns, "--already-owns")),
        "holdout": holdout,
        "seed": seed,
        "where": read_where(where),
        "id_column": id_column,
    }
    run_job(session, lambda: session.client.campaign(ref, data, wait=False, **options), no_wait, output)


@command
def outcomes(
    session: Session, job: JobId, data: Data, where: Where = None, id_column: IdColumn = None
) -> None:
    """Measure a campaign's effect from what customers later bought."""
    measured = session.client.outcomes(job, data, where=read_where(where), id_column=id_column)
    session.show(measured, decision_views.outcomes)


def _gain_terms(
    version: "Version",
    value: list[str] | None,
    cost: list[str] | None,
    uplift: list[str] | None,
    exclude: list[str] | None,
) -> dict[str, Any]:
    from propense.client.patterns import expand

    terms = {
        "values": _amounts(version, value, "--value"),
        "exclude": expand(exclude or (), version.outputs, "output"),
    }
    for field, entries in (("cost", cost), ("uplift", uplift)):
        amounts = arguments.read_amounts(entries, f"--{field}", version.outputs, version.outputs)
        is_shared = (
            amounts and len(amounts) == len(version.outputs) and len(set(map(str, amounts.values()))) == 1
        )
        terms[field] = amounts[version.outputs[0]] if is_shared else amounts
    return terms


def _amounts(version: "Version", entries: list[str] | None, flag: str) -> Any:
    """Of a binary target's labels, only the positive one is an offer unless both are named."""
    offers = version.outputs[1:] if version.task == "binary" else version.outputs
    return arguments.read_amounts(entries, flag, version.outputs, offers)
