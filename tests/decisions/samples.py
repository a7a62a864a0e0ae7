"""Outputs and synthetic scores for the tests of decisions."""

from propense.schemas.signature import Outputs

BINARY = Outputs(task="binary", columns=["churn"], names=["No", "Yes"])


def outputs_of(width, task="multilabel"):
    names = [f"d{index}" for index in range(width)]
    return Outputs(task=task, columns=names, names=names)
