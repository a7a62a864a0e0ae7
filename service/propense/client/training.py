"""Calls that train, retrain and evaluate."""

from collections.abc import Sequence
from typing import Any, Unpack

from propense.client.datasets import Data
from propense.client.encoding import route
from propense.client.jobs import JobCalls, JobHandle
from propense.client.models import ModelCalls
from propense.client.options import JobOptions, RetrainOptions, TrainOptions
from propense.client.patterns import expand
from propense.schemas.training import EvaluateResult, TrainResult
from propense.schemas.versions import Schedule


class TrainingCalls(JobCalls, ModelCalls):
    def train(
        self, name: str, data: Data, targets: str | Sequence[str], **options: Unpack[TrainOptions]
    ) -> JobHandle[TrainResult]:
        """Trains a new version. `targets`, `features` and `ignore` take patterns such as `buy_*`."""
        dataset = self.dataset(self._stored_id(data))
        columns = [column.name for column in dataset.columns]
        request: dict[str, Any] = {**options, "dataset": dataset.id, "targets": expand(targets, columns)}
        spoken_for = {*request["targets"], request.get("id_column")}
        for field in ("features", "ignore"):
            if (patterns := request.get(field)) is not None:
                # A pattern passes over the targets and the id. Naming one outright is the server's to refuse.
                named = {patterns} if isinstance(patterns, str) else set(patterns)
                passed_over = spoken_for - named
                request[field] = [each for each in expand(patterns, columns) if each not in passed_over]
        return self._start(name, "train", request)

    def retrain(
        self, name: str, data: "Data | None" = None, **options: Unpack[RetrainOptions]
    ) -> JobHandle[TrainResult]:
        """The live version's settings again, by default on the newest descendant of its dataset."""
        dataset = None if data is None else self._stored_id(data, name)
        return self._start(name, "retrain", {**options, "dataset": dataset})

    def evaluate(self, ref: str, data: Data, **options: Unpack[JobOptions]) -> JobHandle[EvaluateResult]:
        return self._start(ref, "evaluate", {**options, "dataset": self._stored_id(data, ref)})

    def schedule(self, name: str) -> Schedule:
        return self._get(Schedule, route("models", name, "schedule"))

    def set_schedule(self, name: str, cron: str, *, timezone: str = "UTC") -> Schedule:
        """Retrains at each tick, if rows have been appended since the last training."""
        return self._call(
            Schedule, "PUT", route("models", name, "schedule"), {"cron": cron, "timezone": timezone}
        )

    def delete_schedule(self, name: str) -> None:
        self._send("DELETE", route("models", name, "schedule"))
