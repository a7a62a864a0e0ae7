"""The DBOS queue and schedules, which live in the service's own database."""

from collections.abc import Sequence
from datetime import UTC, datetime

from croniter import croniter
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
_CRON_ADVICE = "A schedule is a cron line such as '0 3 * * 1', in a zone such as 'Europe/Paris'."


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
            # We send no notifications, but a stopping worker waits out one round of this.
            "notification_listener_polling_interval_sec": POLL_SECONDS,
            "use_listen_notify": False,
            "log_level": "WARNING",
        }

    def enqueue(self, session: Session, job_id: str, attempt: int) -> None:
        """Commits or rolls back with the session. A job that runs again goes before those that are new."""
        self._client.enqueue_in_transaction(
            session,
            {
                "workflow_name": JOB_WORKFLOW,
                "queue_name": QUEUE,
                "workflow_id": workflow_id(job_id, attempt),
                "app_version": APPLICATION_VERSION,
                "priority": 2 if attempt == 1 else 1,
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
        # DBOS would take February the 31st, and then log an error every second.
        if not croniter.is_valid(cron, second_at_beginning=True, strict=True):
            raise InvalidInputError(f"'{cron}' is not a cron line that can come due. {_CRON_ADVICE}")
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
            raise InvalidInputError(f"{error}. {_CRON_ADVICE}") from None

    def schedule(self, model: str) -> tuple[str, str] | None:
        """The cron line and its time zone."""
        with database_errors():
            found = self._client.get_schedule(model)
        return (found["schedule"], found["cron_timezone"] or "UTC") if found else None

    def scheduled_models(self) -> set[str]:
        with database_errors():
            return {found["schedule_name"] for found in self._client.list_schedules()}

    def schedules(self) -> list[tuple[str, str, str]]:
        """Each one's model, cron line and time zone."""
        with database_errors():
            found = self._client.list_schedules()
        return [(each["schedule_name"], each["schedule"], each["cron_timezone"] or "UTC") for each in found]

    def delete_schedule(self, model: str) -> None:
        with database_errors():
            self._client.delete_schedule(model)

    def close(self) -> None:
        self._client.destroy()
