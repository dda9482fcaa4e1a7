"""The 24 functions, compiled. `z` is a point after its transformations, as in their definitions."""

from __future__ import annotations

import numpy as np

from dacbench_candid.bbob.instances import BOUND, MOST_PEAKS, SCHWEFEL_OPTIMUM, Landscape
from dacbench_candid.compiling import compiled, inlined

_OSCILLATED = (2, 3, 4, 10, 11, 15, 16)
_TURNED_AGAIN = (3, 4, 7, 12, 15, 16, 17, 18)


@inlined
def _oscillated(value: float) -> float:
    if value == 0:
        return 0.0
    size = np.log(abs(value))
    first, second = (10.0, 7.9) if value > 0 else (5.5, 3.1)
    return value * np.exp(0.049 * (np.sin(first * size) + np.sin(second * size)))


@inlined
def _turn(transposed: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = 0.0
    for j in range(len(out)):
        entry = vector[j]
        for i in range(len(out)):
            out[i] += transposed[j, i] * entry


@inlined
def _squares(z: np.ndarray, start: int) -> float:
    total = 0.0
    for i in range(start, len(z)):
        total += z[i] ** 2
    return total


@inlined
def _ripples(z: np.ndarray) -> float:
    total = 0.0
    for value in z:
        total += 10 - 10 * np.cos(2 * np.pi * value)
    return total


@inlined
def _rosenbrock(function: int, z: np.ndarray) -> float:
    offset = 1.0 if function == 8 else 0.5
    total = 0.0
    for i in range(len(z) - 1):
        here = z[i] + offset
        term = 100 * (here**2 - z[i + 1] - offset) ** 2 + (here - 1) ** 2
        total += 10 * (1 + term / 4000 - np.cos(term)) / (len(z) - 1) if function == 19 else term
    return total


@inlined
def _weierstrass(z: np.ndarray) -> float:
    total = 0.0
    for i in range(len(z)):
        z[i] = np.sin(np.pi * z[i]) ** 2
    for power in range(12):
        for i in range(len(z)):
            total += 2 * z[i] / (1 << power)
            z[i] *= (3 - 4 * z[i]) ** 2  # The squared sine of three times the angle.
    return 10 * (total / len(z)) ** 3


@inlined
def _schaffer(z: np.ndarray) -> float:
    total = 0.0
    for i in range(len(z) - 1):
        square = z[i] ** 2 + z[i + 1] ** 2
        total += np.sqrt(np.sqrt(square)) * (1 + np.sin(50 * square**0.1) ** 2)
    return (total / (len(z) - 1)) ** 2


@inlined
def _schwefel(x: np.ndarray, shift: np.ndarray, conditioning: np.ndarray) -> float:
    total = 418.9828872724339
    before = 0.0
    for i in range(len(x)):
        here = 2 * np.sign(shift[i]) * x[i] - SCHWEFEL_OPTIMUM
        z = 100 * (conditioning[i, i] * (here + before / 4) + SCHWEFEL_OPTIMUM)
        total += max(0.0, abs(z) - 500) ** 2 - z * np.sin(np.sqrt(abs(z))) / len(x)
        before = here
    return total / 100


@inlined
def _gallagher(z: np.ndarray, peaks: np.ndarray, heights: np.ndarray) -> float:
    n = len(z)
    for peak in range(len(heights)):
        heights[peak] = peaks[2 * n, peak]
    for i in range(n):
        value = z[i]
        for peak in range(len(heights)):
            heights[peak] -= peaks[n + i, peak] * (value - peaks[i, peak]) ** 2
    return _oscillated(10 - np.exp(heights.max())) ** 2


@inlined
def _katsuura(z: np.ndarray) -> float:
    product = 1.0
    for i in range(len(z)):
        total = 0.0
        for power in range(1, 33):
            scaled = z[i] * (1 << power)
            total += abs(scaled - np.rint(scaled)) / (1 << power)
        product *= (1 + (i + 1) * total) ** (10 / len(z) ** 1.2)
    return 10 * (product - 1) / len(z) ** 2


@inlined
def _funnels(mirrored: np.ndarray) -> float:
    """Return the two-funnel term of Lunacek's function. The first funnel's centre is at 0."""
    depth = 1 - 0.5 / (np.sqrt(len(mirrored) + 20) - 4.1)
    distance = 2.5 + np.sqrt((2.5**2 - 1) / depth)
    second = float(len(mirrored))
    for value in mirrored:
        second += depth * (value + distance) ** 2
    return min(_squares(mirrored, 0), second)


@inlined
def _distort(function: int, z: np.ndarray, ramp: np.ndarray) -> None:
    asymmetry = 0.2 if function in (3, 15) else 0.5 if function in (12, 17, 18) else 0.0
    for i in range(len(z)):
        if function in _OSCILLATED:
            z[i] = _oscillated(z[i])
        if asymmetry and z[i] > 0:
            z[i] **= 1 + asymmetry * ramp[i] * np.sqrt(z[i])
        if function == 4 and i % 2 == 0 and z[i] > 0:
            z[i] *= 10
        if function == 7:
            z[i] = np.floor(z[i] + 0.5) if abs(z[i]) > 0.5 else np.floor(10 * z[i] + 0.5) / 10


@inlined
def _penalty_weight(function: int, dimension: int) -> float:
    if function in (7, 21, 22, 23):
        return 1.0
    if function in (17, 18):
        return 10.0
    if function == 16:
        return 10 / dimension
    return 100.0 if function == 4 else 1e4 if function == 24 else 0.0


@compiled
def one_of(batch: Landscape, row: int) -> Landscape:
    return Landscape(batch[0][row], batch[1][row], batch[2][row], batch[3][row], batch[4][row])


@compiled
def evaluate(landscape: Landscape, points: np.ndarray, errors: np.ndarray) -> None:
    """Writes each point's value less the optimal one."""
    function, shift, first, second, peaks = landscape
    n = len(shift)
    ramp = np.linspace(0, 1, n)
    weights = (10.0 if function == 5 else 1e6) ** ramp if function in (2, 5, 10) else ramp
    heights = np.empty(21 if function == 22 else MOST_PEAKS)
    penalty_weight = _penalty_weight(function, n)
    x = np.empty(n)
    shifted = np.empty(n)
    z = np.empty(n)
    again = np.empty(n)
    for row in range(len(points)):
        penalty = 0.0
        for i in range(n):
            x[i] = points[row, i]
            penalty += max(0.0, abs(x[i]) - BOUND) ** 2
            shifted[i] = (x[i] - shift[i]) * (2 * np.sign(shift[i]) if function == 24 else 1)
        _turn(first, shifted, z)
        unrounded = z[0]
        _distort(function, z, ramp)
        if function in _TURNED_AGAIN:
            _turn(second, z, again)
        value = 0.0
        if function == 1:
            value = _squares(z, 0)
        elif function in (2, 10):
            for i in range(n):
                value += weights[i] * z[i] ** 2
        elif function in (3, 4, 15):
            value = _ripples(again) + _squares(again, 0)
        elif function == 5:
            for i in range(n):
                value += weights[i] * max(0.0, -np.sign(shift[i]) * z[i])
        elif function == 6:
            for i in range(n):
                value += (1e4 if z[i] * shift[i] > 0 else 1.0) * z[i] ** 2
            value = _oscillated(value) ** 0.9
        elif function == 7:
            value = 0.1 * max(abs(unrounded) / 1e4, _squares(again, 0))
        elif function in (8, 9, 19):
            value = _rosenbrock(function, z)
        elif function == 11:
            value = 1e6 * z[0] ** 2 + _squares(z, 1)
        elif function == 12:
            value = again[0] ** 2 + 1e6 * _squares(again, 1)
        elif function == 13:
            value = z[0] ** 2 + 100 * np.sqrt(_squares(z, 1))
        elif function == 14:
            for i in range(n):
                value += abs(z[i]) ** (2 + 4 * ramp[i])
            value = np.sqrt(value)
        elif function == 16:
            value = _weierstrass(again)
        elif function in (17, 18):
            value = _schaffer(again)
        elif function == 20:
            value = _schwefel(x, shift, second)
        elif function in (21, 22):
            value = _gallagher(z, peaks, heights)
        elif function == 23:
            value = _katsuura(z)
        else:
            value = _funnels(shifted) + _ripples(z)
        errors[row] = value + penalty_weight * penalty
