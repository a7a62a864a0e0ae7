"""Routes for models, their versions and their aliases."""

from typing import Annotated, Literal

from fastapi import APIRouter, Body, Path, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from propense.api.dependencies import Actor, Name, Paged, Ref, TheService, TheStore
from propense.features import aliases, drift, history, models, transfer
from propense.schemas.datasets import DatasetRows
from propense.schemas.drift import DriftReport
from propense.schemas.pages import Page
from propense.schemas.policies import Policy
from propense.schemas.training import Promote
from propense.schemas.versions import (
    ALIAS_NAME,
    Alias,
    AliasRequest,
    DriftWindow,
    Event,
    Imported,
    ModelFile,
    ModelFilter,
    ModelSummary,
    NetworkWeights,
    Reasoned,
    Version,
    VersionSummary,
)

router = APIRouter(prefix="/v1/models", tags=["Models"])

AliasName = Annotated[str, Path(pattern=f"^{ALIAS_NAME}$", description="`production` is the live version.")]
_MODEL_FILE = {"application/json": {"schema": {"$ref": "#/components/schemas/ModelFile"}}}


@router.get("")
def list_models(wanted: Annotated[ModelFilter, Query()], store: TheStore) -> Page[ModelSummary]:
    return models.list_models(store, wanted)


@router.get("/{ref}")
def get_model(ref: Ref, store: TheStore) -> Version:
    return models.get_version(store, ref)


@router.delete("/{ref}", status_code=204)
def delete_model(ref: Ref, actor: Actor, store: TheStore) -> None:
    """`name` alone removes the whole model. A version that an alias points to is refused."""
    models.delete_ref(store, actor, ref)


@router.get("/{name}/versions")
def list_versions(name: Name, paging: Paged, store: TheStore) -> Page[VersionSummary]:
    """Newest first."""
    return models.list_versions(store, name, paging)


@router.get("/{name}/history")
def list_history(name: Name, paging: Paged, store: TheStore) -> Page[Event]:
    """Who moved what and why, newest first."""
    return history.list_history(store, name, paging)


@router.get("/{ref}/network")
def get_network(ref: Ref, store: TheStore) -> NetworkWeights:
    return models.get_network(store, ref)


@router.put("/{name}/aliases/{alias}")
def set_alias(name: Name, alias: AliasName, request: AliasRequest, actor: Actor, store: TheStore) -> Alias:
    return aliases.set_alias(store, actor, name, alias, request)


@router.delete("/{name}/aliases/{alias}", status_code=204)
def remove_alias(name: Name, alias: AliasName, actor: Actor, store: TheStore) -> None:
    aliases.remove_alias(store, actor, name, alias)


@router.post("/{name}/rollback")
def roll_back(name: Name, actor: Actor, store: TheStore, request: Reasoned | None = None) -> Alias:
    """Restores the version that was live before, with its policy."""
    return aliases.roll_back(store, actor, name, request.reason if request else None)


@router.put("/{ref}/policy")
def set_policy(ref: Ref, policy: Annotated[Policy, Body()], actor: Actor, store: TheStore) -> VersionSummary:
    """Stores the policy that this version uses where a request names none."""
    return models.set_policy(store, actor, ref, policy)


@router.get("/{ref}/drift")
async def get_drift(ref: Ref, window: Annotated[DriftWindow, Query()], service: TheService) -> DriftReport:
    """How far live traffic, or a dataset, has moved from the training rows."""
    if window.dataset is not None:
        rows = DatasetRows(dataset=window.dataset, where=window.where or {})
        return await service.helpers.once(drift.dataset_drift, ref, rows)
    await service.save_traffic()
    return await run_in_threadpool(drift.traffic_drift, service.store, ref, window)


@router.get("/{ref}/export", response_model=ModelFile)
async def export_model(ref: Ref, service: TheService, format: Literal["json"] = "json") -> Response:
    """Scaling, weights and policy in one file."""
    file = await service.helpers.once(transfer.export_version, ref)
    headers = {"Content-Disposition": f'attachment; filename="{ref}.{format}"'}
    return Response(file, headers=headers, media_type="application/json")


@router.post(
    "/{name}/import",
    status_code=201,
    openapi_extra={"requestBody": {"required": True, "content": _MODEL_FILE}},
)
async def import_model(
    name: Name, request: Request, actor: Actor, service: TheService, promote: Promote = "if_better"
) -> Imported:
    """Adds an exported file as a new version. Unless it is the first, it goes live only with `always`."""
    return await service.helpers.once(transfer.import_version, actor, name, await request.body(), promote)
