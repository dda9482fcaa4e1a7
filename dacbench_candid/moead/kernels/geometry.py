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
    lowest = np.empty(3)
    extent = 1e-300
    for k in range(3):
        low = high = points[k, 0]
        for i in range(count):
            low = min(low, points[k, i])
            high = max(high, points[k, i])
        lowest[k] = low
        extent = max(extent, high - low)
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
    x = p[0]
    y = p[1]
    z = p[2]
    first = np.full(count, _FAR)
    second = np.full(count, _FAR)
    third = np.full(count, _FAR)
    for j in range(count):
        if not absent[j]:
            own = (first[j], second[j], third[j])
            a = x[j]
            b = y[j]
            c = z[j]
            for i in range(count):
                d = (x[i] - a) ** 2 + (y[i] - b) ** 2 + (z[i] - c) ** 2
                one = first[i]
                two = second[i]
                three = third[i]
                first[i] = d if d < one else one
                d = one if d < one else d
                second[i] = d if d < two else two
                d = two if d < two else d
                third[i] = d if d < three else three
            first[j], second[j], third[j] = own
    out = np.empty(count)
    for i in range(count):
        out[i] = np.float64(first[i]) * second[i] * third[i]
    return out


@compiled
def smallest(values: np.ndarray, count: int) -> np.ndarray:
    """The places of the `count` smallest, in order; of equal ones the earlier comes first."""
    places = np.empty(count + 1, np.int64)
    kept = np.empty(count + 1)
    one = np.uint64(1)
    for i, value in enumerate(values):
        k = np.uint64(min(i, count))  # Unsigned, which spares the check for negative indices.
        while k and value < kept[k - one]:
            places[k] = places[k - one]
            kept[k] = kept[k - one]
            k -= one
        places[k] = i
        kept[k] = value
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
    x = points[0]
    y = points[1]
    z = points[2]
    found = 0
    for i in range(count):
        found += is_ahead(x[i] - a, y[i] - b, z[i] - c)
    return found > 0


@compiled
def spread(points: np.ndarray) -> float:
    """The mean of the matrix of distances, over its maximum."""
    count = points.shape[1]
    p = in_single_precision(points, count)
    x = p[0]
    y = p[1]
    z = p[2]
    sums = np.zeros(count, np.float32)
    largest = np.zeros(count, np.float32)
    for j in range(count):
        a = x[j]
        b = y[j]
        c = z[j]
        for i in range(j):
            d = np.sqrt((x[i] - a) ** 2 + (y[i] - b) ** 2 + (z[i] - c) ** 2)
            sums[i] += d
            largest[i] = d if d > largest[i] else largest[i]
    total = 0.0
    most = 1e-30
    for i in range(count):
        total = total + sums[i]
        most = max(most, largest[i])
    return 2 * total / count**2 / most


@compiled
def igd(points: np.ndarray, scale: np.ndarray, front: np.ndarray) -> float:
    """The mean distance from a point of the front to the nearest of `points` / `scale`.

    `front` is in single precision, with 1 added; see `in_single_precision`.
    """
    x = front[0]
    y = front[1]
    z = front[2]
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
