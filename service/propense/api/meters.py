"""Prometheus metrics. Each process counts in files that `serve` gives it, and a scrape adds them up."""

from collections.abc import Iterable, Mapping
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, multiprocess
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from propense.features.traffic import Usage
from propense.schemas.jobs import JobStatus

LATENCY_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60)


class Meters:
    def __init__(self) -> None:
        self._requests = Counter(
            "propense_requests", "Requests answered.", ["method", "route", "status"], registry=None
        )
        self._latency = Histogram(
            "propense_request_seconds", "Time to answer.", ["route"], buckets=LATENCY_BUCKETS, registry=None
        )
        self._rows = Counter("propense_predicted_rows", "Rows scored live.", ["model"], registry=None)
        self._selections = Counter(
            "propense_selections", "Outputs selected.", ["model", "output"], registry=None
        )
        self._by_labels: dict[tuple[str, str, int], tuple[Counter, Histogram]] = {}

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        # `labels` takes a lock and checks its arguments, which costs more than the counting.
        meters = self._by_labels.get((method, route, status))
        if meters is None:
            meters = self._requests.labels(method, route, status), self._latency.labels(route)
            self._by_labels[method, route, status] = meters
        meters[0].inc()
        meters[1].observe(seconds)

    def count_usage(self, usage: Usage) -> None:
        self._rows.labels(usage.model).inc(usage.rows)
        for output in usage.selections.nonzero()[0]:
            self._selections.labels(usage.model, usage.outputs[output]).inc(int(usage.selections[output]))


class _JobGauge(Collector):
    """From the database, since a gauge that a process kept would stay wrong after its death."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        self._counts = counts

    def collect(self) -> Iterable[GaugeMetricFamily]:
        gauge = GaugeMetricFamily("propense_jobs", "Jobs by status.", labels=["status"])
        for status in get_args(JobStatus):
            gauge.add_metric([status], self._counts.get(status, 0))
        return [gauge]


def scrape(job_counts: Mapping[str, int] | None) -> bytes:
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    if job_counts is not None:
        registry.register(_JobGauge(job_counts))
    return generate_latest(registry)
