"""The function that runs each kind of job. Only a worker's child process loads this."""

from collections.abc import Callable

from propense.features.attempts import Run
from propense.features.campaign_job import run_campaign
from propense.features.evaluation import run_evaluation
from propense.features.scoring import run_scoring
from propense.features.training_job import run_training

RUNNERS: dict[str, Callable[[Run], None]] = {
    "train": run_training,
    "evaluate": run_evaluation,
    "score": run_scoring,
    "campaign": run_campaign,
}
