"""Routes for datasets."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from propense.api.dependencies import Paged, TheService, TheStore
from propense.api.formats import BINARY
from propense.api.uploads import receive_file
from propense.features import datasets
from propense.schemas.datasets import (
    Dataset,
    DatasetSummary,
    RowFilter,
    UploadOptions,
    ValueCount,
    ValueFilter,
)
from propense.schemas.pages import Page

router = APIRouter(prefix="/v1/datasets", tags=["Datasets"])

Options = Annotated[UploadOptions, Query()]
_FORM = {"schema": {"type": "object", "properties": {"file": BINARY["schema"]}, "required": ["file"]}}
_FILE_BODY = {
    "requestBody": {
        "required": True,
        "content": {"multipart/form-data": _FORM, "application/octet-stream": BINARY},
    }
}


@router.post("", status_code=201, openapi_extra=_FILE_BODY)
async def upload_dataset(
    request: Request, response: Response, options: Options, service: TheService
) -> Dataset:
    """Reads, types, profiles and stores a table. Its format is told from its content."""
    with service.store.files.scratch() as folder:
        file_name = await receive_file(request, folder / "upload")
        named = options.model_copy(update={"name": options.name or file_name})
        helpers = service.helpers
        run = helpers.resident if datasets.is_quick(folder / "upload") else helpers.once
        return _created(await run(datasets.create_dataset, folder / "upload", named), response)


@router.post("/{dataset_id}/append", status_code=201, openapi_extra=_FILE_BODY)
async def append_to_dataset(
    dataset_id: str, request: Request, response: Response, options: Options, service: TheService
) -> Dataset:
    """Makes a new dataset of this one's rows and the file's. Retraining finds it as a descendant."""
    with service.store.files.scratch() as folder:
        await receive_file(request, folder / "upload")
        dataset = await service.helpers.once(datasets.append_dataset, folder / "upload", options, dataset_id)
        return _created(dataset, response)


@router.get("")
def list_datasets(paging: Paged, store: TheStore) -> Page[DatasetSummary]:
    return datasets.list_datasets(store, paging)


@router.get("/{dataset_id}")
def get_dataset(dataset_id: str, store: TheStore) -> Dataset:
    return datasets.get_dataset(store, dataset_id)


@router.get("/{dataset_id}/rows")
def list_rows(
    dataset_id: str, wanted: Annotated[RowFilter, Query()], store: TheStore
) -> Page[dict[str, Any]]:
    """Dates are in ISO form, and gaps are null."""
    return datasets.dataset_rows(store, dataset_id, wanted)


@router.get("/{dataset_id}/values")
def list_values(
    dataset_id: str, wanted: Annotated[ValueFilter, Query()], store: TheStore
) -> Page[ValueCount]:
    """A column's distinct values in ascending order, without gaps: what a `where` can choose from."""
    return datasets.dataset_values(store, dataset_id, wanted)


@router.delete("/{dataset_id}", status_code=204)
def delete_dataset(dataset_id: str, store: TheStore) -> None:
    """Models that were trained on it go on serving."""
    datasets.delete_dataset(store, dataset_id)


def _created(dataset: Dataset, response: Response) -> Dataset:
    response.headers["Location"] = f"{router.prefix}/{dataset.id}"
    return dataset
