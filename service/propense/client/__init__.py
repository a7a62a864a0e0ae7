"""The Python client. It speaks only HTTP, and reads replies with the shapes in `propense.schemas`."""

from propense.client.connection import UnreachableError
from propense.client.decisions import DecisionCalls
from propense.client.jobs import JobFailedError, JobHandle
from propense.client.operations import OperationCalls
from propense.client.predictions import PredictionCalls, PredictionWarning
from propense.client.training import TrainingCalls

__all__ = ["Client", "JobFailedError", "JobHandle", "PredictionWarning", "UnreachableError"]


class Client(TrainingCalls, PredictionCalls, DecisionCalls, OperationCalls):
    """A Propense server, by default the one at PROPENSE_URL or http://127.0.0.1:8000. Threads may share it.

    client = Client()
    client.train("shop", "history.csv", targets="buy_*", id_column="customer_id")
    offers = client.predict("shop", frame, policy={"type": "top_k", "k": 3})
    """
