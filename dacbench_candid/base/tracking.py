"""The optimal policy and the best constant of an env with a `TrackingDynamics`."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from dacbench_candid.base.dynamics import TrackingDynamics
from dacbench_candid.base.env import CandidEnv
from dacbench_candid.base.oracle import OPTIMAL, EnvOracle, Stepwise


class TrackingOracle(EnvOracle):
    def policy(self, name: str, instances: Sequence[Any]) -> Stepwise:
        if name != OPTIMAL:
            return super().policy(name, instances)
        env = self._env
        return lambda observations, _: env.best_actions(env.dynamics.target_behind(observations))


class TrackingEnv(CandidEnv):
    dynamics: TrackingDynamics

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        self._best_constants: dict[bytes, np.ndarray] = {}

    @abstractmethod
    def best_actions(self, targets: np.ndarray) -> np.ndarray:
        """Return the optimal actions [..., dimension] for targets [..., target]."""

    @abstractmethod
    def _best_constant(self, targets: np.ndarray) -> np.ndarray:
        """Return the one action that earns most on all targets [..., target] together."""

    def best_constant(self) -> np.ndarray:
        """Return the best constant action on the set in use."""
        features = self.instance_features()
        key = features.tobytes()
        if key not in self._best_constants:
            self._best_constants[key] = self._best_constant(self.dynamics.targets(features))
        return self._best_constants[key].copy()

    def oracle(self) -> TrackingOracle:
        return TrackingOracle(self)
