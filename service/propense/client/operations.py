"""Calls for operators: health, metrics and API keys."""

from propense.client.connection import Connection
from propense.client.encoding import route
from propense.errors import UnavailableError
from propense.schemas.keys import Key, NewKey, Scope
from propense.schemas.pages import Page


class OperationCalls(Connection):
    def is_ready(self) -> bool:
        try:
            self._send("GET", "/health/ready")
        except UnavailableError:
            return False
        return True

    def metrics(self) -> str:
        """In Prometheus's text format."""
        return self._send("GET", "/metrics").text

    def keys(self) -> list[Key]:
        return self._list(Page[Key], route("keys"), None)

    def create_key(self, name: str, scope: Scope) -> NewKey:
        """The secret, `key`, is shown this once. From the first key on, every request needs one."""
        return self._call(NewKey, "POST", route("keys"), {"name": name, "scope": scope})

    def revoke_key(self, key_id: str) -> None:
        self._send("DELETE", route("keys", key_id))
