"""Routes from scores to decisions: the policy contest, batch scoring, campaigns and their outcomes."""

from fastapi import APIRouter, Response

from propense.api.dependencies import Actor, JobCaller, Ref, TheService, TheStore, accepted
from propense.features import campaigns, contest, outcomes, scoring
from propense.schemas.campaigns import CampaignRequest, Outcomes, OutcomesRequest
from propense.schemas.contest import CompareRequest, Comparison
from propense.schemas.jobs import Job
from propense.schemas.scoring import ScoreRequest

router = APIRouter(prefix="/v1", tags=["Decisions"])


@router.post("/models/{ref}/policies/compare")
async def compare_policies(
    ref: Ref, actor: Actor, service: TheService, request: CompareRequest | None = None
) -> Comparison:
    """Tunes each policy and picks the winner on validation rows, then reports them all on test rows."""
    return await service.helpers.once(contest.compare_policies, actor, ref, request or CompareRequest())


@router.post("/models/{ref}/score", status_code=202)
def score(ref: Ref, request: ScoreRequest, response: Response, caller: JobCaller, store: TheStore) -> Job:
    """Scores a dataset in the background. The job's output keeps the order of its rows."""
    return accepted(scoring.submit_scoring(store, caller, ref, request), response)


@router.post("/models/{ref}/campaigns", status_code=202)
def plan_campaign(
    ref: Ref, request: CampaignRequest, response: Response, caller: JobCaller, store: TheStore
) -> Job:
    """Chooses the offers with the highest total gain within the limits. The job's output lists them."""
    return accepted(campaigns.submit_campaign(store, caller, ref, request), response)


@router.post("/jobs/{job_id}/outcomes")
async def measure_outcomes(job_id: str, request: OutcomesRequest, service: TheService) -> Outcomes:
    """Measures a campaign's uplift on a later dataset: those who were mailed against those held out."""
    return await service.helpers.once(outcomes.measure_outcomes, job_id, request)
