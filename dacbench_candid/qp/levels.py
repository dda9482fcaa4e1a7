"""A constraint's level: the logarithm of its step size over the shared one, rho."""

from __future__ import annotations

import numpy as np

from dacbench_candid.compiling import compiled
from dacbench_candid.qp.equilibration import Scaled
from dacbench_candid.qp.parameters import LEVELS
from dacbench_candid.qp.residuals import TINY, Point, norm

_LOWEST, _HIGHEST = LEVELS
_FLOOR = 1e-4
_LOG_UNIT = 5.0
"""Brings `dual_over_slack` to between -2 and 2."""


@compiled
def update_levels(
    problem: Scaled,
    point: Point,
    inequalities: np.ndarray,
    weights: np.ndarray,
    levels: np.ndarray,
) -> None:
    """Apply the formula to `levels` in place. `weights` has the bias, and then follows `INPUTS`."""
    bias, of_level, of_dual_over_slack, of_active, of_residual = weights
    y = point.y
    z = point.z
    Ax = point.Ax
    lower = problem.lower
    upper = problem.upper
    per_dual = 1 / (norm(y) + TINY)
    per_slack = 1 / (norm(z) + TINY)
    per_residual = 1 / (norm(Ax - z) + TINY)
    for i in inequalities:
        slack = min(min(z[i] - lower[i], upper[i] - z[i]) * per_slack, 1.0)
        dual_over_slack = np.log((abs(y[i]) * per_dual + _FLOOR) / (slack + _FLOOR)) / _LOG_UNIT
        level = (
            bias
            + of_level * levels[i]
            + of_dual_over_slack * dual_over_slack
            + of_active * (y[i] != 0)
            + of_residual * abs(Ax[i] - z[i]) * per_residual
        )
        levels[i] = min(max(level, _LOWEST), _HIGHEST)
