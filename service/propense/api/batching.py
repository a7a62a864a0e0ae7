"""Scores together the small requests that arrive in one turn of the event loop."""

import asyncio
from typing import TypeAlias

from propense.decisions.policies import Selector
from propense.features.questions import Question
from propense.features.serving import Answer, LoadedVersion
from propense.features.traffic import Traffic
from propense.schemas.arrays import Mask, Rows

MAX_BATCHED_ROWS = 16

_Waiting: TypeAlias = list[tuple[Rows, asyncio.Future[Answer]]]


class Batcher:
    """Only checked rows come here, so one request cannot fail another."""

    def __init__(self, traffic: Traffic) -> None:
        self._traffic = traffic
        self._waiting: dict[tuple[LoadedVersion, Selector | None], _Waiting] = {}

    async def answer(self, version: LoadedVersion, question: Question) -> Answer:
        if question.excluded is not None or len(question.rows) > MAX_BATCHED_ROWS:
            return self._answer_now(version, question.rows, question.selector, question.excluded)
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._answer_waiting)
        future: asyncio.Future[Answer] = loop.create_future()
        self._waiting.setdefault((version, question.selector), []).append((question.rows, future))
        return await future

    def _answer_now(
        self, version: LoadedVersion, rows: Rows, selector: Selector | None, excluded: Mask | None = None
    ) -> Answer:
        answer = version.answer(rows, selector, excluded)
        self._traffic.note(version, rows, answer)
        return answer

    def _answer_waiting(self) -> None:
        batches, self._waiting = self._waiting, {}
        for (version, selector), everyone in batches.items():
            if waiting := [each for each in everyone if not each[1].cancelled()]:
                try:
                    self._answer_batch(version, selector, waiting)
                except Exception as error:
                    for _, future in waiting:
                        future.set_exception(error)

    def _answer_batch(self, version: LoadedVersion, selector: Selector | None, waiting: _Waiting) -> None:
        if len(waiting) == 1:
            rows, future = waiting[0]
            future.set_result(self._answer_now(version, rows, selector))
            return
        answer = self._answer_now(version, Rows.join([rows for rows, _ in waiting]), selector)
        start = 0
        for rows, future in waiting:
            future.set_result(answer.take(slice(start, start := start + len(rows))))
