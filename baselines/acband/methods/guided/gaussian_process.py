"""A Gaussian process over configurations. Nothing in it is fitted by optimisation.

A configuration is a point with one coordinate a parameter: a number's lies in [0, 1], a
category's is its index. An inactive number is at ½, and an inactive category at −1. Differences
count as at most 1.
"""

from __future__ import annotations

import numpy as np
from scipy import stats

INACTIVE_NUMBER = 0.5
INACTIVE_CATEGORY = -1.0
_SHARPNESS = 16.0
_OPTIMISM = 0.5
_NOISE = 0.15


def _distances(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Squared, between the values of one parameter."""
    return np.minimum(np.square(left[:, None] - right), 1)


class Model:
    """The kernel is half additive and half joint, with a weight for each parameter's relevance."""

    def __init__(self, points: np.ndarray, costs: np.ndarray) -> None:
        self._points = points.astype(np.float32)
        ranks = stats.rankdata(costs)
        targets = (ranks - ranks.mean()) / (ranks.std() or 1)
        # A parameter matters as far as smoothing along it alone explains the ranks.
        relevance = np.empty(points.shape[1])
        for d, column in enumerate(self._points.T):
            near = np.exp(-_SHARPNESS * _distances(column, column))
            relevance[d] = np.square(near @ targets / (near.sum(1) + 1)).mean() ** 2 + 1e-24
        self._weights = (relevance / relevance.sum()).astype(np.float32)
        gram = self.kernel(self._points, self._points) + _NOISE * np.eye(len(points))
        # Clipped differences can leave the matrix slightly indefinite, so no Cholesky.
        self._inverse = np.linalg.inv(gram)
        self._coefficients = self._inverse @ targets

    def kernel(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        additive, joint = np.zeros((2, len(left), len(right)), np.float32)
        columns = (points.T.astype(np.float32) for points in (left, right))
        for weight, one, other in zip(self._weights, *columns, strict=True):
            distances = _distances(one, other)
            joint += weight * distances
            additive += weight * np.exp(-_SHARPNESS * distances)
        return (additive + np.exp(-_SHARPNESS * joint)) / 2

    def predict(self, points: np.ndarray) -> np.ndarray:
        """Standardised ranks; lower is better."""
        return self.kernel(points, self._points) @ self._coefficients

    def lower_confidence_bound(self, points: np.ndarray) -> np.ndarray:
        """The prediction less half its standard deviation, so that the unknown gets a chance."""
        near = self.kernel(points, self._points)
        variance = np.maximum(0, 1 - (near @ self._inverse * near).sum(1))
        return near @ self._coefficients - _OPTIMISM * np.sqrt(variance)
