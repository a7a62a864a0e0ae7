"""Calls from scores to decisions: the policy contest, batch scoring, campaigns and their outcomes."""

from typing import Unpack

from propense.client.datasets import Data
from propense.client.encoding import given, route
from propense.client.jobs import AnyJob, JobCalls, JobHandle, job_id
from propense.client.options import CampaignOptions, CompareOptions, Conditions, ScoreOptions
from propense.schemas.campaigns import CampaignResult, Outcomes
from propense.schemas.contest import Comparison
from propense.schemas.scoring import ScoreResult


class DecisionCalls(JobCalls):
    def compare(self, ref: str, data: "Data | None" = None, **options: Unpack[CompareOptions]) -> Comparison:
        """Tunes and compares policies, on the version's held-out rows or on labelled `data`."""
        request = given(**options, dataset=None if data is None else self._stored_id(data, ref))
        return self._call(Comparison, "POST", route("models", ref, "policies", "compare"), request)

    def score(self, ref: str, data: Data, **options: Unpack[ScoreOptions]) -> JobHandle[ScoreResult]:
        """Scores any number of rows as a job. Those that cannot be scored go to its `rejects`."""
        return self._start(ref, "score", {**options, "dataset": self._stored_id(data, ref)})

    def campaign(self, ref: str, data: Data, **options: Unpack[CampaignOptions]) -> JobHandle[CampaignResult]:
        """Chooses the offers with the highest total gain within the limits. It needs `values`."""
        return self._start(ref, "campaigns", {**options, "dataset": self._stored_id(data, ref)})

    def outcomes(
        self, campaign: AnyJob, data: Data, *, where: Conditions | None = None, id_column: str | None = None
    ) -> Outcomes:
        """A campaign's uplift: what the mailed later bought, against those who were held out."""
        path = route("jobs", job_id(campaign), "outcomes")
        request = given(dataset=self._stored_id(data), where=where, id_column=id_column)
        return self._call(Outcomes, "POST", path, request)
