"""An instance's shift, rotations and peaks, drawn by the generator that COCO defines."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

BOUND = 5.0
"""The functions are minimised in [-5, 5] in each coordinate."""
MOST_PEAKS = 101
SCHWEFEL_OPTIMUM = 4.2096874637
ROTATABLE = (2, 3)
_MOST_INSTANCES = 100_000


class Landscape(NamedTuple):
    """What the compiled functions need of an instance. A batch has an axis more in each."""

    function: Any
    shift: np.ndarray
    first: np.ndarray
    """The matrix that is applied before the non-linear transformations, transposed."""
    second: np.ndarray
    """The matrix that is applied after those transformations, transposed."""
    peaks: np.ndarray
    """Gallagher's, as columns: the centre, the scales, and the logarithm of the height."""


@dataclass(frozen=True)
class BBOBInstance:
    function: int
    number: int
    """The instance's number, as COCO and ioh count them."""
    rotated: bool = False
    """Rotate f2 or f3 about its optimum, as MetaBox does. In COCO they are separable."""

    def __post_init__(self) -> None:
        if not 1 <= self.function <= 24:
            raise ValueError(f"the function is {self.function}; BBOB has 1 to 24")
        if not 1 <= self.number <= _MOST_INSTANCES:
            raise ValueError(f"the number is {self.number}; it must be 1 to {_MOST_INSTANCES:,}")
        if self.rotated and self.function not in ROTATABLE:
            raise ValueError(f"the function is {self.function}; only 2 and 3 can be rotated")

    def errors(self, points: Any) -> np.ndarray:
        """The values at points [point, coordinate], less the optimal value."""
        from dacbench_candid.bbob.functions import evaluate

        points = np.array(points, float, ndmin=2, order="C")
        errors = np.empty(len(points))
        evaluate(landscape(self, points.shape[1]), points, errors)
        return errors


def landscapes(instances: Sequence[BBOBInstance], dimension: int) -> Landscape:
    each = [landscape(instance, dimension) for instance in instances]
    return Landscape(*map(np.array, zip(*each, strict=True)))


@lru_cache(maxsize=1024)
def landscape(instance: BBOBInstance, dimension: int) -> Landscape:
    if dimension < 2:
        raise ValueError(f"the dimension is {dimension}; BBOB needs at least 2")
    function = instance.function
    seed = {4: 3, 18: 17}.get(function, function) + 10_000 * instance.number
    first, second = _matrices(function, seed, dimension)
    if instance.rotated:
        first = _rotation(dimension, seed + 10**6)
    peaks = np.zeros((2 * dimension + 1, MOST_PEAKS))
    if function in (21, 22):
        own = _peaks(function, seed, first)
        peaks[:, : own.shape[1]] = own
    shift = _shift(function, seed, dimension)
    return Landscape(function, shift, first.T.copy(), second.T.copy(), peaks)


def _uniform(count: int, seed: int) -> np.ndarray:
    """Park and Miller's generator, with Bays and Durham's shuffle."""
    modulus = 2**31 - 1
    warm_up = [seed := seed * 16807 % modulus for _ in range(40)]
    table = warm_up[:7:-1]
    last = table[0]
    numbers = []
    for _ in range(count):
        seed = seed * 16807 % modulus
        slot = last // 67108865
        last = table[slot]
        table[slot] = seed
        numbers.append(last / modulus)
    return np.array(numbers)


def _normal(count: int, seed: int) -> np.ndarray:
    radii, angles = _uniform(2 * count, seed).reshape(2, count)
    return np.sqrt(-2 * np.log(radii)) * np.cos(2 * np.pi * angles)


def _rotation(dimension: int, seed: int) -> np.ndarray:
    rotation, triangle = np.linalg.qr(_normal(dimension**2, seed).reshape(dimension, dimension).T)
    return rotation * np.sign(np.diag(triangle))


def _shift(function: int, seed: int, dimension: int) -> np.ndarray:
    if function in (9, 19, 21, 22):
        return np.zeros(dimension)
    if function == 20:
        return np.where(_uniform(dimension, seed) < 0.5, -0.5, 0.5) * SCHWEFEL_OPTIMUM
    if function == 24:
        return np.where(_normal(dimension, seed) < 0, -1.25, 1.25)
    shift = 8 * np.floor(1e4 * _uniform(dimension, seed + 10**6 * (function == 12))) / 1e4 - 4
    shift[shift == 0] = -1e-5
    if function == 4:
        shift[::2] = np.abs(shift[::2])
    if function == 5:
        return BOUND * np.sign(shift)
    return 0.75 * shift if function == 8 else shift


def _matrices(function: int, seed: int, dimension: int) -> tuple[np.ndarray, np.ndarray]:
    def conditioning(alpha: float) -> np.ndarray:
        return np.diag(alpha ** np.linspace(0, 0.5, dimension))

    # R and Q, as BBOB's definitions call them.
    r = _rotation(dimension, seed + 10**6)
    q = _rotation(dimension, seed)
    identity = np.eye(dimension)
    stretch = max(1, np.sqrt(dimension) / 8)
    by_functions = {
        (3, 4): (identity, conditioning(10)),
        (6, 13): (r @ conditioning(10) @ q, identity),
        (7,): (conditioning(10) @ q, conditioning(100) @ r),
        (8,): (stretch * identity, identity),
        (9, 19): (stretch * q, identity),
        (10, 11, 12, 14): (r, r),
        (15,): (r, r @ conditioning(10) @ q),
        (16,): (r, r @ conditioning(0.01) @ q),
        (17,): (r, conditioning(10) @ q),
        (18,): (r, conditioning(1000) @ q),
        (20,): (identity, conditioning(10)),
        (21, 22): (q, identity),
        (23, 24): (r @ conditioning(100) @ q, identity),
    }
    return next((pair for own, pair in by_functions.items() if function in own), (identity,) * 2)


def _peaks(function: int, seed: int, rotation: np.ndarray) -> np.ndarray:
    dimension = len(rotation)
    count, reach, highest = (MOST_PEAKS, 5.0, 1000**0.5) if function == 21 else (21, 4.9, 1000.0)
    centres = reach * (2 * _uniform(count * dimension, seed).reshape(count, dimension) - 1)
    centres[0] *= 0.8
    conditions = np.r_[highest, 1000 ** (_uniform(count - 1, seed).argsort() / (count - 2))]
    orders = np.array([_uniform(dimension, seed + 1000 * peak).argsort() for peak in range(count)])
    scales = conditions[:, None] ** (orders / (dimension - 1) - 0.5) / (2 * dimension)
    heights = np.r_[10, np.linspace(1.1, 9.1, count - 1)]
    return np.vstack([rotation @ centres.T, scales.T, np.log(heights)])
