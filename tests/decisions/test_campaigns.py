import numpy as np
import pytest

from propense.decisions.campaign.planning import plan_campaign
from propense.decisions.terms import draw_holdout, read_terms
from propense.decisions.uplift import Trial, measure_uplift
from propense.errors import InvalidInputError
from propense.schemas.campaigns import CampaignTerms
from tests.decisions.samples import outputs_of, synthetic_holdout

OUTPUTS = outputs_of(3)
VALUES = {"d0": 20.0, "d1": 8.0, "d2": 4.0}
PEOPLE = synthetic_holdout(2000, 3)


def planned(scores=PEOPLE.scores, eligible=True, holdout=0.0, **terms):
    held_out = draw_holdout(PEOPLE.keys, holdout, seed=1)
    terms = CampaignTerms(values=VALUES, cost=1, **terms)
    return plan_campaign(OUTPUTS, terms, scores, np.broadcast_to(eligible, scores.shape), held_out), held_out


def test_the_summary_adds_up_and_only_eligible_offers_are_made():
    eligible = np.random.default_rng(0).random(PEOPLE.scores.shape) < 0.6
    campaign, _ = planned(eligible=eligible, offers_per_customer=2, exclude=["d2"], uplift=0.5, budget=400)
    offers, summary = campaign.to_send, campaign.summary
    assert eligible[offers.customers, offers.outputs].all()
    assert set(offers.outputs) == {0, 1}
    assert offers.gains == pytest.approx(offers.scores * 0.5 * np.array([20, 8])[offers.outputs] - 1)
    assert summary.expected_profit == pytest.approx(offers.gains.sum())
    assert summary.offers == summary.spend == sum(own.offers for own in summary.per_output.values()) == 400
    assert summary.shadow_prices.budget == pytest.approx(offers.gains.min(), abs=0.02)
    assert len(campaign.withheld.customers) == 0


@pytest.mark.parametrize("scores", [PEOPLE.scores, np.full((2000, 3), 0.5)], ids=["distinct", "tied"])
def test_the_holdout_uses_no_capacity_and_is_planned_alike(scores):
    campaign, held_out = planned(scores, holdout=0.2, capacity={"d0": 200, "d1": 200, "d2": 200})
    assert not held_out[campaign.to_send.customers].any()
    assert held_out[campaign.withheld.customers].all()
    assert campaign.summary.offers == 600
    assert len(campaign.withheld.customers) == pytest.approx(600 * held_out.sum() / (~held_out).sum(), abs=2)
    assert campaign.withheld.gains.mean() == pytest.approx(campaign.to_send.gains.mean(), rel=0.1)


def test_holdouts_of_two_seeds_are_unrelated():
    keys = synthetic_holdout(100_000, 1).keys
    first, second = draw_holdout(keys, 0.1, seed=0), draw_holdout(keys, 0.1, seed=1)
    assert first.mean() == pytest.approx(0.1, abs=0.004)
    assert (first & second).mean() == pytest.approx(0.01, abs=0.002)
    assert np.array_equal(draw_holdout(keys[::-1], 0.1, seed=0), first[::-1])


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({"budget": 5}, "Give the `cost`"),
        ({"capacity": {"toys": 1}}, "'toys'"),
        ({"exclude": list(VALUES)}, "no output"),
    ],
)
def test_senseless_terms_are_refused(terms, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read_terms(CampaignTerms(values=VALUES, **terms), OUTPUTS)


def trial(random, customers, rate, uplift):
    """Two offers each, which succeed or fail together."""
    scores = random.uniform(0.5 * rate, 1.5 * rate, customers)
    bought = random.random(customers) < scores * (0.8 + uplift)
    owners = np.arange(customers).repeat(2)
    return Trial(owners, owners * 0, scores[owners], bought[owners] * 1.0, np.zeros(len(owners), bool))


@pytest.mark.parametrize(("held_out", "rate", "uplift"), [(300, 0.4, 0.3), (300, 0.4, 0), (60, 0.03, 0)])
def test_intervals_cover_a_planted_uplift(held_out, rate, uplift):
    random = np.random.default_rng(0)
    intervals = [
        measure_uplift(
            OUTPUTS, trial(random, 1500, rate, uplift), trial(random, held_out, rate, 0), []
        ).interval
        for _ in range(300)
    ]
    covered = np.mean([interval.low <= uplift <= interval.high for interval in intervals])
    assert 0.92 <= covered <= (0.98 if rate > 0.1 else 1)
    assert np.mean([interval.mean for interval in intervals]) == pytest.approx(uplift, abs=0.004 / rate)


def test_a_side_of_one_customer_measures_nothing():
    random = np.random.default_rng(0)
    outcomes = measure_uplift(OUTPUTS, trial(random, 50, 0.4, 0), trial(random, 1, 0.4, 0), [])
    assert outcomes.uplift is None
    assert "Too few" in outcomes.verdict
