"""Commands for datasets."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from propense.cli import views
from propense.cli.arguments import File, Limit, Read, Where, read_options, read_where
from propense.cli.session import Session, commands
from propense.errors import ConflictError

PANEL = "Data"

app = Typer()
command = commands(app, PANEL)

_STORED = Argument(metavar="DATASET", help="An id, or a name, which means the newest dataset that has it.")
Stored = Annotated[str, _STORED]


@app.command(rich_help_panel=PANEL)
def sample(
    folder: Annotated[Path, Argument(help="Where to write the files.")] = Path(),
    customers: Annotated[int, Option(min=100, max=1_000_000)] = 4000,
) -> None:
    """Write a synthetic department store's files, to try Propense on. It needs no server."""
    from propense.cli.printing import printable
    from propense.client.files import writing
    from propense.features.synthetic_store import SAMPLE_FILES, sample_files

    if taken := [name for name in SAMPLE_FILES if (folder / name).exists()]:
        raise ConflictError(f"{folder / taken[0]} exists already. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in sample_files(customers).items():
        with writing(folder / name) as file:
            file.write(content.encode())
        print(printable(f"{folder / name}: {SAMPLE_FILES[name]}"))


@command
def upload(
    session: Session,
    file: File,
    name: Annotated[str | None, Option(help="By default, the file's name without its ending.")] = None,
    model: Annotated[str | None, Option(help="Read the columns by this model's types.")] = None,
    read: Read = None,
) -> None:
    """Store a CSV, Excel, Parquet or JSON file as a dataset."""
    session.show(session.client.upload(file, name=name, model=model, **read_options(read)), views.dataset)


@command
def append(session: Session, dataset: Stored, file: File, read: Read = None) -> None:
    """Make a new dataset of an old one's rows and a file's. Retraining finds it."""
    session.show(session.client.append(dataset, file, **read_options(read)), views.appended)


@command
def datasets(session: Session, dataset: Annotated[str | None, _STORED] = None, limit: Limit = 100) -> None:
    """List the datasets, or describe one."""
    if dataset is None:
        session.show(session.client.datasets(limit), views.datasets)
    else:
        session.show(session.client.dataset(dataset), views.dataset)


@command
def rows(session: Session, dataset: Stored, where: Where = None, limit: Limit = 10) -> None:
    """Show a dataset's first rows, as they were read."""
    session.show(session.client.rows(dataset, limit, where=read_where(where)), views.rows)


@command
def delete_dataset(session: Session, dataset: Stored) -> None:
    """Delete a dataset. Models that were trained on it go on serving."""
    session.client.delete_dataset(dataset)
    session.say(f"Deleted dataset {dataset}.", deleted=dataset)
