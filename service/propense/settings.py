"""The service's settings. Each is read from `PROPENSE_<NAME>`."""

import ipaddress
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from propense.errors import InvalidInputError

MEBIBYTE = 1024**2
GIBIBYTE = 1024**3


def _split_commas(value: object) -> object:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


CommaList = Annotated[list[str], NoDecode, BeforeValidator(_split_commas)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PROPENSE_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=1, le=65535)
    store: Path = Path("models_store")
    database_url: SecretStr | None = None
    workers: int = Field(1, ge=0)
    http_workers: PositiveInt = 1
    demo: bool = False
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    api_key: SecretStr | None = None
    trusted_hosts: CommaList = []
    cors_origins: CommaList = []

    max_upload_bytes: PositiveInt = 4 * GIBIBYTE
    max_unpacked_bytes: PositiveInt = 8 * GIBIBYTE
    max_columns: PositiveInt = 5000
    max_nesting: PositiveInt = 32
    max_predict_bytes: PositiveInt = 256 * MEBIBYTE
    max_predict_rows: PositiveInt = 250_000
    max_import_bytes: PositiveInt = 512 * MEBIBYTE
    max_request_bytes: PositiveInt = 8 * MEBIBYTE
    max_parameters: PositiveInt = 10_000_000
    max_queued_jobs: PositiveInt = 200

    job_seconds: PositiveFloat = 6 * 3600
    job_memory_bytes: PositiveInt | None = None
    lease_seconds: PositiveFloat = 10
    output_retention_days: PositiveFloat = 30
    drift_retention_days: PositiveFloat = 90

    snapshot_seconds: PositiveFloat = 0.1
    stale_seconds: float = Field(3600, ge=0)
    cache_bytes: PositiveInt = 48 * MEBIBYTE
    drain_seconds: PositiveInt = 8

    @property
    def on_loopback(self) -> bool:
        return is_loopback(self.host)

    @property
    def url(self) -> str:
        return f"http://[{self.host}]:{self.port}" if ":" in self.host else f"http://{self.host}:{self.port}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = [f"PROPENSE_{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors()]
        raise InvalidInputError("; ".join(faults)) from None
