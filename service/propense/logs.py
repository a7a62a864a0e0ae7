"""Logs as one JSON object a line. Error messages can quote customer values, so they are never logged."""

import json
import logging
import threading
import traceback
from datetime import UTC, datetime

REPEAT_AFTER_SECONDS = 10

_logger = logging.getLogger("propense")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "event": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[1]:
            error = record.exc_info[1]
            frames = traceback.extract_tb(error.__traceback__)
            line["error"] = type(error).__name__
            line["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps(line, default=str)


class _Repeats(logging.Filter):
    """During an outage a library's polling loop warns ten times a second."""

    def __init__(self) -> None:
        super().__init__()
        self._next_at: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name == _logger.name:
            return True
        place = (record.pathname, record.lineno)
        if record.created < self._next_at.get(place, 0):
            return False
        self._next_at[place] = record.created + REPEAT_AFTER_SECONDS
        return True


def configure_logs(level: str) -> None:
    handler = logging.StreamHandler()
    handler.addFilter(_Repeats())
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    _logger.setLevel(level.upper())
    logging.captureWarnings(True)
    threading.excepthook = lambda fault: _logger.error("thread crashed", exc_info=fault.exc_value)
    # DBOS adds a plain-text handler of its own unless its logger already has one.
    logging.getLogger("dbos").handlers = [handler]
    logging.getLogger("dbos").propagate = False


def log(event: str, **fields: object) -> None:
    _logger.info(event, extra={"fields": fields})


def log_warning(event: str, **fields: object) -> None:
    _logger.warning(event, extra={"fields": fields})


def log_fault(event: str, **fields: object) -> None:
    """For the exception being handled."""
    _logger.exception(event, extra={"fields": fields})
