"""A version's held-out scores and targets, kept so that policies can be compared without the dataset."""

from dataclasses import fields
from typing import Literal, TypeAlias

from sqlalchemy.orm import Session

from propense.decisions.ledger import Holdout
from propense.storage.parts import Part, read_array
from propense.storage.records import VersionRecord

MAX_HOLDOUT_ROWS = 50_000
MAX_HOLDOUT_SCORES = 5_000_000

HeldOutSide: TypeAlias = Literal["validation", "test"]


def holdout_rows(outputs: int) -> int:
    return min(MAX_HOLDOUT_ROWS, MAX_HOLDOUT_SCORES // outputs)


def holdout_parts(side: HeldOutSide, holdout: Holdout) -> dict[str, Part]:
    return {f"{side}.{field.name}": getattr(holdout, field.name) for field in fields(Holdout)}


def read_holdout(session: Session, version: VersionRecord, side: HeldOutSide) -> Holdout:
    """It has no rows where the split had no such side, or the version was imported."""
    return Holdout(*(read_array(session, version, f"{side}.{field.name}") for field in fields(Holdout)))
