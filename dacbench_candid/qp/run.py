"""The stock OSQP, run in slices, with a step size for each constraint.

Its interface has one step size, rho. But to scale a row of A, l and u by s is the same as to
multiply that row's step size by s².
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy import sparse

from dacbench_candid.qp import residuals
from dacbench_candid.qp.equilibration import equilibrated
from dacbench_candid.qp.levels import update_levels
from dacbench_candid.qp.parameters import RHO_RANGE
from dacbench_candid.qp.problem import Problem

try:
    import osqp
except ModuleNotFoundError:
    raise ModuleNotFoundError(
        'quadratic programs need osqp: run `pip install ".[qp]"` in the checkout', name="qp"
    ) from None

SLICE = 25
"""Iterations between two decisions. OSQP checks for termination as often."""
_SLICES_BETWEEN_CERTIFICATES = 4
_OWN_RHO = 0.1
"""OSQP's default. Any other would make its set-up factorise twice."""
_EQUALITY_WIDTH = 1e-4
_EQUALITY_FACTOR = 1e3
_STEP_SIZES = (1e-6, 1e9)
_NEVER_ENDING = {
    "verbose": False,
    **dict.fromkeys(("eps_abs", "eps_rel", "eps_prim_inf", "eps_dual_inf"), 1e-300),
}
_SETTINGS = {**_NEVER_ENDING, "scaling": 0, "adaptive_rho": False, "rho_is_vec": False}
_INACCURATE = 10


def _solved(solver: osqp.OSQP) -> Any:
    result = solver.solve(raise_error=False)
    if result.info.status_val == osqp.SolverStatus.OSQP_SIGINT:  # It takes the signal for itself.
        raise KeyboardInterrupt
    return result


class Run:
    """Call `advance` until there is a `status`, which is one of OSQP's."""

    def __init__(self, problem: Problem, eps: float, max_iter: int) -> None:
        self._problem = problem
        self._eps = eps
        self._max_iter = max_iter
        scaled = self._scaled = equilibrated(problem)
        is_equality = scaled.upper - scaled.lower < _EQUALITY_WIDTH
        is_free = np.isinf(scaled.lower) & np.isinf(scaled.upper)
        self._inequalities = np.flatnonzero(~is_equality & ~is_free)
        self._kinds = np.where(is_equality, _EQUALITY_FACTOR, 1.0 * ~is_free)
        self._levels = np.zeros(len(problem.l))
        self._applied = self._levels.copy()
        self._rho = _OWN_RHO
        self._own_rho = _OWN_RHO
        self._alpha = math.nan
        self._solver: osqp.OSQP | None = None
        self._point = residuals.measured(
            scaled, np.zeros(len(problem.q)), self._levels.copy(), self._kinds
        )
        self._earlier = self._point
        self._mark = math.inf
        self._marked_at = 0
        self.iterations = 0
        self.refactorisations = 0
        self.status: str | None = None

    def observation(self) -> dict[str, float]:
        point = self._point
        ratio = (point.primal + residuals.TINY) / (point.dual + residuals.TINY)
        return {
            "log_rho": math.log10(self._rho),
            "imbalance": min(max(math.log10(ratio) / 2, -6), 6) if self.iterations else 0.0,
            "log_error": math.log10(min(max(point.error / self._eps, 1), 1e12)),
            "refactorisations": self.refactorisations,
        }

    def solution(self) -> tuple[np.ndarray, np.ndarray]:
        """x and y in the problem's own units."""
        scaled = self._scaled
        y = self._point.y * scaled.row_factors / scaled.objective_factor
        return self._point.x * scaled.column_factors, y

    def advance(self, rho: float, alpha: float, threshold: float, weights: np.ndarray) -> None:
        """One slice. Step sizes change only if their logarithms move by `threshold` on average."""
        if self._solver is None:
            self._rho = rho
            self._solver = self._set_up(alpha)
        else:
            self._adapt(rho, threshold, weights)
        count = min(SLICE, self._max_iter - self.iterations)
        if alpha != self._alpha or count < SLICE:
            self._alpha = alpha
            self._solver.update_settings(alpha=alpha, max_iter=count)
        result = _solved(self._solver)
        self.iterations += count
        self._earlier = self._point
        self._point = residuals.measured(
            self._scaled, result.x.copy(), result.y * self._scales, self._own_rho * self._scales**2
        )
        if self._point.error < self._mark / 2:
            self._mark = self._point.error
            self._marked_at = self.iterations
        self.status = self._status()

    @property
    def stalled_for(self) -> int:
        """The iterations since the error last halved."""
        return self.iterations - self._marked_at

    def try_the_stock_solver(self, most: int) -> None:
        """From the start, for so many of the iterations that are left. If it fails, we go on."""
        solver = osqp.OSQP(algebra="builtin")
        tolerances = {"eps_abs": self._eps, "eps_rel": self._eps}
        count = min(most, self._max_iter - self.iterations)
        solver.setup(*self._problem, max_iter=count, **{**_NEVER_ENDING, **tolerances})
        result = _solved(solver)
        self.iterations += result.info.iter
        self.refactorisations += 1 + result.info.rho_updates
        scaled = self._scaled
        y = result.y * scaled.objective_factor / scaled.row_factors
        point = residuals.measured(
            scaled, result.x / scaled.column_factors, y, result.info.rho_estimate * self._kinds
        )
        if point.error < self._eps:
            self._point = point
        self.status = self._status()

    def _rows(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A's values, l and u, in the scales that give the wanted step sizes."""
        step_sizes = (self._rho * self._kinds * np.exp(self._applied)).clip(*_STEP_SIZES)
        scales = self._scales = np.sqrt(step_sizes / self._own_rho)
        scaled = self._scaled
        values = scaled.A.values * scales.take(self._problem.A.indices)
        return values, scaled.lower * scales, scaled.upper * scales

    def _set_up(self, alpha: float) -> osqp.OSQP:
        values, lower, upper = self._rows()
        P, A = (
            sparse.csc_matrix((own, pattern.indices, pattern.indptr), pattern.shape)
            for own, pattern in (
                (self._scaled.P.values, self._problem.P),
                (values, self._problem.A),
            )
        )
        solver = osqp.OSQP(algebra="builtin")
        self._alpha = alpha
        solver.setup(P, self._scaled.q, A, lower, upper, alpha=alpha, max_iter=SLICE, **_SETTINGS)
        return solver

    def _adapt(self, rho: float, threshold: float, weights: np.ndarray) -> None:
        assert self._solver is not None
        update_levels(self._scaled, self._point, self._inequalities, weights, self._levels)
        shift = abs(math.log(rho / self._rho))
        move = np.abs(self._levels - self._applied).sum() / max(1, len(self._inequalities))
        if max(shift, move) <= threshold:
            return
        self.refactorisations += 1
        own_rho = self._own_rho * rho / self._rho
        self._rho = rho
        if not move and RHO_RANGE[0] <= own_rho <= RHO_RANGE[1]:
            self._own_rho = own_rho
            self._solver.update_settings(rho=own_rho)
            return
        self._applied = self._levels.copy()
        values, lower, upper = self._rows()
        self._solver.update(Ax=values, l=lower, u=upper)
        self._solver.warm_start(x=self._point.x, y=self._point.y / self._scales)

    def _status(self) -> str | None:
        error = self._point.error
        is_last = self.iterations == self._max_iter
        if error < self._eps:
            return "solved"
        if error == math.inf:
            return "problem non convex"
        if is_last or self.iterations % (SLICE * _SLICES_BETWEEN_CERTIFICATES) == 0:
            if residuals.is_infeasible(self._scaled, self._earlier, self._point):
                return "primal infeasible"
            if residuals.is_unbounded(self._scaled, self._earlier, self._point):
                return "dual infeasible"
        if not is_last:
            return None
        is_close = error < _INACCURATE * self._eps
        return "solved inaccurate" if is_close else "maximum iterations reached"
