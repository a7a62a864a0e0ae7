"""The inside of an API's helper process. Its fork server loads this module, and so the use cases, once."""

from collections.abc import Callable
from typing import Any

from propense.features import datasets, drift, inference, prediction, transfer  # noqa: F401
from propense.logs import configure_logs
from propense.processes import become_background_child
from propense.settings import Settings
from propense.storage.store import Store

_store: Store


def begin(settings: Settings) -> None:
    global _store
    become_background_child()
    configure_logs(settings.log_level)
    _store = Store(settings)


def call(function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    return function(_store, *arguments, **keywords)
