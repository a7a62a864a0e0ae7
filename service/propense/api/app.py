"""Puts the API together."""

import gc
import os
import signal
import warnings
from importlib.metadata import metadata
from typing import Any

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from pydantic.warnings import UnsupportedFieldAttributeWarning
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from propense.api import (
    datasets,
    decisions,
    inference,
    jobs,
    keys,
    models,
    operations,
    pages,
    predictions,
    training,
)
from propense.api.access import rule_for
from propense.api.entrance import Entrance
from propense.api.problems import documented_problems, handle_errors
from propense.api.service import Service
from propense.logs import configure_logs
from propense.processes import when_parent_ends
from propense.schemas.inference import InferRequest
from propense.schemas.predictions import PredictRequest
from propense.settings import load_settings

ROUTERS = (
    datasets.router,
    training.router,
    predictions.router,
    inference.router,
    decisions.router,
    models.router,
    jobs.router,
    keys.router,
    operations.router,
    pages.router,
)


def create_app() -> ASGIApp:
    """For `propense serve`, which migrates the store first."""
    settings = load_settings()
    configure_logs(settings.log_level)
    # FastAPI silences this about its own query models, but ours are built later, at their first use.
    warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)
    # One of several API processes must not outlive a `serve` that was killed, and keep its port.
    when_parent_ends(lambda: os.kill(os.getpid(), signal.SIGTERM))
    service = Service(settings)
    app: ASGIApp = Entrance(_routes(service), service)
    if settings.cors_origins:
        origins = [origin.rstrip("/") for origin in settings.cors_origins]
        app = CORSMiddleware(app, origins, allow_methods=["*"], allow_headers=["*"], expose_headers=["*"])
    # A full collection over all that was imported would stall requests for tens of milliseconds.
    gc.freeze()
    gc.set_threshold(5000)
    return app


def _routes(service: Service) -> FastAPI:
    package = metadata("propense")
    app = FastAPIOffline(
        title="Propense",
        summary=package["Summary"],
        version=package["Version"],
        redoc_url=None,
        redirect_slashes=False,
        separate_input_output_schemas=False,
        lifespan=lambda _: service.running(),
        responses=documented_problems(),
        generate_unique_id_function=lambda route: route.name,
    )
    for router in ROUTERS:
        app.include_router(router)
    handle_errors(app)
    generate = app.openapi
    app.openapi = lambda: app.openapi_schema or _completed(generate())  # type: ignore[method-assign]
    return app


def _completed(document: dict[str, Any]) -> dict[str, Any]:
    """Adds what FastAPI cannot see: the keys, and the bodies that the prediction routes decode themselves."""
    components = document["components"]
    for shape in (PredictRequest, InferRequest):
        body = shape.model_json_schema(ref_template="#/components/schemas/{model}")
        components["schemas"] = body.pop("$defs") | components["schemas"] | {shape.__name__: body}
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for path, operations_of_path in document["paths"].items():
        for method, operation in operations_of_path.items():
            if rule_for(method.upper(), path).scope:
                operation["security"] = [{"key": []}]
    return document
