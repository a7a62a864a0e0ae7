"""Upload a table, train a neural network on it, and get scores and offers: `from propense import Client`."""

from typing import TYPE_CHECKING

from propense.errors import PropenseError

__all__ = ["Client", "PropenseError"]

if TYPE_CHECKING:
    from propense.client import Client
else:

    def __getattr__(name: str) -> object:
        """The client loads on first use, so that the server's processes do not pay for httpx."""
        if name != "Client":
            raise AttributeError(f"module 'propense' has no attribute {name!r}")
        from propense.client import Client

        return Client
