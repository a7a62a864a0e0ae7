"""What routes ask for by annotation. `Entrance` has put it in the request's scope."""

from typing import Annotated

from fastapi import Depends, Header, Path, Query, Request, Response

from propense.api.service import Service
from propense.features.jobs import Caller
from propense.schemas.jobs import Job
from propense.schemas.pages import Paging
from propense.schemas.versions import MODEL_NAME
from propense.storage.store import Store


async def _service(request: Request) -> Service:
    service: Service = request.scope["service"]
    return service


async def _store(request: Request) -> Store:
    return (await _service(request)).store


async def _actor(request: Request) -> str:
    return str(request.scope["actor"])


async def _caller(
    request: Request,
    idempotency_key: Annotated[
        str | None,
        Header(max_length=200, description="Sending a request again with its key makes no new job."),
    ] = None,
) -> Caller:
    sent = request.scope["path"].encode() + await request.body()
    return Caller.of(request.scope["actor"], idempotency_key, sent)


TheService = Annotated[Service, Depends(_service)]
TheStore = Annotated[Store, Depends(_store)]
Actor = Annotated[str, Depends(_actor)]
JobCaller = Annotated[Caller, Depends(_caller)]
Paged = Annotated[Paging, Query()]
Name = Annotated[str, Path(pattern=f"^{MODEL_NAME}$", description="The model's name.")]
Ref = Annotated[str, Path(description="`name` (the live version), `name@3` or `name@alias`.")]


def accepted(job: Job, response: Response) -> Job:
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return job
