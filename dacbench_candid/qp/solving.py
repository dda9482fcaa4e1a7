"""`solve`: OSQP under a trained controller."""

from __future__ import annotations

import inspect
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import resources
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from dacbench_candid.algorithm.formula import BIAS
from dacbench_candid.qp import parameters
from dacbench_candid.qp.problem import Problem, checked_problem

if TYPE_CHECKING:
    from dacbench_candid.qp.run import Run

CONTROLLER_FILE = "controller.json"
DEFAULT_EPS = 1e-3
DEFAULT_MAX_ITER = 4000
_ITERATIONS_A_REFACTORISATION = 10
_PATIENCE = 1500
_STOCK_TRY = 1000
"""These two count iterations."""
_WEIGHTS = [f"level.{term}" for term in (BIAS, *parameters.INPUTS)]
_CONSTANTS = list(inspect.signature(parameters.osqp).parameters)[1:]


def effort(iterations: int, refactorisations: int) -> int:
    return iterations + _ITERATIONS_A_REFACTORISATION * refactorisations


@dataclass(frozen=True)
class Solution:
    """The result of `solve`."""

    x: np.ndarray
    y: np.ndarray
    """The constraints' multipliers. Both are NaN if the problem is infeasible or unbounded."""
    status: str
    """One of OSQP's: `solved`, `solved inaccurate`, `primal infeasible`, `dual infeasible` (that
    is, unbounded), `maximum iterations reached` or `problem non convex`."""
    objective: float
    iterations: int
    refactorisations: int


@cache
def shipped_controller() -> Mapping[str, float]:
    return json.loads((resources.files(__package__) / CONTROLLER_FILE).read_bytes())["constants"]


def start(problem: Problem, eps: float, max_iter: int) -> Run:
    from dacbench_candid.qp.run import Run

    if not (isinstance(eps, Real) and 0 < eps < math.inf):
        raise ValueError(f"eps is {eps!r}; it must be a number above 0")
    if not (isinstance(max_iter, Integral) and max_iter > 0):
        raise ValueError(f"max_iter is {max_iter!r}; it must be a whole number above 0")
    return Run(problem, float(eps), int(max_iter))


def _control(run: Run, constants: Mapping[str, float], weights: np.ndarray) -> str:
    """Run to the end. A formula may cycle, so after a stall the stock solver gets one try."""
    has_a_try = bool(weights.any())
    step = 0
    while run.status is None:
        if has_a_try and run.stalled_for >= _PATIENCE:
            has_a_try = False
            run.try_the_stock_solver(_STOCK_TRY)
            continue
        seen = {"step": step, **run.observation()}
        run.advance(**parameters.osqp(seen, **constants), weights=weights)
        step += 1
    return run.status


def solve(
    P: Any,
    q: Any,
    A: Any = None,
    l: Any = None,  # noqa: E741
    u: Any = None,
    *,
    eps: float = DEFAULT_EPS,
    max_iter: int = DEFAULT_MAX_ITER,
    controller: Mapping[str, float] | None = None,
) -> Solution:
    """Minimise x'Px/2 + q'x with l <= Ax <= u.

    Args:
        P: Symmetric and positive semidefinite, or its upper triangle. Sparse or dense, as is `A`.
        q: Like `P` and `A`, it may be None if it is zero.
        l: A bound that is infinite, or at least 1e20 in size, is none.
        eps: OSQP's `eps_abs` and `eps_rel`, for the residuals and the duality gap.
        controller: The `constants` of a policy that `osqp-tuned` has trained on `qp`. What it
            leaves out is as in OSQP's own rule. By default, the shipped one.
    """
    given = shipped_controller() if controller is None else controller
    for name, value in given.items():
        if name not in _WEIGHTS + _CONSTANTS or not math.isfinite(value):
            known = ", ".join(_CONSTANTS + _WEIGHTS)
            raise ValueError(f"the controller has {name}={value}; it takes finite {known}")
    weights = np.array([given.get(name, 0.0) for name in _WEIGHTS], float)
    constants = {name: value for name, value in given.items() if name in _CONSTANTS}
    problem = checked_problem(P, q, A, l, u)
    run = start(problem, eps, max_iter)
    status = _control(run, constants, weights)
    x, y = run.solution()
    objective = float(x @ (problem.P @ x - problem.P.diagonal() * x / 2 + problem.q))
    if status.endswith("infeasible"):
        x, y = x * np.nan, y * np.nan
        objective = math.inf if status == "primal infeasible" else -math.inf
    return Solution(x, y, status, objective, run.iterations, run.refactorisations)
