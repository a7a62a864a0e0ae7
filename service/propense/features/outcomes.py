"""Joins a campaign's plan with what its customers later bought."""

from pathlib import Path

import numpy as np
import polars as pl

from propense.decisions.uplift import Trial, measure_uplift
from propense.errors import ConflictError, InvalidInputError
from propense.features.datasets import open_table
from propense.features.examples import require_rows
from propense.features.jobs import get_job, output_file
from propense.schemas.arrays import Floats, Keys, Mask
from propense.schemas.campaigns import CampaignResult, Outcomes, OutcomesRequest
from propense.schemas.signature import Outputs
from propense.storage.store import Store
from propense.tables.arrays import ids
from propense.tables.hashing import row_keys
from propense.tables.roles import to_targets
from propense.tables.stored import StoredTable


def measure_outcomes(store: Store, job_id: str, request: OutcomesRequest) -> Outcomes:
    campaign = _campaign_with_holdout(store, job_id)
    table = open_table(store, request)
    require_rows(table)
    purchases = Purchases(table, request.id_column or campaign.id_column or "", campaign.targets)
    mailed, held_out = (purchases.join(output_file(store, job_id, part)) for part in ("main", "holdout"))
    if len(mailed.absent) and mailed.absent.all() and held_out.absent.all():
        raise InvalidInputError(
            f"None of the campaign's customers is in column '{purchases.id_column}' of this dataset. "
            "Check the `dataset`, its `id_column` and `where`."
        )
    if purchases.is_blank:
        raise InvalidInputError(
            "These rows hold no outcome that the model knows. Check the `dataset` and `where`."
        )
    return measure_uplift(campaign.targets, mailed, held_out, purchases.notes(mailed, held_out))


def _campaign_with_holdout(store: Store, job_id: str) -> CampaignResult:
    job = get_job(store, job_id)
    if not isinstance(job.result, CampaignResult):
        raise ConflictError(
            f"Outcomes need a campaign that succeeded, and this is a {job.status} {job.kind} job."
        )
    if job.result.holdout is None:
        raise ConflictError(
            'This campaign held nobody out to compare with. Plan the next one with "holdout": 0.1.'
        )
    return job.result


class Purchases:
    """A later dataset by customer. Several rows of one customer count together."""

    def __init__(self, table: StoredTable, id_column: str, outputs: Outputs) -> None:
        self._table, self.id_column, self._outputs = table, id_column, outputs
        keys = _keys(ids(table.read([id_column]), id_column))
        self._keys, self._customer_of_row = np.unique(keys, return_inverse=True)
        self._by_output: dict[int, Floats] = {}
        self._without_outcome = np.zeros(len(keys), np.bool_)
        self._has_outcome = False

    @property
    def is_blank(self) -> bool:
        return bool(self._by_output) and not self._has_outcome

    def join(self, offers_file: Path) -> Trial:
        offers = pl.read_parquet(offers_file, glob=False)
        keys = _keys(offers.to_series(1))
        places = np.minimum(self._keys.searchsorted(keys), len(self._keys) - 1)
        absent = self._keys[places] != keys
        outputs = offers["output"].cast(pl.Enum(self._outputs.names)).to_physical().to_numpy().astype(np.intp)
        outcomes = np.zeros(len(offers))
        for output in np.unique(outputs).tolist():
            known = (outputs == output) & ~absent
            outcomes[known] = self._bought(output)[places[known]]
        customers = np.unique(keys, return_inverse=True)[1]
        return Trial(customers, outputs, offers["score"].to_numpy(), outcomes, absent)

    def notes(self, *trials: Trial) -> list[str]:
        counts = {
            "planned customer(s) are not in the dataset, and count as having bought nothing.": sum(
                len(np.unique(trial.customers[trial.absent])) for trial in trials
            ),
            "row(s) repeat an id. A customer's rows count together; use `where` to keep one period.": (
                len(self._customer_of_row) - len(self._keys)
            ),
            "row(s) have a blank or unknown outcome, taken as no purchase.": self._without_outcome.sum(),
        }
        return [f"{count} {text}" for text, count in counts.items() if count]

    def _bought(self, output: int) -> Floats:
        """Per customer: an amount for a numeric target, else 0 or 1."""
        if output not in self._by_output:
            values, is_known = self._read(output)
            self._without_outcome |= ~is_known
            self._has_outcome |= bool(is_known.any())
            totals = np.bincount(self._customer_of_row, values * is_known).astype(np.float64)
            self._by_output[output] = totals if self._outputs.task == "regression" else np.minimum(totals, 1)
        return self._by_output[output]

    def _read(self, output: int) -> tuple[Floats, Mask]:
        """Column by column, so that a blank in one does not hide a purchase in another."""
        outputs = self._outputs
        if not outputs.are_classes:
            own = slice(output, output + 1)
            column = outputs.columns[own]
            outputs = Outputs(
                task=outputs.task, columns=column, names=column, spellings=outputs.spellings[own]
            )
        targets, is_known = to_targets(self._table.read(outputs.columns), outputs, self._table.columns)
        return (targets == output if outputs.are_classes else targets[:, 0]).astype(np.float64), is_known


def _keys(customer_ids: pl.Series) -> Keys:
    return row_keys(customer_ids.to_frame("id"), ["id"])
