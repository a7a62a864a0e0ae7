"""Prometheus metrics. Each process counts in files that `serve` gives it, and a scrape adds them up."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import get_args

import numpy as np
from prometheus_client import CollectorRegistry, Counter, generate_latest, multiprocess
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from propense.features.traffic import Usage
from propense.schemas.jobs import JobStatus

LATENCY_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60, math.inf)
_BOUNDS = [*(str(float(bound)) for bound in LATENCY_BUCKETS[:-1]), "+Inf"]
_LATENCY = "propense_request_seconds"


class Meters:
    def __init__(self) -> None:
        self._requests = Counter(
            "propense_requests", "Requests answered.", ["method", "route", "status"], registry=None
        )
        # A Histogram takes one observation a call, so the buckets are counters until they are scraped.
        self._latency = Counter(_LATENCY, "Time to answer.", ["route", "part"], registry=None)
        self._rows = Counter("propense_predicted_rows", "Rows scored live.", ["model"], registry=None)
        self._selections = Counter(
            "propense_selections", "Outputs selected.", ["model", "output"], registry=None
        )
        self._noted: defaultdict[tuple[str, str, int], list[float]] = defaultdict(list)

    def note_request(self, method: str, route: str, status: int, seconds: float) -> None:
        """Counting takes locks and writes to files, so it waits for `count_requests`."""
        self._noted[method, route, status].append(seconds)

    def count_requests(self) -> None:
        noted, self._noted = self._noted, defaultdict(list)
        for (method, route, status), seconds in noted.items():
            self._requests.labels(method, route, status).inc(len(seconds))
            self._latency.labels(route, "sum").inc(sum(seconds))
            within = np.searchsorted(np.sort(seconds), LATENCY_BUCKETS, side="right")
            for bound, count in zip(_BOUNDS, within.tolist(), strict=True):
                self._latency.labels(route, bound).inc(count)

    def count_usage(self, usage: Usage) -> None:
        self._rows.labels(usage.model).inc(usage.rows)
        for output in usage.selections.nonzero()[0]:
            self._selections.labels(usage.model, usage.outputs[output]).inc(int(usage.selections[output]))


class _Scrape(Collector):
    def __init__(self, job_counts: Mapping[str, int] | None) -> None:
        self._job_counts = job_counts

    def collect(self) -> Iterator[Metric]:
        for family in multiprocess.MultiProcessCollector(None).collect():  # type: ignore[no-untyped-call]
            yield _as_histogram(family) if family.name == _LATENCY else family
        # From the database, since a gauge that a process kept would stay wrong after its death.
        if self._job_counts is not None:
            gauge = GaugeMetricFamily("propense_jobs", "Jobs by status.", labels=["status"])
            for status in get_args(JobStatus):
                gauge.add_metric([status], self._job_counts.get(status, 0))
            yield gauge


def _as_histogram(counters: Metric) -> Metric:
    parts = {(sample.labels["route"], sample.labels["part"]): sample.value for sample in counters.samples}
    histogram = HistogramMetricFamily(counters.name, counters.documentation, labels=["route"])
    for route in sorted({route for route, _ in parts}):
        buckets = [(bound, parts.get((route, bound), 0)) for bound in _BOUNDS]
        histogram.add_metric([route], buckets, parts.get((route, "sum"), 0))
    return histogram


def scrape(job_counts: Mapping[str, int] | None) -> bytes:
    registry = CollectorRegistry()
    registry.register(_Scrape(job_counts))
    return generate_latest(registry)
