"""Brings a store, empty or of an earlier release, to the present format."""

import fcntl
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy.orm import Session

from propense.errors import NotFoundError, UnavailableError
from propense.storage.database import database_errors
from propense.storage.files import disk_errors
from propense.storage.store import Store

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the scripts inside the package; a checkout holds them at its root.
SCRIPTS = (
    _PACKAGE / "migrations" if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parents[1] / "migrations"
)


def migrate(store: Store) -> None:
    store.files.create()
    # SQLite's switch to WAL fails rather than waits when several processes start at once.
    with disk_errors(), (store.files.root / ".migration.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if store.database.file:
            with database_errors(), store.database.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        _upgrade(store)
        store.queue.migrate()


def require_migrated(store: Store) -> None:
    """For commands that must neither make a store where a path was mistyped, nor change its format."""
    current = None
    if store.database.file is None or store.database.file.is_file():
        with store.database.reading() as session:
            current = _known_revision(session)
    if current is None:
        raise NotFoundError(f"There is no Propense database at {store.database.file or 'that URL'}.")
    if current != _scripts().get_current_head():
        raise UnavailableError(
            f"The database is of an older format ({current}). Use the release that wrote it, "
            "or start this one on it first."
        )


def _upgrade(store: Store) -> None:
    config = Config()
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    with store.database.writing() as session:
        _known_revision(session)
        config.attributes["connection"] = session.connection()
        command.upgrade(config, "head")


def _known_revision(session: Session) -> str | None:
    """None for an empty database."""
    known = {script.revision for script in _scripts().walk_revisions()}
    current = MigrationContext.configure(session.connection()).get_current_revision()
    if current is not None and current not in known:
        raise UnavailableError(
            f"The database is of a newer format ({current}) than this release knows ({max(known)}). "
            "Nothing was changed: upgrade Propense, or restore a backup."
        )
    return current


def _scripts() -> ScriptDirectory:
    return ScriptDirectory(SCRIPTS)
