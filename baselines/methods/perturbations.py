"""How the evolution strategy perturbs a policy's weights, and adapts that to what it finds."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

_ADAPTING_GENERATIONS = 25
"""A longer search adapts more slowly, or noise alone would carry the spreads away."""


class Perturbations(ABC):
    """A normal distribution around the weights, which are one vector here.

    `normal` is [candidate, weight] and standard normal. Its rows come in mirrored pairs.
    """

    def __init__(self, spreads: np.ndarray, generations: float) -> None:
        self._spreads = spreads
        self._pace = min(1, np.sqrt(_ADAPTING_GENERATIONS / generations))

    def freeze(self, places: list[int]) -> None:
        """Stop perturbing these weights."""
        self._spreads = self._spreads.copy()
        self._spreads[places] = 0

    @abstractmethod
    def shifts(self, normal: np.ndarray) -> np.ndarray:
        """Return each candidate's distance from the weights."""

    @abstractmethod
    def scores(self, normal: np.ndarray) -> np.ndarray:
        """Return the gradient of each shift's log density by the distribution's centre."""

    @abstractmethod
    def adapt(self, normal: np.ndarray, utility: np.ndarray, is_inside: np.ndarray) -> None:
        """Learn from a generation. `is_inside` marks the weights that are not at a bound."""

    def bounded(self, weights: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Return the nearest weights within the bounds."""
        return weights.clip(low, high)

    def _over_spreads(self, values: np.ndarray) -> np.ndarray:
        return values / np.where(self._spreads > 0, self._spreads, np.inf)


def _pull(normal: np.ndarray, utility: np.ndarray) -> np.ndarray:
    """Return the direction of the better candidates. If all are alike, it is standard normal."""
    gaps = utility[::2] - utility[1::2]
    return np.tensordot(gaps, normal[::2], 1) / (np.linalg.norm(gaps) or np.inf)


def _extended(path: np.ndarray, pull: np.ndarray, rate: float) -> np.ndarray:
    """Return the fading sum of the pulls, which stays standard normal if they are."""
    return (1 - rate) * path + np.sqrt(rate * (2 - rate)) * pull


class Independent(Perturbations):
    """Perturbs each weight on its own, which is cheap for any number of weights.

    The spread of a weight that `adapts` grows while it keeps moving one way, and shrinks
    otherwise. This is cumulative step-size adaptation (Hansen and Ostermeier, 2001).
    """

    _PATH_RATE = 0.3
    _ADAPTATION = 0.12
    _WIDEST_SPREAD = 0.2

    def __init__(self, spreads: np.ndarray, generations: float, adapts: np.ndarray) -> None:
        super().__init__(spreads, generations)
        self._adapts = adapts
        self._path = np.zeros(len(spreads))

    def shifts(self, normal: np.ndarray) -> np.ndarray:
        return self._spreads * normal

    def scores(self, normal: np.ndarray) -> np.ndarray:
        return self._over_spreads(normal)

    def adapt(self, normal: np.ndarray, utility: np.ndarray, is_inside: np.ndarray) -> None:
        pull = _pull(normal, utility)
        self._path = _extended(self._path, pull, self._PATH_RATE)
        excess = np.abs(self._path) * is_inside - np.sqrt(2 / np.pi)
        factors = np.exp(self._ADAPTATION * self._pace * excess * pull.any())
        adapted = np.minimum(self._spreads * factors, self._WIDEST_SPREAD)
        self._spreads = np.where(self._adapts, adapted, self._spreads)


class Correlated(Perturbations):
    """Learns which weights must move together, so that the search can follow a narrow ridge.

    The distribution stretches along the path that the weights have lately taken, as in CMA-ES.
    It narrows in the directions where both candidates of a mirrored pair do badly. Returns are
    noisy, so a shape that nothing confirms fades back to the first one.
    """

    _PATH_RATE = 0.2
    _STRETCHING = 0.25
    _NARROWING = 0.8
    _FADING = 0.08
    _LARGEST_CHANGE = 0.4
    """The limit on the change of a spread's logarithm in one generation."""
    _WIDEST_SPREAD = 0.08
    """A share of a range. Wider perturbations favour a safe policy over the best one."""

    def __init__(self, spreads: np.ndarray, generations: float) -> None:
        super().__init__(spreads, generations)
        self._free = np.flatnonzero(spreads)
        self._shape = np.eye(len(self._free))
        """Maps standard normal numbers to the free weights' shifts, in units of their spreads."""
        self._room = np.maximum(1, self._WIDEST_SPREAD / spreads[self._free])[:, None]
        self._path = np.zeros(len(self._free))

    def _factor(self) -> np.ndarray:
        """Return the [weight, free weight] matrix whose square is the covariance."""
        factor = np.zeros((len(self._spreads), len(self._free)))
        factor[self._free] = self._shape
        return self._spreads[:, None] * factor

    def shifts(self, normal: np.ndarray) -> np.ndarray:
        return normal[:, self._free] @ self._factor().T

    def scores(self, normal: np.ndarray) -> np.ndarray:
        scores = np.zeros(normal.shape)
        scores[:, self._free] = np.linalg.solve(self._shape.T, normal[:, self._free].T).T
        return self._over_spreads(scores)

    def bounded(self, weights: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Go back along the distribution's shape. A plain clip would step off the ridge."""
        excess = weights - weights.clip(low, high)
        if excess.any():
            factor = self._factor()
            beyond = excess != 0
            weights = weights - factor @ np.linalg.lstsq(factor[beyond], excess[beyond], None)[0]
        return weights.clip(low, high)

    def adapt(self, normal: np.ndarray, utility: np.ndarray, is_inside: np.ndarray) -> None:
        if not (utility.any() and len(self._free)):
            return
        normal = normal[:, self._free]
        identity = np.eye(len(self._free))
        self._path = _extended(self._path, _pull(normal, utility), self._PATH_RATE)
        stretch = np.outer(self._path, self._path) - identity
        curvature = (normal.T * utility) @ normal / (np.sqrt(2) * np.linalg.norm(utility))
        # Only the shape may follow it. Every direction curves near an optimum, and spreads that
        # shrank for that would drown in the noise.
        curvature -= identity * curvature.trace() / len(identity)
        change = self._STRETCHING * stretch + self._NARROWING * curvature
        logarithms, axes = np.linalg.eigh(change * self._pace / (len(identity) + 3))
        factors = np.exp(logarithms.clip(-self._LARGEST_CHANGE, self._LARGEST_CHANGE))
        left, lengths, right = np.linalg.svd(self._shape @ (axes * factors) @ axes.T)
        faded = (left * lengths ** (1 - self._FADING * self._pace**2)) @ right
        left, lengths, right = np.linalg.svd(faded / self._room)
        self._shape = self._room * ((left * np.minimum(lengths, 1)) @ right)
