"""Ruiz's equilibration, as OSQP does it. OSQP's own must be off, or it would undo our scales."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dacbench_candid.compiling import compiled, inlined
from dacbench_candid.qp.problem import Problem

_PASSES = 10
_SMALLEST_NORM = 1e-4
_LARGEST_NORM = 1e4


class Matrix(NamedTuple):
    """Compressed sparse columns, as compiled code can take them."""

    values: np.ndarray
    rows: np.ndarray
    starts: np.ndarray


class Scaled(NamedTuple):
    """The problem in units where its entries are near 1, and the factors that took it there."""

    P: Matrix
    q: np.ndarray
    A: Matrix
    lower: np.ndarray
    upper: np.ndarray
    column_factors: np.ndarray
    row_factors: np.ndarray
    objective_factor: float


def equilibrated(problem: Problem) -> Scaled:
    P, A = (
        Matrix(each.data.copy(), each.indices.view(np.uint32), each.indptr.view(np.uint32))
        for each in (problem.P, problem.A)
    )
    q = problem.q.copy()
    columns, rows, objective = _equilibrate(P, q, A, len(problem.l))
    return Scaled(P, q, A, rows * problem.l, rows * problem.u, columns, rows, objective)


@inlined
def _limited(norm: float) -> float:
    return 1.0 if norm < _SMALLEST_NORM else min(norm, _LARGEST_NORM)


@compiled
def _rescale(
    matrix: Matrix,
    by_row: np.ndarray,
    by_column: np.ndarray,
    row_norms: np.ndarray,
    column_norms: np.ndarray,
) -> None:
    """Scale the matrix in place, and set the norms to its largest entries' sizes."""
    values, rows, starts = matrix
    row_norms[:] = 0
    for column in range(len(by_column)):
        largest = 0.0
        for entry in range(starts[column], starts[column + 1]):
            row = rows[entry]
            values[entry] *= by_row[row] * by_column[column]
            size = abs(values[entry])
            largest = max(largest, size)
            row_norms[row] = max(row_norms[row], size)
        column_norms[column] = largest


@compiled
def _equilibrate(
    P: Matrix, q: np.ndarray, A: Matrix, m: int
) -> tuple[np.ndarray, np.ndarray, float]:
    """Scale the data in place. Like OSQP, measure P's columns in the upper triangle alone."""
    n = len(q)
    columns = np.ones(n)
    rows = np.ones(m)
    objective = 1.0
    by_column = np.ones(n)
    by_row = np.ones(m)
    row_norms = np.empty(m)
    norms_in_A = np.empty(n)
    norms_in_P = np.empty(n)
    unused = np.empty(n)
    _rescale(P, by_column, by_column, unused, norms_in_P)
    _rescale(A, by_row, by_column, row_norms, norms_in_A)
    for _ in range(_PASSES):
        for j in range(n):
            by_column[j] = 1 / np.sqrt(_limited(max(norms_in_P[j], norms_in_A[j])))
        for i in range(m):
            by_row[i] = 1 / np.sqrt(_limited(row_norms[i]))
        _rescale(P, by_column, by_column, unused, norms_in_P)
        _rescale(A, by_row, by_column, row_norms, norms_in_A)
        q *= by_column
        columns *= by_column
        rows *= by_row
        by_objective = 1 / _limited(max(norms_in_P.mean(), _limited(np.abs(q).max())))
        P.values[:] *= by_objective
        norms_in_P *= by_objective
        q *= by_objective
        objective *= by_objective
    return columns, rows, objective
