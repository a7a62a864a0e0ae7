"""Everything that a use case needs to reach stored state."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from sqlalchemy.orm import Session

from propense.errors import UnavailableError
from propense.settings import Settings
from propense.storage.database import Database, announce_change, database_url
from propense.storage.files import Files
from propense.storage.queue import Queue


class Store:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.files = Files(settings.store)
        self.database = Database(database_url(settings))

    @cached_property
    def queue(self) -> Queue:
        return Queue(self.database)

    @contextmanager
    def changing(self) -> Iterator[Session]:
        """A write to aliases, policies or keys. It ends only when no process can answer from before it."""
        with self.database.writing() as session:
            yield session
            announce_change(session)
        time.sleep(self.settings.snapshot_seconds)

    def close(self) -> None:
        """Leaves all that was written in `propense.db` itself."""
        with suppress(UnavailableError):
            self.database.checkpoint()
        if "queue" in self.__dict__:
            self.queue.close()
        self.database.engine.dispose()
