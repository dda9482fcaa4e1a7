"""Sigmoid's equations and its oracles. The dimensions are independent, so both are direct."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from dacbench_candid.base import TrackingDynamics

_MOST_CONSTANTS = 3**13


def sigmoids(features: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The targets [..., time, dimension] of instances [..., (shift, slope) × dimension]."""
    shifts = features[..., None, 0::2]
    slopes = features[..., None, 1::2]
    return expit(slopes * (times[:, None] - shifts))


class SigmoidDynamics(TrackingDynamics):
    """Reward = Π (1 − |target_m − u_m|)."""

    def __init__(self, n_actions: Sequence[int], horizon: int) -> None:
        super().__init__(n_actions, horizon, 2 * len(n_actions), n_targets=len(n_actions))
        self.highest = np.array(self.n_actions) - 1

    def targets(self, features: np.ndarray) -> np.ndarray:
        return sigmoids(features, np.arange(self.horizon))

    def reward(self, target: np.ndarray, action: np.ndarray) -> np.ndarray:
        return (1 - np.abs(target - action / self.highest)).prod(-1)

    def best_actions(self, target: np.ndarray) -> np.ndarray:
        return np.rint(target * self.highest).astype(np.int64)

    def best_constant(self, targets: np.ndarray) -> np.ndarray:
        """Return the joint action that earns most on all targets [..., dimension] together."""
        if math.prod(self.n_actions) > _MOST_CONSTANTS:
            raise ValueError(
                f"the best constant is found among at most {_MOST_CONSTANTS:,} actions"
            )
        flat = targets.reshape(-1, len(self.n_actions))

        def products(dimensions: np.ndarray) -> np.ndarray:
            """Return the rewards [target, joint action] of these dimensions alone."""
            joint = np.ones((len(flat), 1))
            for m in dimensions:
                own = 1 - np.abs(flat[:, m, None] - np.linspace(0, 1, self.n_actions[m]))
                joint = (joint[:, :, None] * own[:, None]).reshape(len(flat), -1)
            return joint

        first, second = map(products, np.array_split(np.arange(len(self.n_actions)), 2))
        return np.array(np.unravel_index((first.T @ second).argmax(), self.n_actions))

    def random_rewards(self, target: np.ndarray) -> np.ndarray:
        """The expected reward of a uniformly random joint action."""
        factors = [
            1 - np.abs(target[..., m, None] - np.linspace(0, 1, count)).mean(-1)
            for m, count in enumerate(self.n_actions)
        ]
        return np.prod(factors, axis=0)
