"""Calls on models and their versions. A `ref` is `name` (the live version), `name@3` or `name@alias`."""

from datetime import datetime
from typing import Any

from propense.client.connection import parse
from propense.client.datasets import Data, DatasetCalls
from propense.client.encoding import given, route
from propense.client.files import Destination, FilePath
from propense.client.options import AnyPolicy, Conditions
from propense.schemas.drift import DriftReport
from propense.schemas.pages import Page
from propense.schemas.training import Promote
from propense.schemas.versions import (
    LIVE,
    Alias,
    Event,
    Imported,
    ModelSummary,
    NetworkWeights,
    Version,
    VersionSummary,
)


class ModelCalls(DatasetCalls):
    def models(self, limit: int | None = None) -> list[ModelSummary]:
        return self._list(Page[ModelSummary], route("models"), limit)

    def model(self, ref: str) -> Version:
        return self._get(Version, route("models", ref))

    def versions(self, name: str, limit: int | None = None) -> list[VersionSummary]:
        """Newest first."""
        return self._list(Page[VersionSummary], route("models", name, "versions"), limit)

    def history(self, name: str, limit: int | None = None) -> list[Event]:
        """Who moved what and why, newest first."""
        return self._list(Page[Event], route("models", name, "history"), limit)

    def network(self, ref: str) -> NetworkWeights:
        return self._get(NetworkWeights, route("models", ref, "network"))

    def schema(self, ref: str) -> dict[str, Any]:
        """The JSON Schema of the version's prediction request."""
        return dict(self._send("GET", route("models", ref, "schema")).json())

    def delete_model(self, ref: str) -> None:
        """A name alone removes the model with all its versions."""
        self._send("DELETE", route("models", ref))

    def promote(self, name: str, version: int, *, alias: str = LIVE, reason: str | None = None) -> Alias:
        """Makes a version live, or points another alias at it."""
        path = route("models", name, "aliases", alias)
        return self._call(Alias, "PUT", path, given(version=version, reason=reason))

    def remove_alias(self, name: str, alias: str) -> None:
        self._send("DELETE", route("models", name, "aliases", alias))

    def rollback(self, name: str, *, reason: str | None = None) -> Alias:
        """Restores the version that was live before, with its policy."""
        return self._call(Alias, "POST", route("models", name, "rollback"), given(reason=reason))

    def set_policy(self, ref: str, policy: AnyPolicy) -> VersionSummary:
        """Stores the policy that the version uses where a request names none."""
        return self._call(VersionSummary, "PUT", route("models", ref, "policy"), policy)

    def drift(
        self,
        ref: str,
        data: "Data | None" = None,
        *,
        where: Conditions | None = None,
        hours: float | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> DriftReport:
        """How far live traffic, or `data`, has moved from the training rows. A naive time is local."""
        times = {
            name: time.astimezone().isoformat() for name, time in given(since=since, until=until).items()
        }
        dataset = None if data is None else self._stored_id(data, ref)
        path = route("models", ref, "drift")
        return self._get(DriftReport, path, dataset=dataset, where=where, hours=hours, **times)

    def export_model(self, ref: str, destination: Destination, *, format: str = "json") -> None:
        self._download(route("models", ref, "export"), destination, format=format)

    def import_model(self, name: str, file: FilePath, *, promote: Promote | None = None) -> Imported:
        """Adds an exported file as a version. Unless it is the first, it goes live only with `always`."""
        with self._post_file(route("models", name, "import"), file, {"promote": promote}) as response:
            return parse(Imported, response)
