"""Commands that run the service."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from propense.storage.store import Store

PANEL = "Run the service"

app = typer.Typer()

StoreOption = Annotated[
    Path | None, typer.Option(help="The folder for the database and files.", show_default="./models_store")
]


def open_store(*, must_exist: bool = False, **flags: object) -> "Store":
    """The migrated store. Flags become variables, so that every process started from here has them too."""
    from propense.processes import cap_threads

    cap_threads()
    os.environ |= {
        f"PROPENSE_{name.upper()}": str(value) for name, value in flags.items() if value is not None
    }

    from propense.logs import configure_logs
    from propense.settings import load_settings
    from propense.storage.migrate import migrate, require_migrated
    from propense.storage.store import Store

    store = Store(load_settings())
    configure_logs(store.settings.log_level)
    (require_migrated if must_exist else migrate)(store)
    return store


@app.command(rich_help_panel=PANEL)
def serve(
    host: Annotated[
        str | None, typer.Option(help="Off loopback, a key is required.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[int | None, typer.Option(show_default="8000")] = None,
    store: StoreOption = None,
    workers: Annotated[int | None, typer.Option(help="Job workers; 0 for none.", show_default="1")] = None,
    http_workers: Annotated[int | None, typer.Option(help="API processes.", show_default="1")] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Train on a synthetic department store.")] = False,
) -> None:
    """Migrate the database, then run the API and its job workers. Each flag has a PROPENSE_* variable."""
    opened = open_store(
        host=host, port=port, store=store, workers=workers, http_workers=http_workers, demo=demo or None
    )
    from propense.cli.serve import run_service

    run_service(opened)


@app.command(rich_help_panel=PANEL)
def worker(store: StoreOption = None) -> None:
    """Run jobs from the queue, one at a time."""
    opened = open_store(store=store)
    opened.close()
    from propense.worker.main import run_worker

    run_worker(opened.settings)
