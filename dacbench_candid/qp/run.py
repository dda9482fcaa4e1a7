"""The stock OSQP, run in slices, with a step size for each constraint.

Its interface has one step size, rho. But to scale a row of A, l and u by s is the same as to
multiply that row's step size by s².
"""

from __future__ import annotations

import math
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse

from dacbench_candid.qp import residuals, stock
from dacbench_candid.qp.equilibration import equilibrated
from dacbench_candid.qp.levels import update_levels
from dacbench_candid.qp.parameters import INPUTS, RHO_RANGE
from dacbench_candid.qp.problem import Problem, checked_problem

SLICE = 25
"""Iterations between two decisions. OSQP checks for termination as often."""
_SLICES_BETWEEN_CERTIFICATES = 4
_OWN_RHO = 0.1
"""OSQP's default. Any other would make its set-up factorise twice."""
_EQUALITY_WIDTH = 1e-4
_EQUALITY_FACTOR = 1e3
_STEP_SIZES = (1e-6, 1e9)
_SLICE_SETTINGS = {"eps_abs": 1e30, "scaling": 0, "adaptive_rho": False, "rho_is_vec": False}
"""With this tolerance OSQP calls every slice solved, and so always hands over its iterate.

Otherwise it would discard the iterate at any certificate, even one that is only rounding error.
`Run` judges the iterates itself, in the problem's own units.
"""
_EXACT_CERTIFICATES = {"eps_prim_inf": 1e-300, "eps_dual_inf": 1e-300}
"""The default tolerances would make OSQP call some badly scaled feasible problems infeasible."""
_INACCURATE = 10


@cache
def _compile_kernels() -> None:
    """Compile those that a short solve does not reach, so that no later solve stops for them."""
    scaled = equilibrated(checked_problem([[1]], [1], [[1]], [0], [1]))
    point = residuals.measured(scaled, np.zeros(1), np.zeros(1), np.ones(1))
    update_levels(scaled, point, np.arange(1), np.zeros(1 + len(INPUTS)), np.zeros(1))
    residuals.is_infeasible(scaled, point, point.y)
    residuals.is_unbounded(scaled, point, point.x)


class Run:
    """One solve. Call `advance` until there is a `status`, which is in OSQP's words."""

    def __init__(self, problem: Problem, eps: float, max_iter: int) -> None:
        _compile_kernels()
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
        self._solver: Any = None
        self._point = residuals.measured(
            scaled, np.zeros(len(problem.q)), self._levels.copy(), self._kinds
        )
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
        """Return x and y in the problem's own units."""
        scaled = self._scaled
        y = self._point.y * scaled.row_factors / scaled.objective_factor
        return self._point.x * scaled.column_factors, y

    def advance(self, rho: float, alpha: float, threshold: float, weights: np.ndarray) -> None:
        """Run a slice. Step sizes change only if their logs move by `threshold` on average."""
        if self._solver is None:
            self._rho = rho
            self._solver = self._set_up(alpha)
        else:
            self._adapt(rho, threshold, weights)
        count = min(SLICE, self._max_iter - self.iterations)
        if alpha != self._alpha or count < SLICE:
            self._alpha = alpha
            self._solver.update_settings(alpha=alpha, max_iter=count)
        result = stock.run(self._solver)
        self.iterations += count
        if result.x is None:
            self.status = result.info.status
            return
        earlier = self._point
        self._point = residuals.measured(
            self._scaled, result.x.copy(), result.y * self._scales, self._own_rho * self._scales**2
        )
        if self._point.error < self._mark / 2:
            self._mark = self._point.error
            self._marked_at = self.iterations
        is_due = self.iterations % (SLICE * _SLICES_BETWEEN_CERTIFICATES) == 0
        if self._point.error >= self._eps and (is_due or self.iterations == self._max_iter):
            self.status = self._certified(self._point.x - earlier.x, self._point.y - earlier.y)
        self.status = self.status or self._status()

    @property
    def stalled_for(self) -> int:
        """The iterations since the error last halved."""
        return self.iterations - self._marked_at

    def try_the_stock_solver(self, most: int) -> None:
        """Run it from the start, for up to `most` iterations. If it fails, this run goes on."""
        count = min(most, self._max_iter - self.iterations)
        tolerances = {"eps_abs": self._eps, "eps_rel": self._eps, **_EXACT_CERTIFICATES}
        result = stock.run(stock.set_up(*self._problem, max_iter=count, **tolerances))
        self.iterations += result.info.iter
        self.refactorisations += 1 + result.info.rho_updates
        scaled = self._scaled
        if result.x is not None:
            x = result.x / scaled.column_factors
            y = result.y * scaled.objective_factor / scaled.row_factors
            point = residuals.measured(scaled, x, y, result.info.rho_estimate * self._kinds)
            if point.error < self._eps:
                self._point = point
        elif result.info.status.startswith("primal infeasible"):
            direction = result.prim_inf_cert / scaled.row_factors
            self.status = self._certified(np.zeros(len(scaled.q)), direction)
        elif result.info.status.startswith("dual infeasible"):
            direction = result.dual_inf_cert / scaled.column_factors
            self.status = self._certified(direction, np.zeros(len(scaled.lower)))
        self.status = self.status or self._status()

    def _rows(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return A's values, l and u, in the scales that give the wanted step sizes."""
        step_sizes = (self._rho * self._kinds * np.exp(self._applied)).clip(*_STEP_SIZES)
        scales = self._scales = np.sqrt(step_sizes / self._own_rho)
        scaled = self._scaled
        values = scaled.A.values * scales.take(self._problem.A.indices)
        return values, scaled.lower * scales, scaled.upper * scales

    def _set_up(self, alpha: float) -> Any:
        values, lower, upper = self._rows()
        P, A = (
            sparse.csc_matrix((own, pattern.indices, pattern.indptr), pattern.shape)
            for own, pattern in (
                (self._scaled.P.values, self._problem.P),
                (values, self._problem.A),
            )
        )
        self._alpha = alpha
        data = P, self._scaled.q, A, lower, upper
        return stock.set_up(*data, alpha=alpha, max_iter=SLICE, **_SLICE_SETTINGS)

    def _adapt(self, rho: float, threshold: float, weights: np.ndarray) -> None:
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

    def _certified(self, of_x: np.ndarray, of_y: np.ndarray) -> str | None:
        """Return what these directions prove. A residual within the tolerance is no fault."""
        point = self._point
        if point.own_primal >= self._eps and residuals.is_infeasible(self._scaled, point, of_y):
            return "primal infeasible"
        if point.own_dual >= self._eps and residuals.is_unbounded(self._scaled, point, of_x):
            return "dual infeasible"
        return None

    def _status(self) -> str | None:
        error = self._point.error
        if error < self._eps:
            return "solved"
        if error == math.inf:
            return "problem non convex"
        if self.iterations < self._max_iter:
            return None
        is_close = error < _INACCURATE * self._eps
        return "solved inaccurate" if is_close else "maximum iterations reached"
