"""Routes for jobs."""

import asyncio
from collections.abc import AsyncIterable
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import FileResponse, StreamingResponse
from fastapi.sse import EventSourceResponse
from starlette.concurrency import run_in_threadpool

from propense.api.dependencies import TheStore
from propense.api.formats import BINARY, MEDIA_TYPES
from propense.features import jobs
from propense.schemas.jobs import ACTIVE, Job, JobFilter, JobSummary, OutputOptions
from propense.schemas.pages import Page
from propense.tables.writers import stream_file

WATCH_EVERY_SECONDS = 0.1

router = APIRouter(prefix="/v1/jobs", tags=["Jobs"])


@router.get("")
def list_jobs(wanted: Annotated[JobFilter, Query()], store: TheStore) -> Page[JobSummary]:
    """Newest first."""
    return jobs.list_jobs(store, wanted)


@router.get("/{job_id}")
def get_job(job_id: str, store: TheStore) -> Job:
    return jobs.get_job(store, job_id)


@router.post("/{job_id}/cancel")
def cancel_job(job_id: str, store: TheStore) -> Job:
    return jobs.cancel_job(store, job_id)


@router.get("/{job_id}/events", response_class=EventSourceResponse)
async def watch_job(job: Annotated[Job, Depends(get_job)], store: TheStore) -> AsyncIterable[Job]:
    """The job as it is now and after each change, until it ends."""
    yield job
    while job.status in ACTIVE:
        await asyncio.sleep(WATCH_EVERY_SECONDS)
        before, job = job, await run_in_threadpool(jobs.get_job, store, job.id)
        if job != before:
            yield job


@router.get(
    "/{job_id}/output",
    response_class=Response,
    responses={200: {"content": {MEDIA_TYPES[form]: BINARY for form in ("csv", "parquet", "jsonl")}}},
)
def download_output(job_id: str, options: Annotated[OutputOptions, Query()], store: TheStore) -> Response:
    """The table that a scoring or campaign job wrote."""
    path = jobs.output_file(store, job_id, options.part)
    name = job_id if options.part == "main" else f"{job_id}-{options.part}"
    headers = {"Content-Disposition": f'attachment; filename="{name}.{options.format}"'}
    if options.format == "parquet":
        return FileResponse(path, headers=headers, media_type=MEDIA_TYPES["parquet"])
    return StreamingResponse(
        stream_file(path, options.format), headers=headers, media_type=MEDIA_TYPES[options.format]
    )
