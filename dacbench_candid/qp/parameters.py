"""What a controller of OSQP sees and sets, and OSQP's own rule."""

from __future__ import annotations

from collections.abc import Mapping

RHO_RANGE = (1e-6, 1e6)
LEVELS = (-12.0, 12.0)
INPUTS = ("level", "dual_over_slack", "active", "residual")
OBSERVATIONS = ("log_rho", "imbalance", "log_error", "refactorisations")


def osqp(
    seen: Mapping[str, float],
    first_rho: float = 0.1,
    tolerance: float = 5.0,
    alpha: float = 1.6,
    threshold: float = 0.3,
) -> dict[str, float]:
    """Every 50 iterations, rho moves to balance the residuals, if that takes a large factor."""
    rho = 10 ** seen["log_rho"] if seen["step"] else first_rho
    factor = 10 ** seen["imbalance"]
    if seen["step"] % 2 == 0 and not 1 / tolerance <= factor <= tolerance:
        rho *= factor
    rho = min(max(rho, RHO_RANGE[0]), RHO_RANGE[1])
    return {"rho": rho, "alpha": alpha, "threshold": threshold}
