"""Solves the problem exactly with HiGHS, for a few thousand customers at most."""

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linprog, milp

from propense.decisions.campaign.problem import Problem
from propense.schemas.arrays import Floats, Mask

NUDGE = 1e-4
"""Where a limit is met exactly, any price from the first offer left out to the last one in would do. A little
more room picks the former, which is what one more unit would earn."""
MOST_NODES = 200
"""A count and not a time, so that the same input gives the same plan on a busy machine."""


def solve_in_shares(problem: Problem) -> tuple[Floats, Floats]:
    """The best plan if offers could be split (few are), and the limits' prices."""
    plan, limits = np.zeros(problem.gains.shape), problem.limits
    if not problem.gains.any():
        return plan, np.zeros(len(limits.amounts))
    gains, matrix, room = _programme(problem)
    room[: len(limits.amounts)] += NUDGE
    solution = linprog(  # type: ignore[call-overload]  # The stubs lack sparse matrices.
        -gains / gains.mean(), A_ub=matrix, b_ub=room, bounds=(0, 1), method="highs-ipm"
    )
    assert solution.x is not None, solution.message
    plan[problem.gains > 0] = solution.x
    return plan, np.maximum(-solution.ineqlin.marginals[: len(limits.amounts)] * gains.mean(), 0)


def solve_in_whole_offers(problem: Problem, gap: float) -> Mask:
    """Stops once no plan can be better by more than the share `gap`."""
    plan = np.zeros(problem.gains.shape, np.bool_)
    if not problem.gains.any():
        return plan
    gains, matrix, room = _programme(problem)
    solution = milp(
        -gains / gains.mean(),
        integrality=np.ones(len(gains), np.intp),
        bounds=Bounds(0.0, 1.0),
        constraints=LinearConstraint(matrix, ub=room),
        options={"presolve": False, "node_limit": MOST_NODES, "mip_rel_gap": gap},
    )
    if solution.x is not None:
        plan[problem.gains > 0] = solution.x > 0.5
    return plan


def _programme(problem: Problem) -> tuple[Floats, sparse.csr_array, Floats]:
    """One variable per offer that gains; one constraint per limit, then one per customer."""
    limits = problem.limits
    customers, outputs = np.nonzero(problem.gains)
    own = sparse.csr_array(
        (np.ones(len(customers)), (customers, np.arange(len(customers)))),
        shape=(len(problem.gains), len(customers)),
    )
    matrix = sparse.vstack([sparse.csr_array(limits.usage)[:, outputs], own], format="csr")
    room = np.append(limits.amounts, np.full(len(problem.gains), limits.per_customer))
    return problem.gains[customers, outputs], matrix, room
