"""The process that runs one attempt at a job. Its fork server loads this module once."""

from multiprocessing.connection import Connection

from propense.errors import PropenseError
from propense.features.attempts import Attempt, Run
from propense.features.job_kinds import RUNNERS
from propense.logs import configure_logs, log_fault
from propense.processes import become_background_child
from propense.settings import Settings
from propense.storage.database import DatabaseUnavailableError
from propense.storage.store import Store
from propense.worker.messages import KILLED, Failure, ProgressSender


def run(settings: Settings, attempt: Attempt, parent: Connection) -> None:
    become_background_child()
    configure_logs(settings.log_level)
    store, progress = Store(settings), ProgressSender(parent)
    try:
        RUNNERS[attempt.kind](Run(store, attempt, progress.report))
    except PropenseError as error:
        parent.send(Failure(error.message, may_pass=isinstance(error, DatabaseUnavailableError)))
    except ChildProcessError:
        parent.send(KILLED)
    except MemoryError:
        parent.send(Failure("The job ran out of memory. Use fewer rows or a smaller network."))
    except Exception as error:
        log_fault("job crashed", job=attempt.job_id)
        parent.send(Failure(f"The job met an internal error ({type(error).__name__}: {error})."))
    progress.flush()
    store.close()
