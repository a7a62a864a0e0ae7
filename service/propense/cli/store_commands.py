"""Keys and backups. They work on the store itself, so they need no key and no running server."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from propense.cli.printing import Grid, print_blocks, print_json
from propense.cli.server_commands import PANEL, StoreOption, open_store

if TYPE_CHECKING:
    from propense.features.backups import Copied

app = Typer()
keys = Typer(help="Make, list and revoke API keys.", no_args_is_help=True)
app.add_typer(keys, name="keys", rich_help_panel=PANEL)

AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


@keys.command()
def create(
    name: Annotated[str, Argument(help="Who or what uses it.")],
    scope: Annotated[
        Literal["predict", "read", "write", "admin"], Option(help="Each includes those before it.")
    ],
    store: StoreOption = None,
    as_json: AsJson = False,
) -> None:
    """Print a new key, this once. From the first key on, every request needs one."""
    with closing(open_store(must_exist=True, store=store)) as opened:
        from pydantic import ValidationError

        from propense.features.keys import create_key
        from propense.schemas.base import refusal
        from propense.schemas.keys import KeyRequest

        try:
            key = create_key(opened, KeyRequest(name=name, scope=scope))
        except ValidationError as error:
            raise refusal(error.errors()) from None
    print_json(key) if as_json else print(key.key)


@keys.command("list")
def list_(store: StoreOption = None, as_json: AsJson = False) -> None:
    """List the keys, without their secrets."""
    with closing(open_store(must_exist=True, store=store)) as opened:
        from propense.features.keys import list_keys
        from propense.schemas.pages import Paging

        found = list_keys(opened, Paging(limit=10_000)).items
    rows = ([key.id, key.name, key.scope, key.created_at, key.revoked_at] for key in found)
    print_json(found) if as_json else print_blocks([Grid(["Id", "Name", "Scope", "Made", "Revoked"], rows)])


@keys.command()
def revoke(key_id: Annotated[str, Argument(metavar="ID")], store: StoreOption = None) -> None:
    """Refuse a key from now on, in every process."""
    with closing(open_store(must_exist=True, store=store)) as opened:
        from propense.features.keys import revoke_key

        revoke_key(opened, key_id)
    print_blocks([f"Revoked {key_id}."])


@app.command(rich_help_panel=PANEL)
def backup(folder: Annotated[Path, Argument(help="A new folder.")], store: StoreOption = None) -> None:
    """Copy a store as of one moment, while the service runs."""
    with closing(open_store(must_exist=True, store=store)) as opened:
        from propense.features.backups import back_up

        _report(back_up(opened, folder), f"to {folder}")


@app.command(rich_help_panel=PANEL)
def restore(folder: Annotated[Path, Argument(help="A backup.")], store: StoreOption = None) -> None:
    """Copy a backup into an empty store, on SQLite or PostgreSQL."""
    with closing(open_store(store=store)) as opened:
        from propense.features import backups

        _report(backups.restore(opened, folder), f"from {folder}")


def _report(copied: "Copied", where: str) -> None:
    gaps = [f"Warning: the source has no file for dataset {each}." for each in copied.without_file]
    print_blocks([*gaps, f"Copied {copied.datasets} dataset(s) and {copied.versions} version(s) {where}."])
