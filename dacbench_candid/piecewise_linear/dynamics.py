"""Piecewise Linear's equations (Bordne et al., 2024, equations 1 and 3)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dacbench_candid.base import TrackingDynamics
from dacbench_candid.piecewise_linear.instances import X_END


def polyline(features: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The target [..., time] of instances [..., 3].

    At t = x the target is y, also where x is 0 or 9: the knee then replaces that end point.
    """
    x = features[..., 0:1]
    y = features[..., 1:2]
    increasing = features[..., 2:3]
    before = times < x
    end_value = np.where(before, 1 - increasing, increasing)
    span = np.where(before, x, X_END - x)
    return y + (end_value - y) * (np.abs(times - x) / np.where(span > 0, span, 1))


class PiecewiseLinearDynamics(TrackingDynamics):
    """Prediction = ½ + Σ w_m (u_m − ½). With w_1 = 1 this is the paper's equation 1."""

    def __init__(
        self, n_actions: Sequence[int], importances: Sequence[float], sharpness: float, horizon: int
    ) -> None:
        super().__init__(n_actions, horizon, n_features=3, n_targets=1)
        self.importances = np.array(importances, float)
        self.sharpness = sharpness
        self.times = np.linspace(0, X_END, horizon)
        self._middle = (np.array(self.n_actions) - 1) / 2
        self._gain = self.importances / (np.array(self.n_actions) - 1)

    def targets(self, features: np.ndarray) -> np.ndarray:
        return polyline(features, self.times)[..., None]

    def contributions(self, action: np.ndarray) -> np.ndarray:
        """Return what each dimension adds to ½."""
        return (action - self._middle) * self._gain

    def levels(self, dimension: int) -> np.ndarray:
        """The contribution of each of one dimension's choices."""
        choices = np.arange(self.n_actions[dimension])
        return (choices - self._middle[dimension]) * self._gain[dimension]

    def predict(self, action: np.ndarray) -> np.ndarray:
        return 0.5 + self.contributions(action).sum(-1)

    def reward(self, target: np.ndarray, action: np.ndarray) -> np.ndarray:
        return np.exp(-self.sharpness * np.abs(self.predict(action) - target[..., 0]))
