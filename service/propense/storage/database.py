"""Transactions that behave alike on SQLite and PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Engine, Select, create_engine, event, exc, func, make_url, select, text, update
from sqlalchemy.orm import Session

from propense.errors import InvalidInputError, UnavailableError
from propense.schemas.pages import Paging
from propense.settings import Settings
from propense.storage.records import RevisionRecord

T = TypeVar("T")

WRITE_LOCK_ID = 0x70726F70
LOCK_WAIT_SECONDS = 30


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.store.resolve() / "propense.db"))
    given = settings.database_url.get_secret_value()
    if not given.startswith(("postgresql://", "postgres://", "postgresql+psycopg://")):
        raise InvalidInputError("PROPENSE_DATABASE_URL must start with postgresql://. Unset it for SQLite.")
    return make_url(given).set(drivername="postgresql+psycopg")


def _sqlite_engine(url: URL) -> Engine:
    # With no isolation level the driver begins nothing by itself, so `reading` and `writing` can.
    engine = create_engine(
        url, connect_args={"timeout": LOCK_WAIT_SECONDS, "isolation_level": None}, max_overflow=-1
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA synchronous = FULL")

    return engine


def _postgresql_engine(url: URL) -> Engine:
    # The timeouts free the write lock of a frozen process, and a process from a silent server.
    options = {"connect_timeout": 5, "tcp_user_timeout": 15_000}
    engine = create_engine(url, connect_args=options, pool_pre_ping=True, pool_size=3, max_overflow=12)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.execute(f"SET idle_in_transaction_session_timeout = '{LOCK_WAIT_SECONDS}s'")
        connection.commit()

    return engine


class Database:
    def __init__(self, url: URL) -> None:
        self.url = url
        self.file = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
        self.engine = _sqlite_engine(url) if self.file else _postgresql_engine(url)

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """One consistent view, which never waits for a writer."""
        begin = "BEGIN" if self.file else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
        with self._transaction(begin) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """Writers take turns on both databases, so whatever one reads stays true until it commits."""
        begin = "BEGIN IMMEDIATE" if self.file else f"SELECT pg_advisory_xact_lock({WRITE_LOCK_ID})"
        with self._transaction(begin) as session:
            yield session

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Session]:
        with database_errors(), Session(self.engine, expire_on_commit=False) as session, session.begin():
            session.execute(text(begin))
            yield session


@contextmanager
def database_errors() -> Iterator[None]:
    try:
        yield
    except (exc.IntegrityError, exc.ProgrammingError):
        raise
    except exc.DataError as error:
        raise InvalidInputError("A name or value holds characters that the database cannot store.") from error
    except (exc.DBAPIError, exc.TimeoutError) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise UnavailableError(f"The database cannot be used: {cause}.") from error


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
