"""Brings a store, empty or of an earlier release, to the present format."""

import fcntl
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from propense.errors import UnavailableError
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


def _upgrade(store: Store) -> None:
    config = Config()
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    with store.database.writing() as session:
        config.attributes["connection"] = session.connection()
        current = MigrationContext.configure(session.connection()).get_current_revision()
        if current is not None and current not in known:
            raise UnavailableError(
                f"The database is of a newer format ({current}) than this release knows ({max(known)}). "
                "Nothing was changed: upgrade Propense, or restore a backup."
            )
        command.upgrade(config, "head")
