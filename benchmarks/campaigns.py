"""Campaign allocation on synthetic gains: the gap to HiGHS's linear optimum, and the time at scale.

python -m benchmarks.campaigns [--customers 1000 20000 2000000] [--shapes smooth tied]
"""

import argparse
import resource
import time

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from propense.decisions.campaign.allocation import allocate
from propense.decisions.campaign.problem import Limits, Problem

SHAPES = ["smooth", "tied", "segments", "correlated"]
LARGEST_FOR_HIGHS = 20_000


def synthetic_problem(customers, outputs, offers, shape, budget):
    """Capacities that bind, and optionally a budget that binds with some of them."""
    random = np.random.default_rng(0)
    gains = random.normal(size=(customers, outputs))
    if shape == "correlated":
        gains *= 0.05
    gains += random.normal(size=(customers, 1))
    gains += random.normal(-1, 0.5, outputs)
    gains = 1 / (1 + np.exp(-gains))
    if shape == "tied":
        gains = gains.round(1)
    if shape == "segments":
        gains = gains[random.integers(6, size=customers)]
    cost = random.uniform(0.2, 1.2, outputs).round(2)
    gains *= random.uniform(4, 12, outputs)
    gains -= cost
    capacity = np.floor(random.uniform(0.3, 1.2, outputs) * customers * offers / outputs)
    limits = Limits(offers, capacity, cost, round(0.7 * capacity @ cost, 2) if budget else np.inf)
    return Problem(gains.clip(0, out=gains), limits)


def linear_optimum(problem):
    """The whole problem as one linear programme, stated without the allocator's help."""
    gains, limits = problem.gains, problem.limits
    if not gains.any():
        return 0.0
    customers, outputs = gains.shape
    per_output = sparse.kron(np.ones((1, customers)), np.vstack([np.eye(outputs), limits.cost]))
    matrix = sparse.vstack([per_output, sparse.kron(sparse.eye(customers), np.ones((1, outputs)))], "csr")
    room = np.concatenate([limits.capacity, [limits.budget], np.full(customers, limits.per_customer)])
    stated = np.isfinite(room)
    solution = linprog(
        -gains.ravel() / gains.max(), matrix[stated], room[stated], bounds=(0, 1), method="highs-ipm"
    )
    return -solution.fun * gains.max()


def timed(function, problem):
    started = time.perf_counter()
    return function(problem), time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="unused: the gains are synthetic")
    parser.add_argument("--customers", type=int, nargs="+", default=[1000, 20_000, 2_000_000])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    options = parser.parse_args()
    print("| Customers x 14 | Scores | Limits | Seconds | Peak MB | Below bound | Over greedy | HiGHS |")
    print("|---|---|---|---|---|---|---|---|")
    for customers in sorted(options.customers):
        for shape in options.shapes:
            for offers, budget in [(1, False), (3, True)]:
                problem = synthetic_problem(customers, 14, offers, shape, budget)
                plan, seconds = timed(allocate, problem)
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
                peer = "not run"
                if customers <= LARGEST_FOR_HIGHS:
                    optimum, peer_seconds = timed(linear_optimum, problem)
                    peer = f"{abs(1 - plan.gain / optimum):.4%} above, in {peer_seconds:.1f} s"
                print(
                    f"| {customers:,} | {shape} | {offers} each{', a budget' * budget} | {seconds:.1f} "
                    f"| {peak:.0f} | {1 - plan.gain / plan.upper_bound:.4%} "
                    f"| {plan.gain / plan.greedy_gain - 1:.1%} | {peer} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
