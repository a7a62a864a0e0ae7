"""Helper processes, for work that would hold the event loop's GIL or swell its memory."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, Concatenate, ParamSpec, TypeVar

from starlette.concurrency import run_in_threadpool

from propense.errors import UnavailableError
from propense.features import helper_process
from propense.processes import available_cores, warm_context
from propense.settings import Settings
from propense.storage.store import Store

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Helpers:
    """Both methods call `function(store, *arguments)` with the helper's own store."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._context = warm_context(helper_process.__name__)
        self._size = min(4, max(2, available_cores()))
        self._one_off_turns = asyncio.Semaphore(self._size)
        self._resident_turns = asyncio.Semaphore(self._size)
        self._residents = self._new_pool(self._size)

    async def once(
        self,
        function: Callable[Concatenate[Store, Arguments], Result],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Result:
        """In a process of its own, whose memory returns to the system afterwards."""
        async with self._one_off_turns:
            pool = self._new_pool(1)
            try:
                result: Result = await run_in_threadpool(_call, pool, function, arguments, keywords)
            finally:
                pool.shutdown(wait=False)
        return result

    async def resident(
        self,
        function: Callable[Concatenate[Store, Arguments], Result],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Result:
        """In a process that stays, and so keeps the versions that it has loaded."""
        async with self._resident_turns:
            pool = self._residents
            try:
                result: Result = await run_in_threadpool(_call, pool, function, arguments, keywords)
            except _HelperDiedError:
                if self._residents is pool:
                    self._residents = self._new_pool(self._size)
                raise
        return result

    def close(self) -> None:
        self._residents.shutdown(cancel_futures=True)

    def _new_pool(self, size: int) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(size, self._context, helper_process.begin, (self._settings,))


class _HelperDiedError(UnavailableError):
    pass


def _call(pool: ProcessPoolExecutor, function: Callable[..., Any], arguments: Any, keywords: Any) -> Any:
    """In a thread, because starting a process blocks."""
    try:
        return pool.submit(helper_process.call, function, arguments, keywords).result()
    except BrokenProcessPool:
        raise _HelperDiedError(
            "The process that was doing this was killed, most likely for lack of memory. Try again."
        ) from None
