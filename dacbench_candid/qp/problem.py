"""A quadratic program's data: checking it, and reading it from a file."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

NO_BOUND = 1e20
"""A bound of this size or more is none, as in the files of the Maros-Meszaros set."""
_ASYMMETRY = 1e-9
_CURVATURE_ERROR = 1e-4
"""Of P's diagonal. Data that was written with few digits is only nearly convex."""
_ROUNDING = 1e-12


class Problem(NamedTuple):
    """Minimise x'Px/2 + q'x with l <= Ax <= u. P is its upper triangle; a missing bound is inf."""

    P: sparse.csc_matrix
    q: np.ndarray
    A: sparse.csc_matrix
    l: np.ndarray  # noqa: E741
    u: np.ndarray


def checked_problem(P: Any, q: Any, A: Any, lower: Any, upper: Any) -> Problem:
    """A copy of the data, which may be in any form that `osqp` takes, or dense."""
    q = _vector("q", q)
    if not len(q) or not np.isfinite(q).all():
        raise ValueError("q must have a finite number for each variable")
    P = _matrix("P", (len(q), len(q)) if P is None else P)
    A = _matrix("A", (0, len(q)) if A is None else A)
    if P.shape != (len(q), len(q)):
        raise ValueError(f"P has the shape {P.shape}, but q has {len(q)} entries")
    if A.shape[1] != len(q):
        raise ValueError(f"A has {A.shape[1]} columns, but q has {len(q)} entries")
    lower = _bounds("l", lower, A.shape[0], -np.inf)
    upper = _bounds("u", upper, A.shape[0], np.inf)
    if (crossed := np.flatnonzero(lower > upper)).size:
        row = crossed[0]
        raise ValueError(f"l is above u in row {row}: {lower[row]:g} > {upper[row]:g}")
    P = _upper_triangle(P)
    if not _is_convex(P):
        raise ValueError("P is not positive semidefinite, so the problem is not convex")
    return Problem(P, q, A, lower, upper)


def read_problem(path: str | Path) -> Problem:
    """From a MATLAB file with the variables P, q, A, l and u."""
    from scipy.io import loadmat

    with Path(path).open("rb") as file:
        try:
            content = loadmat(file)
        except Exception as error:  # SciPy has no one error for a file of another kind.
            raise ValueError(f"{path} is no MATLAB file of version 7 or below: {error}") from None
    if missing := [name for name in Problem._fields if name not in content]:
        raise ValueError(f"{path} lacks {', '.join(missing)}; a problem has P, q, A, l and u")
    try:
        return checked_problem(*(content[name] for name in Problem._fields))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _vector(name: str, given: Any) -> np.ndarray:
    array = given.toarray() if sparse.issparse(given) else np.asarray(given)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    if sum(length > 1 for length in array.shape) > 1:
        raise ValueError(f"{name} has the shape {array.shape}; it must be a vector")
    return array.astype(float).ravel()


def _bounds(name: str, given: Any, rows: int, missing: float) -> np.ndarray:
    bounds = np.full(rows, missing) if given is None else _vector(name, given)
    if len(bounds) != rows:
        raise ValueError(f"{name} has {len(bounds)} entries, but A has {rows} rows")
    outwards = bounds * np.sign(missing)
    if (broken := np.flatnonzero(~(outwards > -NO_BOUND))).size:
        raise ValueError(f"{name} is {bounds[broken[0]]} in row {broken[0]}")
    bounds[outwards >= NO_BOUND * (1 - 1e-6)] = missing  # It may have been in single precision.
    return bounds


def _matrix(name: str, given: Any) -> sparse.csc_matrix:
    try:
        matrix = sparse.csc_matrix(given, copy=True)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is no matrix of numbers: {error}") from None
    if matrix.dtype.kind not in "biuf" or not np.isfinite(matrix.data).all():
        raise ValueError(f"{name} must hold finite real numbers")
    matrix.data = matrix.data.astype(float, copy=False)
    matrix.indices = matrix.indices.astype(np.int32, copy=False)
    matrix.indptr = matrix.indptr.astype(np.int32, copy=False)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def _columns(matrix: sparse.csc_matrix) -> np.ndarray:
    """Of each stored entry."""
    return np.repeat(np.arange(matrix.shape[1]), np.diff(matrix.indptr))


def _upper_triangle(P: sparse.csc_matrix) -> sparse.csc_matrix:
    is_below = P.indices > _columns(P)
    if not is_below.any():
        return P
    if np.abs((P - P.T).data).max(initial=0) > _ASYMMETRY * np.abs(P.data).max():
        raise ValueError("P is not symmetric; give all of it, or its upper triangle")
    P.data[is_below] = 0
    P.eliminate_zeros()
    return P


def _is_convex(triangle: sparse.csc_matrix) -> bool:
    """OSQP's own test passes a concave direction wherever the constraints' penalty outweighs it."""
    sizes = np.abs(triangle.data)
    diagonal = triangle.diagonal()
    slack = _CURVATURE_ERROR * np.abs(diagonal) + _ROUNDING * sizes.max(initial=0)
    row_sums = sum(
        np.bincount(lines, sizes, len(diagonal)) for lines in (triangle.indices, _columns(triangle))
    )
    if (row_sums - 2 * np.abs(diagonal) <= diagonal + slack).all():  # Gershgorin's circles.
        return True
    from scipy.sparse.linalg import splu

    shifted = triangle + triangle.T + sparse.diags(slack - diagonal)
    try:
        factors = splu(
            shifted.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
        )
    except RuntimeError:  # A pivot is zero.
        return False
    # With pivots on the diagonal, their signs are those of the eigenvalues.
    return np.array_equal(factors.perm_r, factors.perm_c) and (factors.U.diagonal() > 0).all()
