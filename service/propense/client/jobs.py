"""Background jobs: starting one, waiting for it, and fetching what it wrote."""

import io
import math
import time
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar, cast

from propense.client import frames
from propense.client.datasets import DatasetCalls
from propense.client.encoding import given, route
from propense.client.files import Destination, TableFormat, table_format
from propense.client.progress import progress_bar
from propense.errors import PropenseError, UnavailableError
from propense.schemas.jobs import ACTIVE, Job, JobKind, JobResult, JobStatus, JobSummary, OutputPart
from propense.schemas.pages import Page

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

Result = TypeVar("Result", bound=JobResult, covariant=True)

OUTAGE_SECONDS = 60
"""A job outlives a restart of the server, so waiting does too."""
_ACTIVITIES = {"train": "Training", "evaluate": "Evaluating", "score": "Scoring", "campaign": "Planning"}


class JobFailedError(PropenseError):
    """The job failed or was cancelled. `facts` has its id as `job`, and its `status`."""


class JobHandle(Generic[Result]):
    def __init__(self, client: "JobCalls", state: Job) -> None:
        self._client = client
        self.id = state.id
        self.state = state
        """The job when it was last seen."""

    def __repr__(self) -> str:
        return f"<{self.state.kind} job {self.id} of {self.state.model}: {self.state.status}>"

    @property
    def result(self) -> Result:
        """Waits if the job has not ended."""
        return self.wait()

    def refresh(self) -> Job:
        self.state = self._client._get(Job, route("jobs", self.id))
        return self.state

    def cancel(self) -> Job:
        self.state = self._client._call(Job, "POST", route("jobs", self.id, "cancel"), {})
        return self.state

    def wait(self, timeout: float | None = None) -> Result:
        """Raises `JobFailedError`, or `TimeoutError` after `timeout` seconds while the job goes on."""
        if self.state.status in ACTIVE:
            self._follow(math.inf if timeout is None else timeout)
        if self.state.status != "succeeded":
            message = self.state.error or f"Job {self.id} was {self.state.status}."
            raise JobFailedError(message, job=self.id, status=self.state.status)
        return cast(Result, self.state.result)

    def save(
        self, destination: Destination, *, part: OutputPart = "main", format: TableFormat | None = None
    ) -> None:
        """Streams the job's table to a file, in the format that its name ends in."""
        form = table_format(destination, format)
        self.wait()
        self._client._download(route("jobs", self.id, "output"), destination, part=part, format=form)

    def to_polars(self, part: OutputPart = "main") -> "pl.DataFrame":
        import polars as pl

        buffer = io.BytesIO()
        self.save(buffer, part=part, format="parquet")
        buffer.seek(0)
        return pl.read_parquet(buffer)

    def to_pandas(self, part: OutputPart = "main") -> "pd.DataFrame":
        return frames.to_pandas(self.to_polars(part))

    def _follow(self, timeout: float) -> None:
        started = answered = time.monotonic()
        activity = _ACTIVITIES[self.state.kind]
        with progress_bar(activity, self._client.progress) as show:
            while self.state.status in ACTIVE:
                waited = time.monotonic() - started
                if waited > timeout:
                    raise TimeoutError(
                        f"Job {self.id} is still {self.state.status} after {timeout:g} seconds."
                    )
                is_queued = self.state.status == "queued"
                show(
                    None if is_queued else self.state.progress,
                    "Waiting for a worker" if is_queued else activity,
                )
                time.sleep(min(0.5, 0.03 + waited / 30))
                try:
                    self.refresh()
                    answered = time.monotonic()
                except UnavailableError as error:
                    if time.monotonic() > answered + OUTAGE_SECONDS:
                        message = f"{error.message} Job {self.id} may still be running."
                        raise type(error)(message, job=self.id) from None


AnyJob: TypeAlias = JobHandle[JobResult] | JobSummary | str


class JobCalls(DatasetCalls):
    def jobs(
        self,
        limit: int | None = 100,
        *,
        model: str | None = None,
        kind: JobKind | None = None,
        status: JobStatus | None = None,
    ) -> list[JobSummary]:
        """Newest first."""
        return self._list(Page[JobSummary], route("jobs"), limit, model=model, kind=kind, status=status)

    def job(self, job: AnyJob) -> JobHandle[JobResult]:
        return JobHandle(self, self._get(Job, route("jobs", job_id(job))))

    def _start(self, ref: str, action: str, request: dict[str, Any]) -> JobHandle[Any]:
        body = given(**request)
        wait, headers = (
            body.pop("wait", True),
            given(**{"Idempotency-Key": body.pop("idempotency_key", None)}),
        )
        job = JobHandle[Any](self, self._call(Job, "POST", route("models", ref, action), body, **headers))
        if wait:
            job.wait()
        return job


def job_id(job: AnyJob) -> str:
    return job if isinstance(job, str) else job.id
