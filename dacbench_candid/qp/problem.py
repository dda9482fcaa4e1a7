"""A quadratic program's data: checking it, and reading it from a file."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

NO_BOUND = 1e20
"""A bound of this size or more is none, as in the files of the Maros-Meszaros set."""
_DATA_ERROR = 1e-4
"""A share of P's diagonal. Data with few digits is only nearly symmetric, and nearly convex."""
_ROUNDING = 1e-12
_ASYMMETRY = 1e-9
"""These two are shares of P's largest entry."""


class Problem(NamedTuple):
    """Minimise x'Px/2 + q'x with l <= Ax <= u. P is its upper triangle; a missing bound is inf."""

    P: sparse.csc_matrix
    q: np.ndarray
    A: sparse.csc_matrix
    l: np.ndarray  # noqa: E741
    u: np.ndarray


def checked_problem(P: Any, q: Any, A: Any, lower: Any, upper: Any) -> Problem:
    """Return a checked copy of the data, which may be in any form that `osqp` takes, or dense."""
    P = _matrix("P", P)
    A = _matrix("A", A)
    widths = [each.shape[1] for each in (P, A) if each is not None]
    if q is None and not widths:
        raise ValueError("P, q and A are all missing, so the problem has no variables")
    q = np.zeros(widths[0]) if q is None else _vector("q", q)
    if not len(q) or not np.isfinite(q).all():
        raise ValueError("q must have a finite number for each variable")
    if P is None:
        P = sparse.csc_matrix((len(q), len(q)))
    if A is None:
        A = sparse.csc_matrix((0, len(q)))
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
    """Read a MATLAB file with the variables P, q, A, l and u. One that is `[]` is missing."""
    from scipy.io import loadmat

    with Path(path).open("rb") as file:
        try:
            content = loadmat(file)
        except Exception as error:  # SciPy has no one error for a file of another kind.
            raise ValueError(f"{path} is no MATLAB file of version 7 or below: {error}") from None
    if missing := [name for name in Problem._fields if name not in content]:
        raise ValueError(f"{path} lacks {', '.join(missing)}; a problem has P, q, A, l and u")
    try:
        data = (content[name] for name in Problem._fields)
        return checked_problem(*(None if each.shape == (0, 0) else each for each in data))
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


def _matrix(name: str, given: Any) -> sparse.csc_matrix | None:
    """Return a canonical copy, or None for a matrix that is missing or is `[]`."""
    if given is None:
        return None
    try:
        # SciPy would take a tuple for a shape, or for values and their places.
        array = given if sparse.issparse(given) else np.atleast_2d(given)
        if array.dtype.kind not in "biuf":
            raise TypeError(f"it holds {array.dtype}")
        if array.shape in ((0, 0), (1, 0)):
            return None
        matrix = sparse.csc_matrix(array, dtype=float, copy=True)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is no matrix of real numbers: {error}") from None
    if not np.isfinite(matrix.data).all():
        raise ValueError(f"{name} must hold finite real numbers")
    matrix.indices = matrix.indices.astype(np.int32, copy=False)
    matrix.indptr = matrix.indptr.astype(np.int32, copy=False)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def _columns(matrix: sparse.csc_matrix) -> np.ndarray:
    """Return the column of each stored entry."""
    return np.repeat(np.arange(matrix.shape[1]), np.diff(matrix.indptr))


def _upper_triangle(P: sparse.csc_matrix) -> sparse.csc_matrix:
    is_below = P.indices > _columns(P)
    if not is_below.any():
        return P
    gaps = P - P.T
    roots = np.sqrt(np.abs(P.diagonal()))
    allowed = _DATA_ERROR * roots[gaps.indices] * roots[_columns(gaps)]
    if (np.abs(gaps.data) > allowed + _ASYMMETRY * np.abs(P.data).max()).any():
        raise ValueError("P is not symmetric; give all of it, or its upper triangle")
    P.data[is_below] = 0
    P.eliminate_zeros()
    return P


def _is_convex(triangle: sparse.csc_matrix) -> bool:
    """Test P alone. OSQP passes a concave direction where the constraints' penalty outweighs it."""
    sizes = np.abs(triangle.data)
    diagonal = triangle.diagonal()
    slack = _DATA_ERROR * np.abs(diagonal) + _ROUNDING * sizes.max(initial=0)
    row_sums = sum(
        np.bincount(lines, sizes, len(diagonal)) for lines in (triangle.indices, _columns(triangle))
    )
    if (row_sums - 2 * np.abs(diagonal) <= diagonal + slack).all():  # Gershgorin's circles.
        return True
    from dacbench_candid.qp.stock import is_positive_definite

    return is_positive_definite((triangle + sparse.diags(slack)).tocsc())
