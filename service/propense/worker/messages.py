"""What a job's child process tells its worker."""

import time
from dataclasses import dataclass, field
from multiprocessing.connection import Connection

from propense.schemas.recipe import CurvePoint

SEND_EVERY_SECONDS = 0.25
MAX_CURVE_POINTS = 400


@dataclass
class Progress:
    share: float = 0.0
    curve: list[CurvePoint] = field(default_factory=list)


@dataclass(frozen=True)
class Failure:
    message: str
    may_pass: bool = False
    """The cause lies outside the job, so another attempt could succeed."""


KILLED = Failure(
    "Its process was killed, most likely for lack of memory. "
    "Use fewer rows or a smaller network, or add memory.",
    may_pass=True,
)


class ProgressSender:
    """An epoch can take microseconds, so reports are gathered and the curve is thinned as it grows."""

    def __init__(self, parent: Connection) -> None:
        self._parent = parent
        self._progress = Progress()
        self._sent_at = 0.0
        self._points_seen = 0
        self._stride = 1

    def report(self, share: float, point: CurvePoint | None) -> None:
        self._progress.share = min(share, 0.99)
        if point is not None:
            self._add(point)
        if time.monotonic() > self._sent_at + SEND_EVERY_SECONDS:
            self.flush()

    def flush(self) -> None:
        self._parent.send(self._progress)
        self._sent_at = time.monotonic()

    def _add(self, point: CurvePoint) -> None:
        curve = self._progress.curve
        if self._points_seen % self._stride == 0:
            curve.append(point)
        self._points_seen += 1
        if len(curve) > MAX_CURVE_POINTS:
            del curve[1::2]
            self._stride *= 2
