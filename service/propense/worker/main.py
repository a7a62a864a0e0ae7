"""A worker: takes one job at a time from the DBOS queue, and fires the models' schedules."""

import signal
import threading
from datetime import datetime
from multiprocessing.context import ForkServerContext

from dbos import DBOS, WorkflowSerializationFormat

from propense.features import attempts
from propense.features.housekeeping import keep_house
from propense.logs import configure_logs, log
from propense.processes import warm_context, when_parent_ends
from propense.settings import Settings
from propense.storage.queue import JOB_WORKFLOW, SCHEDULE_WORKFLOW
from propense.storage.records import new_id
from propense.storage.store import Store
from propense.worker.supervision import Supervision


def run_worker(settings: Settings) -> None:
    """Returns on SIGTERM or SIGINT, with its job back in the queue. The store must be migrated."""
    configure_logs(settings.log_level)
    context = _loaded_fork_server()
    stopping, busy = threading.Event(), threading.Lock()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    when_parent_ends(stopping.set)

    store = Store(settings)
    # A new id at each start: DBOS would rerun an old id's pending workflows, and that is the reaper's task.
    DBOS(config=store.queue.executor_config(executor_id=new_id()))
    _register_workflows(store, context, stopping, busy)
    DBOS.launch()
    threading.Thread(target=keep_house, args=(store, stopping), daemon=True).start()
    log("worker ready")
    stopping.wait()
    # DBOS sleeps a second before it looks for running workflows, even where there are none.
    DBOS.destroy(workflow_completion_timeout_sec=settings.drain_seconds if busy.locked() else 0)
    store.close()


def _loaded_fork_server() -> ForkServerContext:
    """Waits for its imports now. A job that waited for them could not beat meanwhile."""
    context = warm_context("propense.worker.child")
    probe = context.Process()
    probe.start()
    probe.join()
    return context


def _register_workflows(
    store: Store, context: ForkServerContext, stopping: threading.Event, busy: threading.Lock
) -> None:
    @DBOS.step()
    def run_attempt(job_id: str, number: int) -> None:
        with busy:
            if attempt := attempts.claim(store, job_id, number):
                Supervision(store, attempt, stopping).run(context)

    @DBOS.workflow(name=JOB_WORKFLOW, serialization_type=WorkflowSerializationFormat.PORTABLE)
    def run_job(job_id: str, number: int) -> None:
        run_attempt(job_id, number)

    @DBOS.step()
    def fire(model: str) -> None:
        # It loads polars and numpy, which a worker without schedules never needs.
        from propense.features import schedules

        schedules.fire(store, model)

    @DBOS.workflow(name=SCHEDULE_WORKFLOW)
    def retrain_on_schedule(_due: datetime, model: str) -> None:
        fire(model)
