"""Routes for API keys. All need the `admin` scope."""

from fastapi import APIRouter

from propense.api.dependencies import Paged, TheStore
from propense.features import keys
from propense.schemas.keys import Key, KeyRequest, NewKey
from propense.schemas.pages import Page

router = APIRouter(prefix="/v1/keys", tags=["Keys"])


@router.post("", status_code=201)
def create_key(request: KeyRequest, store: TheStore) -> NewKey:
    """From the first key on, every request needs one, on loopback too."""
    return keys.create_key(store, request)


@router.get("")
def list_keys(paging: Paged, store: TheStore) -> Page[Key]:
    return keys.list_keys(store, paging)


@router.delete("/{key_id}", status_code=204)
def revoke_key(key_id: str, store: TheStore) -> None:
    keys.revoke_key(store, key_id)
