"""Distances and dominance among points [3, point], with inner loops that vectorise."""

from __future__ import annotations

import numpy as np

from dacbench_candid.moead.kernels import compiled, inlined

_FAR = np.float32(1e30)


@compiled
def in_single_precision(points: np.ndarray, count: int) -> np.ndarray:
    """The first `count`, moved into [1, 2] with their proportions kept.

    Near 0, DTLZ4's tiny differences would have denormal squares, which are very slow.
    """
    lowest, extent = np.empty(3), 1e-300
    for k in range(3):
        low = high = points[k, 0]
        for i in range(count):
            low, high = min(low, points[k, i]), max(high, points[k, i])
        lowest[k], extent = low, max(extent, high - low)
    out = np.empty((3, count), np.float32)
    for k in range(3):
        for i in range(count):
            out[k, i] = 1 + (points[k, i] - lowest[k]) / extent
    return out


@compiled
def sparsity(points: np.ndarray, count: int, absent: np.ndarray) -> np.ndarray:
    """For each of the first `count`: the product of its squared distances to the three nearest
    other points that are not `absent`."""
    p = in_single_precision(points, count)
    x, y, z = p[0], p[1], p[2]
    first, second, third = np.full(count, _FAR), np.full(count, _FAR), np.full(count, _FAR)
    for j in range(count):
        if not absent[j]:
            own, a, b, c = (first[j], second[j], third[j]), x[j], y[j], z[j]
            for i in range(count):
                d = (x[i] - a) ** 2 + (y[i] - b) ** 2 + (z[i] - c) ** 2
                one, two, three = first[i], second[i], third[i]
                first[i], d = (d if d < one else one), (one if d < one else d)
                second[i], d = (d if d < two else two), (two if d < two else d)
                third[i] = d if d < three else three
            first[j], second[j], third[j] = own
    out = np.empty(count)
    for i in range(count):
        out[i] = np.float64(first[i]) * second[i] * third[i]
    return out


@compiled
def smallest(values: np.ndarray, count: int) -> np.ndarray:
    """The places of the `count` smallest, in order; of equal ones the earlier comes first."""
    places, kept, one = np.empty(count + 1, np.int64), np.empty(count + 1), np.uint64(1)
    for i, value in enumerate(values):
        k = np.uint64(min(i, count))  # Unsigned, which spares the check for negative indices.
        while k and value < kept[k - one]:
            places[k], kept[k] = places[k - one], kept[k - one]
            k -= one
        places[k], kept[k] = i, value
    return places[:count]


@inlined
def is_ahead(u: float, v: float, w: float) -> int:
    """1 if these differences to a point mean dominating it. It takes no branch."""
    worst = u if u > v else v
    worst = w if w > worst else worst
    return 1 if (u + v + w if worst <= 0 else worst) < 0 else 0


@inlined
def is_dominated(points: np.ndarray, count: int, a: float, b: float, c: float) -> bool:
    """Whether one of the first `count` dominates (a, b, c). An equal point does not."""
    x, y, z, found = points[0], points[1], points[2], 0
    for i in range(count):
        found += is_ahead(x[i] - a, y[i] - b, z[i] - c)
    return found > 0


@compiled
def spread(points: np.ndarray) -> float:
    """The mean of the matrix of distances, over its maximum."""
    count = points.shape[1]
    p = in_single_precision(points, count)
    x, y, z = p[0], p[1], p[2]
    sums, largest = np.zeros(count, np.float32), np.zeros(count, np.float32)
    for j in range(count):
        a, b, c = x[j], y[j], z[j]
        for i in range(j):
            d = np.sqrt((x[i] - a) ** 2 + (y[i] - b) ** 2 + (z[i] - c) ** 2)
            sums[i] += d
            largest[i] = d if d > largest[i] else largest[i]
    total, most = 0.0, 1e-30
    for i in range(count):
        total, most = total + sums[i], max(most, largest[i])
    return 2 * total / count**2 / most


@compiled
def igd(points: np.ndarray, scale: np.ndarray, front: np.ndarray) -> float:
    """The mean distance from a point of the front to the nearest of `points` / `scale`.

    `front` is in single precision, with 1 added; see `in_single_precision`.
    """
    x, y, z = front[0], front[1], front[2]
    nearest = np.full(len(x), _FAR)
    for j in range(points.shape[1]):
        a = np.float32(1 + points[0, j] / scale[0])
        b = np.float32(1 + points[1, j] / scale[1])
        c = np.float32(1 + points[2, j] / scale[2])
        for i in range(len(x)):
            d = (x[i] - a) ** 2 + (y[i] - b) ** 2 + (z[i] - c) ** 2
            nearest[i] = d if d < nearest[i] else nearest[i]
    total = 0.0
    for i in range(len(x)):
        total += np.sqrt(nearest[i])
    return total / len(x)
