from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.campaigns import SHAPES, linear_optimum, synthetic_problem
from propense.decisions.campaign import greedy
from propense.decisions.campaign.allocation import allocate
from propense.decisions.campaign.problem import Limits, Problem


def assert_within_limits(problem, plan):
    limits, counts = problem.limits, plan.sum(axis=0)
    assert (plan.sum(axis=1) <= limits.per_customer).all()
    assert (counts <= limits.capacity).all()
    spend = sum(int(count) * Decimal(str(cost)) for count, cost in zip(counts, limits.cost, strict=True))
    assert spend <= Decimal(str(limits.budget))
    assert (problem.gains[plan] > 0).all()


@st.composite
def small_problems(draw):
    customers, width = draw(st.sampled_from([0, 1, 4, 25])), draw(st.integers(1, 4))
    random = np.random.default_rng(draw(st.integers(0, 999)))
    gains = random.normal(1, 1, (customers, width)).round(draw(st.sampled_from([0, 6]))).clip(0)
    capacity, cost = random.choice([0, 1, 3, 10, np.inf], width), random.choice([0, 0.1, 0.7, 3], width)
    budget = draw(st.sampled_from([0, 0.3, 2.1, 10, np.inf]))
    scale = draw(st.sampled_from([1e-9, 1, 1e12]))
    return Problem(gains * scale, Limits(draw(st.integers(1, 5)), capacity, cost, budget))


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, deadline=None, max_examples=80)
@given(small_problems())
def test_limits_hold_and_the_bound_is_the_linear_optimum(problem):
    allocation = allocate(problem)
    assert_within_limits(problem, allocation.plan)
    assert allocation.greedy_gain <= allocation.gain <= allocation.upper_bound
    noise = 1e-6 * problem.gains.sum()
    assert allocation.upper_bound == pytest.approx(linear_optimum(problem), abs=noise)
    if problem.limits.budget == np.inf:
        assert allocation.gain == pytest.approx(allocation.upper_bound, abs=noise)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("customers", "offers", "budget"), [(1000, 3, True), (7000, 1, False), (7000, 2, True)]
)
def test_plans_are_within_a_thousandth_of_highs(shape, customers, offers, budget):
    problem = synthetic_problem(customers, 5, offers, shape, budget)
    allocation, optimum = allocate(problem), linear_optimum(problem)
    assert_within_limits(problem, allocation.plan)
    assert 0.999 * optimum <= allocation.gain <= optimum * (1 + 1e-9)
    assert optimum * (1 - 1e-9) <= allocation.upper_bound <= 1.001 * optimum


@pytest.mark.parametrize("customers", [300, 30_000])
def test_a_shadow_price_is_what_one_more_unit_earns(customers):
    problem = synthetic_problem(customers, 3, 1, "smooth", budget=False)
    problem = Problem(problem.gains, replace(problem.limits, capacity=problem.limits.capacity * [1, 1, 0]))
    before = allocate(problem)
    for output, more in enumerate(np.eye(3)):
        wider = replace(problem.limits, capacity=problem.limits.capacity + more)
        earned = allocate(Problem(problem.gains, wider)).gain - before.gain
        assert before.prices[output] == pytest.approx(earned, abs=1e-3)


def test_a_budget_buys_exactly_what_its_decimals_allow():
    gains = np.array([[5.0], [4], [3], [2], [1]])
    allocation = allocate(Problem(gains, Limits(1, np.array([np.inf]), np.array([0.1]), 0.3)))
    assert allocation.gain == 12
    assert allocation.prices[-1] == pytest.approx(2 / 0.1)


def test_planning_beats_greed_where_the_best_customer_has_a_second_choice():
    allocation = allocate(Problem(np.array([[10.0, 9], [8, 1]]), Limits(1, np.ones(2), np.zeros(2))))
    assert (allocation.gain, allocation.greedy_gain) == (17, 11)


@pytest.mark.parametrize("offers", [1, 3])
def test_greedy_filling_follows_its_plain_rule(offers, monkeypatch):
    monkeypatch.setattr(greedy, "OFFERS_AT_ONCE", 100)
    problem = synthetic_problem(300, 5, offers, "smooth", budget=True)
    limits, plan = problem.limits, np.zeros(problem.gains.shape, bool)
    for pair in sorted(zip(*problem.gains.nonzero(), strict=True), key=lambda pair: -problem.gains[pair]):
        plan[pair] = True
        left = limits.after(plan.sum(axis=0))
        plan[pair] = plan[pair[0]].sum() <= offers and left.capacity.min() >= 0 and left.budget >= 0
    assert np.array_equal(greedy.fill_greedily(problem), plan)
