"""Calls to the stock OSQP, with every outcome read."""

from __future__ import annotations

import contextlib
import io
from typing import Any

from scipy import sparse

try:
    import osqp
except ModuleNotFoundError:
    raise ModuleNotFoundError(
        'quadratic programs need osqp: run `pip install ".[qp]"` in the checkout', name="qp"
    ) from None

_WITH_A_POINT = ("solved", "solved inaccurate", "maximum iterations reached")


def set_up(*data: Any, **settings: Any) -> osqp.OSQP:
    """Return a quiet solver for P, q, A, l and u."""
    solver = osqp.OSQP(algebra="builtin")
    solver.setup(*data, verbose=False, **settings)
    return solver


def run(solver: osqp.OSQP) -> Any:
    """Return the solver's result. Its x and y are None if it ended without a point."""
    result = solver.solve(raise_error=False)
    if result.info.status_val == osqp.SolverStatus.OSQP_SIGINT:  # It takes the signal for itself.
        raise KeyboardInterrupt
    if result.info.status not in _WITH_A_POINT:  # It has filled both with 2143289344, not NaN.
        result.x = None
        result.y = None
    return result


def is_positive_definite(triangle: sparse.csc_matrix) -> bool:
    """Let OSQP factorise the matrix. Unlike SciPy's, its ordering is quick on dense rows."""
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # It prints its errors.
            set_up(triangle, None, None, None, None, scaling=0, sigma=1e-300)
    except osqp.OSQPException as error:
        if error == osqp.SolverError.OSQP_MEM_ALLOC_ERROR:
            raise MemoryError("there is not enough memory to factorise P") from None
        return False
    return True
