"""Commands for jobs, and how every command that starts one sees it through."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option, Typer

from propense.cli import views
from propense.cli.arguments import JobId, Limit, Output
from propense.cli.session import EXIT_ROWS_REJECTED, Session, commands
from propense.errors import InvalidInputError

if TYPE_CHECKING:
    from propense.client import JobHandle

app = Typer()
command = commands(app, "Jobs")


def run_job(
    session: Session, start: Callable[[], "JobHandle[Any]"], no_wait: bool, output: str | None = None
) -> None:
    """The output file is opened first, so that a wrong name costs no upload and no job."""
    from propense.client.files import table_format, writing

    if no_wait:
        if output is not None:
            raise InvalidInputError("--no-wait leaves nothing to write. Later, use `propense download JOB`.")
        session.show(start().state, lambda job: [job.id])
        return
    form = table_format(output or "-")
    with nullcontext() if output is None else writing(session.destination(output)) as file:
        job = start()
        with session.interruptible(job.id):
            result = job.wait()
        if file:
            job.save(file, format=form)
    session.show(job.state, lambda state: views.job(state, saved_as=output))
    if getattr(result, "rejected", 0):
        raise Exit(EXIT_ROWS_REJECTED)


@command
def jobs(
    session: Session,
    job: Annotated[str | None, Argument(metavar="JOB")] = None,
    model: Annotated[str | None, Option(help="Only this model's.")] = None,
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"] | None = None,
    limit: Limit = 20,
) -> None:
    """List the newest jobs, or describe one."""
    if job is None:
        session.show(session.client.jobs(limit, model=model, status=status), views.jobs)
    else:
        session.show(session.client.job(job).state, views.job)


@command
def wait(session: Session, job: JobId) -> None:
    """Follow a job to its end, and exit as the command that started it would have."""
    run_job(session, lambda: session.client.job(job), no_wait=False)


@command
def cancel(session: Session, job: JobId) -> None:
    """Stop a queued or running job."""
    session.show(session.client.job(job).cancel(), views.job)


@command
def download(
    session: Session, job: JobId, output: Output, part: Literal["main", "holdout", "rejects"] = "main"
) -> None:
    """Save the table that a scoring or campaign job wrote."""
    session.client.job(job).save(session.destination(output or "-"), part=part)
    session.say(f"Wrote {output}.", job=job, part=part, file=output)
