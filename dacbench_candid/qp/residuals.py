"""How far a point is from a solution, and whether a direction proves that there is none."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dacbench_candid.compiling import compiled
from dacbench_candid.qp.equilibration import Matrix, Scaled

TINY = 1e-30
_ROUNDING = 1e-14
_CERTIFICATE_TOLERANCE = 1e-4
_REACH = 100.0
"""A certificate must rule out all points up to so many times the present one's size."""


class Point(NamedTuple):
    """An iterate in equilibrated units. z is where Ax should be: at its bound, if y is not 0."""

    x: np.ndarray
    y: np.ndarray
    z: np.ndarray
    Ax: np.ndarray
    error: float
    """The least tolerance at which OSQP's three criteria hold in the problem's own units."""
    primal: float
    dual: float
    """The two relative residuals, which OSQP's rule balances."""
    own_primal: float
    own_dual: float
    """The two absolute residuals, in the problem's own units."""


@compiled
def norm(vector: np.ndarray) -> float:
    largest = 0.0
    for value in vector:
        largest = max(largest, abs(value))
    return largest


@compiled
def _products(A: Matrix, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return Ax and A'y."""
    values, rows, starts = A
    forward = np.zeros(len(y))
    backward = np.empty(len(x))
    for column in range(len(x)):
        total = 0.0
        factor = x[column]
        for entry in range(starts[column], starts[column + 1]):
            forward[rows[entry]] += values[entry] * factor
            total += values[entry] * y[rows[entry]]
        backward[column] = total
    return forward, backward


@compiled
def _symmetric_product(triangle: Matrix, x: np.ndarray) -> np.ndarray:
    values, rows, starts = triangle
    product, mirrored = _products(triangle, x, x)
    for column in range(len(x)):
        last = np.int64(starts[column + 1]) - 1
        product[column] += mirrored[column]
        if last >= starts[column] and rows[last] == column:
            product[column] -= values[last] * x[column]
    return product


@compiled
def _support(problem: Scaled, y: np.ndarray) -> float:
    """Return the most that y'z can be within the bounds. Zero the entries of y that face none."""
    lower = problem.lower
    upper = problem.upper
    total = 0.0
    for i in range(len(y)):
        bound = upper[i] if y[i] > 0 else lower[i]
        if abs(bound) < np.inf:
            total += y[i] * bound
        else:
            y[i] = 0.0
    return total


@compiled
def measured(problem: Scaled, x: np.ndarray, y: np.ndarray, step_sizes: np.ndarray) -> Point:
    q = problem.q
    Ax, Aty = _products(problem.A, x, y)
    # OSQP leaves an inactive row's multiplier at the rounding error of its step.
    y *= np.abs(y) > _ROUNDING * (norm(y) + step_sizes * np.abs(Ax))
    support = _support(problem, y)
    Px = _symmetric_product(problem.P, x)

    z = np.empty(len(y))
    primal = primal_size = own_primal = own_primal_size = 0.0
    for i in range(len(y)):
        lower = problem.lower[i]
        upper = problem.upper[i]
        z[i] = upper if y[i] > 0 else lower if y[i] < 0 else min(max(Ax[i], lower), upper)
        unit = 1 / problem.row_factors[i]
        primal = max(primal, abs(Ax[i] - z[i]))
        primal_size = max(primal_size, max(abs(Ax[i]), abs(z[i])))
        own_primal = max(own_primal, abs(Ax[i] - z[i]) * unit)
        own_primal_size = max(own_primal_size, abs(Ax[i]) * unit)

    dual = dual_size = own_dual = own_dual_size = quadratic = linear = 0.0
    for j in range(len(x)):
        residual = abs(Px[j] + q[j] + Aty[j])
        size = max(abs(Px[j]), max(abs(q[j]), abs(Aty[j])))
        unit = 1 / (problem.column_factors[j] * problem.objective_factor)
        dual = max(dual, residual)
        dual_size = max(dual_size, size)
        own_dual = max(own_dual, residual * unit)
        own_dual_size = max(own_dual_size, size * unit)
        quadratic += x[j] * Px[j]
        linear += x[j] * q[j]

    gap_size = max(abs(quadratic), abs(linear), abs(support))
    gap = abs(quadratic + linear + support) / (problem.objective_factor + gap_size)
    error = max(own_primal / (1 + own_primal_size), own_dual / (1 + own_dual_size), gap)
    if not np.isfinite(gap + Aty.sum()):
        error = np.inf
    primal /= primal_size + TINY
    dual /= dual_size + TINY
    return Point(x, y, z, Ax, error, primal, dual, own_primal, own_dual)


@compiled
def is_infeasible(problem: Scaled, now: Point, direction: np.ndarray) -> bool:
    """Test whether a direction of y proves that no x meets the constraints.

    OSQP's test alone also fires on badly scaled feasible problems, so the proof must reach far.
    """
    change = direction.copy()
    support = _support(problem, change)
    if support >= 0:
        return False
    _, leftover = _products(problem.A, now.x, change)
    limit = _CERTIFICATE_TOLERANCE * norm(change * problem.row_factors)
    doubt = norm(leftover) * (1 + np.abs(now.x).sum()) + _ROUNDING * np.abs(change * now.z).sum()
    return _REACH * doubt < -support and norm(leftover / problem.column_factors) < limit


@compiled
def is_unbounded(problem: Scaled, now: Point, direction: np.ndarray) -> bool:
    """Test whether the objective falls for ever in a direction of x, with the same precaution."""
    descent = -(problem.q * direction).sum()
    if descent <= 0:
        return False
    bend = _symmetric_product(problem.P, direction)
    moves, _ = _products(problem.A, direction, now.y)
    blocked = moves * np.isfinite(np.where(moves > 0, problem.upper, problem.lower))
    limit = _CERTIFICATE_TOLERANCE * norm(direction * problem.column_factors)
    doubt = abs((bend * now.x).sum()) + norm(bend) + norm(blocked) * (1 + np.abs(now.y).sum())
    doubt += _ROUNDING * np.abs(problem.q * direction).sum()
    return (
        _REACH * doubt < descent
        and norm(bend / problem.column_factors) < limit * problem.objective_factor
        and norm(blocked / problem.row_factors) < limit
    )
