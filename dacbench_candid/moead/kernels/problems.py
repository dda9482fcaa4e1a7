"""DTLZ (Deb et al., 2005) and WFG (Huband et al., 2006) with three objectives, on [0, 1]^D.

WFG has two position variables. A problem is its place in `PROBLEMS`.
"""

from __future__ import annotations

from math import ceil, cos, floor, pi, sin

import numpy as np

from dacbench_candid.moead.kernels import compiled, inlined
from dacbench_candid.moead.layout import PROBLEMS

_DTLZ2, _DTLZ4, _WFG4, _WFG5, _WFG6, _WFG7, _WFG8, _WFG9 = range(len(PROBLEMS))
_OPTIMUM = 0.35


@inlined
def clip(value: float) -> float:
    return min(1.0, max(0.0, value))


@inlined
def _offset(v: float) -> float:
    return abs(v - _OPTIMUM) / (floor(_OPTIMUM - v) + _OPTIMUM)


@inlined
def _linear(v: float) -> float:
    return clip(abs(_offset(v)))


@inlined
def _multimodal(v: float, hills: float) -> float:
    q = _offset(v) / 2
    return clip((1 + cos(122 * pi * (0.5 - q)) + 4 * hills * q * q) / (hills + 2))


@inlined
def _deceptive(v: float) -> float:
    a = _OPTIMUM
    b = 0.001
    c = 0.05
    below = floor(v - a + b) * (1 - c + (a - b) / b) / (a - b)
    above = floor(a + b - v) * (1 - c + (1 - a - b) / b) / (1 - a - b)
    return clip(1 + (abs(v - a) - b) * (below + above + 1 / b))


@inlined
def _biased(v: float, by: float) -> float:
    a = 0.98 / 49.98
    return clip(v ** (0.02 + 49.98 * (a - (1 - 2 * by) * abs(floor(0.5 - by) + a))))


@inlined
def _transform(problem: int, x: np.ndarray, y: np.ndarray) -> None:
    n = len(x)
    total = 0.0
    before = 0.0
    for i in range(n):
        total += x[i]
    for i in range(n):
        v = x[i]
        if i < n - 1 and (problem == _WFG9 or (problem == _WFG7 and i < 2)):
            v = _biased(v, clip((total - before - v) / (n - 1 - i)))
        elif problem == _WFG8 and i >= 2:
            v = _biased(v, before / i)
        before += x[i]
        if problem == _WFG4:
            y[i] = _multimodal(v, 10.0)
        elif problem == _WFG5 or (problem == _WFG9 and i < 2):
            y[i] = _deceptive(v)
        elif problem == _WFG9:
            y[i] = _multimodal(v, 95.0)
        else:
            y[i] = v if i < 2 else _linear(v)


@inlined
def _distance(problem: int, y: np.ndarray) -> float:
    n = len(y)
    total = 0.0
    for i in range(2, n):
        total += y[i]
    if problem not in (_WFG6, _WFG9):
        return total / (n - 2)
    for i in range(2, n):
        for j in range(i + 1, n):
            total += 2 * abs(y[i] - y[j])
    half = ceil((n - 2) / 2)
    return clip(total / (half * (1 + 2 * (n - 2) - 2 * half)))


@inlined
def objectives(problem: int, x: np.ndarray, y: np.ndarray) -> tuple[float, float, float]:
    """`y` is room for as many numbers as `x` has."""
    if problem in (_DTLZ2, _DTLZ4):
        radius = 1.0
        for i in range(2, len(x)):
            radius += (x[i] - 0.5) ** 2
        power = 1 if problem == _DTLZ2 else 100
        a = pi / 2 * x[0] ** power
        b = pi / 2 * x[1] ** power
        return radius * cos(a) * cos(b), radius * cos(a) * sin(b), radius * sin(a)
    _transform(problem, x, y)
    t = _distance(problem, y)
    a = pi / 2 * y[0]
    b = pi / 2 * y[1]
    return t + 2 * sin(a) * sin(b), t + 4 * sin(a) * cos(b), t + 6 * cos(a)


@compiled
def evaluate_all(problem: int, variables: np.ndarray) -> np.ndarray:
    """[3, member] from [member, dimension]."""
    out = np.empty((3, len(variables)))
    room = np.empty(variables.shape[1])
    for i in range(len(variables)):
        out[0, i], out[1, i], out[2, i] = objectives(problem, variables[i], room)
    return out
