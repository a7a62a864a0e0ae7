"""What one API process holds while it runs."""

import asyncio
import contextlib
import threading
import time
from collections.abc import AsyncIterator

from starlette.concurrency import run_in_threadpool

from propense.api.batching import Batcher
from propense.api.helpers import Helpers
from propense.api.meters import Meters
from propense.errors import UnavailableError
from propense.features.catalog import Catalog, Pointer, Snapshot
from propense.features.housekeeping import keep_house
from propense.features.serving import LoadedVersion, VersionCache
from propense.features.traffic import Traffic, save_traffic
from propense.settings import Settings
from propense.storage.store import Store

SAVE_TRAFFIC_EVERY_SECONDS = 1.0
DATABASE_PATIENCE_SECONDS = 2.0


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings)
        self.catalog = Catalog(self.store)
        self.helpers = Helpers(settings)
        self.meters = Meters()
        self.traffic = Traffic()
        self.batcher = Batcher(self.traffic)
        self._versions = VersionCache(self.store)
        self._last_served: dict[str, Pointer] = {}
        self._unsaved = Traffic()
        self._saving = asyncio.Lock()

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        stopping = threading.Event()
        threading.Thread(target=self.catalog.keep_fresh, args=(stopping,), daemon=True).start()
        threading.Thread(target=keep_house, args=(self.store, stopping), daemon=True).start()
        saver = asyncio.create_task(self._keep_saving_traffic())
        yield
        stopping.set()
        await self.save_traffic()
        saver.cancel()
        self.helpers.close()
        self.store.close()

    def fresh_snapshot(self) -> Snapshot | None:
        snapshot = self.catalog.snapshot
        return snapshot if time.monotonic() - snapshot.checked_at < self.settings.snapshot_seconds else None

    async def await_snapshot(self) -> Snapshot:
        """Waits for the next refresh. While the database is out of reach, the last snapshot serves."""
        asked_at = time.monotonic()
        while not self.catalog.is_cut_off:
            # What was acknowledged before this request came is all that it must see.
            if self.catalog.snapshot.checked_at > asked_at - self.settings.snapshot_seconds:
                return self.catalog.snapshot
            if time.monotonic() > asked_at + DATABASE_PATIENCE_SECONDS:
                self.catalog.is_cut_off = True
            await asyncio.sleep(0.002)
        if time.monotonic() - self.catalog.snapshot.checked_at > self.settings.stale_seconds:
            raise UnavailableError(
                "The database has been out of reach for longer than PROPENSE_STALE_SECONDS."
            )
        return self.catalog.snapshot

    async def resolve(self, snapshot: Snapshot, ref: str) -> tuple[LoadedVersion, Pointer]:
        """If an alias has moved to a version that fails to load, the one that it served before goes on."""
        pointer = snapshot.pointer(ref)
        version = self._versions.peek(pointer.version_id)
        if version is None:
            try:
                version = await asyncio.to_thread(self._versions.get, pointer.version_id)
            except UnavailableError:
                pointer = self._last_served.get(ref, pointer)
                version = self._versions.peek(pointer.version_id)
                if version is None or pointer not in snapshot.pointers.values():
                    raise
        self._last_served[ref] = pointer
        return version, pointer

    def count_traffic(self) -> None:
        self.meters.count_requests()
        for usage in self.traffic.take():
            self.meters.count_usage(usage)
            self._unsaved.add(usage)

    async def save_traffic(self) -> None:
        self.count_traffic()
        async with self._saving:
            if usages := self._unsaved.take():
                try:
                    await run_in_threadpool(save_traffic, self.store, usages)
                except UnavailableError:
                    for usage in usages:
                        self._unsaved.add(usage)

    async def _keep_saving_traffic(self) -> None:
        while True:
            await asyncio.sleep(SAVE_TRAFFIC_EVERY_SECONDS)
            await self.save_traffic()
