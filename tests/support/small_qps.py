"""Small quadratic programs of whole numbers, and the truth about them from linear programs."""

import numpy as np
import osqp
from scipy import sparse
from scipy.optimize import linprog

from dacbench_candid.qp import solve

CERTIFICATES = ("primal infeasible", "dual infeasible")


def small_problem(seed):
    """Many are infeasible or unbounded, and many have an empty row or column."""
    rng = np.random.default_rng(seed)
    n, m = rng.integers(1, 7), rng.integers(0, 8)
    density = rng.choice([0.3, 0.6, 1])

    def entries(*shape):
        return rng.integers(-3, 4, shape) * (rng.random(shape) < density) * 1.0

    factor = entries(rng.choice([0, 0, 1, n]), n)
    A = entries(m, n)
    centres = A @ rng.integers(-2, 3, n) if rng.random() < 0.6 else rng.integers(-4, 5, m)
    lower = np.where(rng.random(m) < 0.35, -np.inf, centres - rng.integers(0, 3, m))
    upper = np.where(rng.random(m) < 0.35, np.inf, centres + rng.integers(0, 3, m))
    if rng.random() < 0.4:
        A = np.vstack([A, np.eye(n)])
        lower, upper = np.r_[lower, np.zeros(n)], np.r_[upper, np.full(n, np.inf)]
    return factor.T @ factor, entries(n), A, lower, upper


def true_statuses(P, q, A, lower, upper):
    """A problem can be both primal and dual infeasible, and then either answer is right."""
    limits = np.r_[upper, -lower]
    rows, limits = np.vstack([A, -A])[np.isfinite(limits)], limits[np.isfinite(limits)]
    point = linprog(0 * q, rows, limits, bounds=(None, None))
    ray = linprog(q, rows, 0 * limits, P, 0 * q, bounds=(-1, 1))
    holds = point.status == 2, ray.fun < -1e-7
    return {name for name, is_true in zip(CERTIFICATES, holds, strict=True) if is_true} or {
        "solved"
    }


def stock_status(P, q, A, lower, upper):
    solver = osqp.OSQP()
    solver.setup(sparse.csc_matrix(P), q, sparse.csc_matrix(A), lower, upper, verbose=False)
    return solver.solve(raise_error=False).info.status


def verdicts(seed):
    """Our status, the stock solver's, and what is wrong with ours, if anything."""
    problem = small_problem(seed)
    ours, theirs, truth = solve(*problem).status, stock_status(*problem), true_statuses(*problem)
    fault = None
    if ours not in truth and ours in ("solved", *CERTIFICATES):
        fault = "untrue"
    elif ours not in truth and theirs in truth:
        fault = "missed"
    return ours, theirs, fault
