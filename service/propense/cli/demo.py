"""`serve --demo`: trains on a synthetic department store, and prints a command that asks for offers."""

import json
import shlex
import time

from propense.errors import NotFoundError, PropenseError
from propense.features import datasets, jobs, models, training
from propense.features.catalog import Catalog
from propense.features.synthetic_store import DEPARTMENT_COLUMNS, synthetic_customers
from propense.logs import log_warning
from propense.schemas.datasets import UploadOptions
from propense.schemas.jobs import ACTIVE
from propense.schemas.training import TrainRequest
from propense.storage.store import Store

MODEL = "demo"
CUSTOMERS = 12_000


def run_demo(store: Store) -> None:
    try:
        try:
            version = models.get_version(store, MODEL)
        except NotFoundError:
            _train(store)
            version = models.get_version(store, MODEL)
    except PropenseError as error:
        log_warning("the demo failed", cause=error.message)
        return
    url = store.settings.url.replace("0.0.0.0", "127.0.0.1")
    body = json.dumps({"rows": [{"customer_id": 1, **version.example}], "policy": {"type": "top_k", "k": 3}})
    key = ' -H "Authorization: Bearer $PROPENSE_API_KEY"' if Catalog(store).snapshot.needs_key else ""
    print(
        f"\nThe model '{MODEL}' has learned a synthetic department store. Open {url}/, or ask for offers:\n",
        f"curl -s {url}/v1/models/{MODEL}/predict{key} -d {shlex.quote(body)}\n",
        sep="\n",
        flush=True,
    )


def _train(store: Store) -> None:
    with store.files.scratch() as folder:
        synthetic_customers(CUSTOMERS).write_csv(folder / "upload")
        dataset = datasets.create_dataset(store, folder / "upload", UploadOptions(name="synthetic store"))
    request = TrainRequest(dataset=dataset.id, targets=DEPARTMENT_COLUMNS, id_column="customer_id")
    job = training.submit_training(store, jobs.Caller("demo"), MODEL, request)
    while job.status in ACTIVE:
        time.sleep(0.1)
        job = jobs.get_job(store, job.id)
    if job.status != "succeeded":
        raise PropenseError(job.error or f"Its training job was {job.status}.")
