"""Submitting campaigns, and reading who may be offered what."""

import secrets

import numpy as np
import polars as pl

from propense.decisions.names import output_positions
from propense.decisions.terms import read_terms
from propense.errors import InvalidInputError, TooLargeError
from propense.features.jobs import Caller, repeated_job, submit_job
from propense.features.population import Population
from propense.features.serving import load_by_ref
from propense.schemas.arrays import Mask
from propense.schemas.campaigns import CampaignRequest
from propense.schemas.columns import Column
from propense.schemas.jobs import Job
from propense.schemas.signature import InputColumn, Signature
from propense.storage.store import Store
from propense.tables.arrays import CellProblem, to_rows
from propense.tables.cells import TRUTHS

MAX_PAIRS = 200_000_000


def submit_campaign(store: Store, caller: Caller, ref: str, request: CampaignRequest) -> Job:
    if earlier := repeated_job(store, caller):
        return earlier
    version, _ = load_by_ref(store, ref)
    read_terms(request, version.outputs)
    population = Population(store, version, request)
    Eligibility(population, request)
    if request.holdout and not population.id_column:
        raise InvalidInputError(
            "A `holdout` needs ids, to find its customers again later. Name the `id_column`."
        )
    if (pairs := population.size * len(version.outputs.names)) > MAX_PAIRS:
        raise TooLargeError(
            f"Customers times outputs is {pairs:,}, and the limit is {MAX_PAIRS:,}. Plan parts, by `where`."
        )
    # Drawn here, so that a job which runs again holds out the same customers.
    seeded = request.model_copy(update={"seed": secrets.randbits(32)}) if request.seed is None else request
    return submit_job(store, caller, "campaign", version.name, seeded, version.id)


class Eligibility:
    """Making one checks the columns that the request names."""

    def __init__(self, population: Population, request: CampaignRequest) -> None:
        self._table, outputs = population.table, population.version.outputs
        self._width = len(outputs.names)
        owned = output_positions(request.already_owns, outputs, "already_owns")
        self._barred: list[tuple[int | slice, str]] = list(
            zip(owned, request.already_owns.values(), strict=True)
        )
        if request.opted_out is not None:
            self._barred.append((slice(None), request.opted_out))
        self.columns = list(dict.fromkeys(name for _, name in self._barred))
        flags = [_as_flag(self._table.column(name)) for name in self.columns]
        self._signature = Signature(inputs=flags, outputs=outputs)

    def read(self, frame: pl.DataFrame) -> tuple[Mask, list[CellProblem]]:
        """[rows, outputs]. A blank is a no. An unreadable cell is a problem: nobody is mailed on a guess."""
        converted = to_rows(frame, self._signature, self._table.columns)
        is_yes = dict(zip(self.columns, converted.rows.numbers.T > 0, strict=True))
        eligible = np.ones((len(frame), self._width), np.bool_)
        for outputs, name in self._barred:
            eligible[is_yes[name], outputs] = False
        return eligible, converted.problems


def _as_flag(column: Column) -> InputColumn:
    is_mostly_flags = any(level.value.lower() in TRUTHS for level in column.top[:2])
    if column.distinct and column.type not in ("boolean", "number") and not is_mostly_flags:
        raise InvalidInputError(
            f"Column '{column.name}' is of type {column.type}, and eligibility needs yes/no or a count. "
            "Recode it, or select the customers with `where`.",
            column=column.name,
        )
    spelling = column.spelling.model_copy(update={"labels": ["no", "yes"]})
    return InputColumn(name=column.name, type="number", spelling=spelling)
