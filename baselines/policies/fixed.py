"""Policies that ignore what they see."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from baselines.formats.versions import Arrays, Content
from baselines.policies.base import BasePolicy
from baselines.problems import spaces
from baselines.problems.randomness import stream


@dataclass
class ConstantPolicy(BasePolicy):
    kind = "constant"

    indices: np.ndarray
    observation_space: spaces.Description
    action_space: spaces.Description
    origin: dict[str, Any] = field(default_factory=dict)

    @property
    def action(self) -> Any:
        """In the form that the env takes."""
        return spaces.to_action(self.action_space, self.indices)

    def act_batch(self, features: np.ndarray) -> np.ndarray:
        return np.tile(self.indices, (len(features), 1))

    def _content(self) -> tuple[Arrays, Content]:
        return {"indices": self.indices}, {}


@dataclass
class RandomPolicy(BasePolicy):
    """Uniform in every dimension, drawn anew at every step."""

    kind = "random"

    observation_space: spaces.Description
    action_space: spaces.Description
    origin: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._counts = spaces.action_counts(self.action_space)
        self._rng = stream(self.origin.get("seed", 0), "random policy")

    def act_batch(self, features: np.ndarray) -> np.ndarray:
        return self._rng.integers(self._counts, size=(len(features), len(self._counts)))

    def precise(self) -> RandomPolicy:
        return RandomPolicy(self.observation_space, self.action_space, self.origin)

    def _content(self) -> tuple[Arrays, Content]:
        return {"counts": np.array(self._counts)}, {}
