"""Transactions that behave alike on SQLite and PostgreSQL."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from sqlalchemy import URL, Engine, Select, create_engine, event, exc, func, make_url, select, text, update
from sqlalchemy.orm import Session

from propense.errors import InvalidInputError, UnavailableError
from propense.schemas.pages import Paging
from propense.settings import MEBIBYTE, Settings
from propense.storage.records import RevisionRecord

T = TypeVar("T")

WRITE_LOCK_ID = 0x70726F70
LOCK_WAIT_SECONDS = 30
NO_PRIVILEGE = "42501"

# In the URL, so that DBOS's connections have them too. The timeouts free a process from a silent server.
_POSTGRESQL_OPTIONS = {
    "client_encoding": "utf8",
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "tcp_user_timeout": "15000",
}
# At any stricter level, which a server may have as its default, the view would date from before the wait
# for the lock. The idle timeout takes the lock from a frozen holder before those who wait give up.
_POSTGRESQL_WRITE = f"""
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = '{LOCK_WAIT_SECONDS}s';
    SET LOCAL idle_in_transaction_session_timeout = '{LOCK_WAIT_SECONDS - 10}s';
    SELECT pg_advisory_xact_lock({WRITE_LOCK_ID})"""


class DatabaseUnavailableError(UnavailableError):
    """Often passing, as in a restart, so a job that meets it runs again."""


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.store.resolve() / "propense.db"))
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres") or not url.database:
        raise InvalidInputError(
            "PROPENSE_DATABASE_URL must look like postgresql://user:password@host/name. Unset it for SQLite."
        )
    return url.set(drivername="postgresql+psycopg", query=_POSTGRESQL_OPTIONS | dict(url.query))


@event.listens_for(Engine, "connect")
def _configure_sqlite(connection: object, _: object) -> None:
    """For every engine of the process, since DBOS makes its own on the same file."""
    if isinstance(connection, sqlite3.Connection):
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA wal_autocheckpoint = 0")  # See `Database.checkpoint`.
        connection.execute(f"PRAGMA journal_size_limit = {16 * MEBIBYTE}")


class Database:
    def __init__(self, url: URL) -> None:
        self.url = url
        self.file = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
        if self.file:
            # With no isolation level the driver begins nothing by itself, so `reading` and `writing` can.
            options = {"timeout": LOCK_WAIT_SECONDS, "isolation_level": None}
            self.engine = create_engine(url, connect_args=options, max_overflow=-1)
        else:
            self.engine = create_engine(url, pool_pre_ping=True, pool_size=4, max_overflow=11)

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """One consistent view, which never waits for a writer."""
        begin = "BEGIN" if self.file else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
        with self._transaction(begin) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """Writers take turns on both databases, so whatever one reads stays true until it commits."""
        with self._transaction("BEGIN IMMEDIATE" if self.file else _POSTGRESQL_WRITE) as session:
            yield session

    def checkpoint(self) -> None:
        """Copies SQLite's log into the main file.

        Before SQLite 3.51.3, a checkpoint that races with a write can lose that write (the "WAL-reset bug").
        So the automatic ones are off, and this one holds the write lock on a second connection.
        """
        if self.file:
            with self.writing(), self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").all()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Session]:
        with database_errors(), Session(self.engine, expire_on_commit=False) as session, session.begin():
            session.execute(text(begin))
            yield session


@contextmanager
def database_errors() -> Iterator[None]:
    try:
        yield
    except exc.DataError as error:
        raise InvalidInputError("A name or value holds characters that the database cannot store.") from error
    except (exc.DBAPIError, exc.TimeoutError) as error:
        cause = getattr(error, "orig", error)
        is_our_fault = isinstance(error, exc.IntegrityError | exc.ProgrammingError)
        if is_our_fault and getattr(cause, "sqlstate", None) != NO_PRIVILEGE:
            raise
        first_line = str(cause).partition("\n")[0]
        raise DatabaseUnavailableError(f"The database cannot be used: {first_line}.") from error


def now(session: Session) -> float:
    """The database's clock, which all machines share."""
    if session.get_bind().dialect.name == "sqlite":
        return float(session.execute(text("SELECT (julianday('now') - 2440587.5) * 86400")).scalar_one())
    return float(session.execute(text("SELECT extract(epoch FROM clock_timestamp())")).scalar_one())


def announce_change(session: Session) -> None:
    """Makes every API process reload its aliases, policies and keys."""
    session.execute(update(RevisionRecord).values(number=RevisionRecord.number + 1))


def page_of(session: Session, query: Select[T], paging: Paging) -> tuple[list[T], int]:
    """One page of a query's records, and the number of them all."""
    total = session.execute(select(func.count()).select_from(query.order_by(None).subquery())).scalar_one()
    return list(session.scalars(query.offset(paging.offset).limit(paging.limit))), total
