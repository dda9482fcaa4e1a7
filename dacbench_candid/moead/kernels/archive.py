"""The archive of non-dominated points, and moving the weights to where it is sparse."""

from __future__ import annotations

from typing import Any

import numpy as np

from dacbench_candid.moead.kernels import compiled, inlined
from dacbench_candid.moead.kernels.geometry import is_ahead, is_dominated, smallest, sparsity
from dacbench_candid.moead.layout import ARCHIVE, MOST_NEIGHBOURS, POPULATION

_MOVED = 10
_EPSILON = np.finfo(np.float64).eps


@inlined
def _copy(source: np.ndarray, i: int, target: np.ndarray, j: int) -> None:
    for k in range(3):
        target[k, j] = source[k, i]


@inlined
def _copy_row(source: np.ndarray, i: int, target: np.ndarray, j: int) -> None:
    for d in range(source.shape[1]):
        target[j, d] = source[i, d]


@compiled
def _compact(points: np.ndarray, origin: np.ndarray, beaten: np.ndarray, count: int) -> int:
    kept = 0
    for i in range(count):
        if not beaten[i]:
            _copy(points, i, points, kept)
            origin[kept] = origin[i]
            beaten[kept] = 0
            kept += 1
    return kept


@compiled
def update(run: Any, variables: np.ndarray, children: np.ndarray, values: np.ndarray) -> None:
    """Add the children, drop the dominated, and keep the sparsest if too many remain."""
    count = run.archived
    room = ARCHIVE + len(children)
    points = np.empty((3, room))
    beaten = np.zeros(room, np.int64)
    origin = np.arange(room)
    x = points[0]
    y = points[1]
    z = points[2]
    for i in range(count):
        _copy(run.archive, i, points, i)
    for child in range(len(children)):
        a = values[0, child]
        b = values[1, child]
        c = values[2, child]
        if not is_dominated(points, count, a, b, c):
            for i in range(count):
                beaten[i] += is_ahead(a - x[i], b - y[i], c - z[i])
            _copy(values, child, points, count)
            origin[count] = ARCHIVE + child
            count += 1
    count = _compact(points, origin, beaten, count)
    if count > ARCHIVE:
        for i in smallest(sparsity(points, count, beaten), count - ARCHIVE):
            beaten[i] = 1
        count = _compact(points, origin, beaten, count)
    for i in range(count):
        _copy(points, i, run.archive, i)
        if origin[i] < ARCHIVE:
            _copy_row(variables, POPULATION + origin[i], variables, POPULATION + i)
        else:
            _copy_row(children, origin[i] - ARCHIVE, variables, POPULATION + i)
    run.archived = count


@compiled
def find_neighbours(run: Any) -> None:
    w = run.weights
    distances = np.empty(POPULATION)
    for i in range(POPULATION):
        for j in range(POPULATION):
            square = (w[0, i] - w[0, j]) ** 2 + (w[1, i] - w[1, j]) ** 2 + (w[2, i] - w[2, j]) ** 2
            distances[j] = np.rint(square * 1e12)  # So that the lattice's ties are ties.
        distances[i] = -1
        for k, j in enumerate(smallest(distances, MOST_NEIGHBOURS)):
            run.neighbours[i, k] = j


@compiled
def adapt_weights(run: Any, variables: np.ndarray) -> None:
    """The most crowded members give way to the archive's points that lie furthest from the rest."""
    moved = min(_MOVED, run.archived)
    count = POPULATION + run.archived
    points = np.empty((3, count))
    absent = np.ones(count, np.int64)
    for i in range(POPULATION):
        _copy(run.objectives, i, points, i)
        absent[i] = 0
    for i in range(run.archived):
        _copy(run.archive, i, points, POPULATION + i)
    leaving = smallest(sparsity(points, POPULATION, absent), moved)
    for i in leaving:
        absent[i] = 1
    coming = smallest(-sparsity(points, count, absent)[POPULATION:], moved)
    for n in range(moved):
        i = leaving[n]
        new = POPULATION + coming[n]
        total = 0.0
        _copy(points, new, run.objectives, i)
        _copy_row(variables, new, variables, i)
        for k in range(3):
            gap = points[k, new] - run.ideal[k]
            run.weights[k, i] = 1 / gap if gap >= _EPSILON else 1.0
            total += run.weights[k, i]
        for k in range(3):
            run.weights[k, i] /= total
    find_neighbours(run)
