"""Routes for operators: health and metrics."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.concurrency import run_in_threadpool

from propense.api.dependencies import TheService
from propense.api.meters import scrape
from propense.features.jobs import count_jobs

router = APIRouter(tags=["Operations"])


@router.get("/health/live")
async def live() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/health/ready")
async def ready(service: TheService) -> dict[str, str]:
    """Ready for as long as predictions are answered, which goes on for a while without the database."""
    await service.await_snapshot()
    return {"status": "ok", "database": "out of reach" if service.catalog.is_cut_off else "ok"}


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(service: TheService) -> Response:
    """In Prometheus's text format, summed over this server's processes."""
    service.count_traffic()
    job_counts = None if service.catalog.is_cut_off else await run_in_threadpool(count_jobs, service.store)
    return Response(await run_in_threadpool(scrape, job_counts), media_type=CONTENT_TYPE_PLAIN_0_0_4)
