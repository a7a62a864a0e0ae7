"""The DBOS queue and schedules, which live in the service's own database."""

from collections.abc import Sequence
from datetime import UTC, datetime

from dbos import DBOS, DBOSClient, DBOSConfig, DBOSPortableJSONSerializer, WorkflowSerializationFormat
from dbos import error as dbos_errors
from sqlalchemy.orm import Session

from propense.errors import InvalidInputError
from propense.storage.database import Database, database_errors

APPLICATION = "propense"
# Pinned: by default DBOS derives it from the code, and a new release would not take the old one's jobs.
APPLICATION_VERSION = "1"
QUEUE = "jobs"
JOB_WORKFLOW = "run_job"
SCHEDULE_WORKFLOW = "retrain_on_schedule"
POLL_SECONDS = 0.1


def workflow_id(job_id: str, attempt: int) -> str:
    return f"{job_id}:{attempt}"


class Queue:
    def __init__(self, database: Database) -> None:
        self._url = database.url.render_as_string(hide_password=False)
        self._client = DBOSClient(
            system_database_url=self._url,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            system_database_pool_size=2,
            lazy=True,
            retry_connection_errors=False,
        )

    def migrate(self) -> None:
        with database_errors():
            DBOS.migrate(self._url)
            self._client.register_queue(QUEUE, worker_concurrency=1, polling_interval_sec=POLL_SECONDS)

    def executor_config(self, executor_id: str) -> DBOSConfig:
        return {
            "name": APPLICATION,
            "application_version": APPLICATION_VERSION,
            "executor_id": executor_id,
            "system_database_url": self._url,
            "serializer": DBOSPortableJSONSerializer(),
            "run_migrations": False,
            "sys_db_pool_size": 4,
            "scheduler_polling_interval_sec": 1,
            "log_level": "WARNING",
        }

    def enqueue(self, session: Session, job_id: str, attempt: int) -> None:
        """Commits or rolls back with the session."""
        self._client.enqueue_in_transaction(
            session,
            {
                "workflow_name": JOB_WORKFLOW,
                "queue_name": QUEUE,
                "workflow_id": workflow_id(job_id, attempt),
                "app_version": APPLICATION_VERSION,
                "serialization_type": WorkflowSerializationFormat.PORTABLE,
            },
            job_id,
            attempt,
        )

    def on_their_way(self, workflow_ids: Sequence[str], dequeued_after: float) -> set[str]:
        """Those that still wait in the queue, or left it only just."""
        with database_errors():
            found = self._client.list_workflows(
                workflow_ids=list(workflow_ids), load_input=False, load_output=False
            )
        return {
            workflow.workflow_id
            for workflow in found
            if workflow.status == "ENQUEUED" or (workflow.dequeued_at or 0) > dequeued_after * 1000
        }

    def prune(self, before: float) -> None:
        """Forgets old workflows, those of dead workers included. Users see the `jobs` table, not these."""
        with database_errors():
            old = self._client.list_workflows(
                dequeued_before=datetime.fromtimestamp(before, UTC).isoformat(),
                limit=5000,
                load_input=False,
                load_output=False,
            )
            if old:
                self._client.delete_workflows([workflow.workflow_id for workflow in old])

    def set_schedule(self, model: str, cron: str, timezone: str) -> None:
        try:
            with database_errors():
                self._client.apply_schedules(
                    [
                        {
                            "schedule_name": model,
                            "workflow_name": SCHEDULE_WORKFLOW,
                            "schedule": cron,
                            "cron_timezone": timezone,
                            "context": model,
                        }
                    ]
                )
        except dbos_errors.DBOSException as error:
            raise InvalidInputError(
                f"{error}. A schedule is a cron line such as '0 3 * * 1', in a zone such as 'Europe/Paris'."
            ) from None

    def schedule(self, model: str) -> tuple[str, str] | None:
        """The cron line and its time zone."""
        with database_errors():
            found = self._client.get_schedule(model)
        return (found["schedule"], found["cron_timezone"] or "UTC") if found else None

    def delete_schedule(self, model: str) -> None:
        with database_errors():
            self._client.delete_schedule(model)

    def close(self) -> None:
        self._client.destroy()
