"""Who may send what: keys and their scopes, trusted hosts and origins, and limits on bytes."""

import re
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlsplit

from propense.errors import ForbiddenError, TooLargeError, UnauthenticatedError
from propense.features.catalog import Snapshot
from propense.features.keys import digest
from propense.features.questions import BATCH_ADVICE
from propense.schemas.keys import SCOPE_RANK, Scope
from propense.settings import Settings, is_loopback

SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})

_OPEN = re.compile(
    r"/|/dashboard/.*|/docs|/static-offline-docs/.*|/openapi\.json|/(v2/)?health/(live|ready)", re.DOTALL
)
_PREDICTION = re.compile(r"/v1/models/[^/]+/predict|/v2/models/.+/infer")
_UPLOAD = re.compile(r"/v1/datasets(/[^/]+/append)?")
_IMPORT = re.compile(r"/v1/models/[^/]+/import")
_MODEL_CONTRACT = re.compile(r"/v2(/.*)?|/v1/models/[^/]+/schema")


@dataclass(frozen=True, slots=True)
class Rule:
    scope: Scope | None
    """None for an open route."""
    byte_limit: str = "max_request_bytes"
    """The name of the setting."""
    advice: str = ""
    is_routine: bool = False
    """Its successes are counted, but not logged."""
    takes_json: bool = False


OPEN = Rule(None, is_routine=True)
PREDICTION = Rule("predict", "max_predict_bytes", BATCH_ADVICE, is_routine=True)


def rule_for(method: str, path: str) -> Rule:
    """Whatever is not named here needs a key, so a new route is closed from the start."""
    if method in SAFE_METHODS:
        if _OPEN.fullmatch(path):
            return OPEN
    elif _PREDICTION.fullmatch(path):
        return PREDICTION
    if path.startswith("/v1/keys"):
        return Rule("admin", takes_json=True)
    if method in SAFE_METHODS:
        return Rule("predict" if _MODEL_CONTRACT.fullmatch(path) else "read", is_routine=path == "/metrics")
    if _UPLOAD.fullmatch(path):
        return Rule("write", "max_upload_bytes", "Compress it with gzip, or append it in parts.")
    if _IMPORT.fullmatch(path):
        return Rule("write", "max_import_bytes")
    return Rule("write", takes_json=True)


def too_large(rule: Rule, limit: int) -> TooLargeError:
    setting = f"PROPENSE_{rule.byte_limit.upper()}"
    return TooLargeError(f"The body is past the limit of {limit} bytes ({setting}). {rule.advice}".strip())


def identify(snapshot: Snapshot, authorization: bytes | None, scope: Scope) -> str:
    """The caller's name, for a model's history."""
    if not snapshot.needs_key:
        return "local"
    scheme, _, secret = (authorization or b"").partition(b" ")
    if scheme.lower() != b"bearer":
        raise UnauthenticatedError("This server needs an API key. Send it as `Authorization: Bearer KEY`.")
    holder = snapshot.holders.get(digest(secret.strip()))
    if holder is None:
        raise UnauthenticatedError("The API key is unknown, or has been revoked.")
    if holder.rank < SCOPE_RANK[scope]:
        raise ForbiddenError(f"This needs a key with the scope '{scope}' or a wider one.")
    return holder.name


class BrowserRules:
    """Keeps a web page on another site from using a visitor's browser against the service."""

    def __init__(self, settings: Settings) -> None:
        self._hosts = {host.lower() for host in settings.trusted_hosts}
        self._origins = {origin.rstrip("/").encode() for origin in settings.cors_origins}
        # Off loopback every request needs a key, which a rebound name does not have.
        self._takes_any_host = "*" in self._hosts or not (settings.on_loopback or self._hosts)
        self._probes_take_any_host = not settings.on_loopback
        self._trusts = lru_cache(maxsize=64)(self._is_trusted)

    def check(self, method: str, path: str, headers: dict[bytes, bytes]) -> None:
        host = headers.get(b"host", b"localhost")
        if not (self._trusts(host[:300]) or (self._probes_take_any_host and path.startswith("/health/"))):
            raise ForbiddenError("The Host header is not a trusted name. Add it to PROPENSE_TRUSTED_HOSTS.")
        if method not in SAFE_METHODS and self._is_cross_site(headers, host):
            raise ForbiddenError("A page of another origin may not write. Add it to PROPENSE_CORS_ORIGINS.")

    def _is_trusted(self, host: bytes) -> bool:
        if self._takes_any_host:
            return True
        try:
            name = urlsplit(f"//{host.decode('latin-1')}").hostname or ""
        except ValueError:
            return False
        return is_loopback(name) or name in self._hosts

    def _is_cross_site(self, headers: dict[bytes, bytes], host: bytes) -> bool:
        origin, site = headers.get(b"origin"), headers.get(b"sec-fetch-site")
        if origin is not None and (origin in self._origins or b"*" in self._origins):
            return False
        if site is not None:
            return site not in (b"same-origin", b"none")
        return origin is not None and origin.partition(b"://")[2] != host
