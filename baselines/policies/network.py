"""A network with tanh units whose outputs are units, as PPO trains it. It needs numpy alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from baselines.formats.versions import Arrays, Content
from baselines.policies.base import Shared
from baselines.policies.units import Standardiser, UnitPolicy
from baselines.problems import spaces


@dataclass
class NetworkPolicy(UnitPolicy):
    kind = "network"
    plays_alike_anywhere = False  # A matrix product rounds otherwise for another number of rows.

    layers: Sequence[np.ndarray]
    """Each [inputs + 1, outputs], with the bias last."""
    standardiser: Standardiser
    observation_space: spaces.Description
    action_space: spaces.Description
    origin: dict[str, Any] = field(default_factory=dict)

    def units(self, features: np.ndarray, steps: np.ndarray) -> np.ndarray:
        values = self.standardiser(features, steps)
        for layer in self.layers[:-1]:
            values = np.tanh(values @ layer[:-1] + layer[-1])
        return values @ self.layers[-1][:-1] + self.layers[-1][-1]

    def _content(self) -> tuple[Arrays, Content]:
        layers = {f"layer_{depth}": layer for depth, layer in enumerate(self.layers)}
        return {**layers, **vars(self.standardiser)}, {"layers": len(layers)}

    @classmethod
    def from_content(cls, arrays: Arrays, facts: Content, shared: Shared) -> NetworkPolicy:
        layers = [arrays[f"layer_{depth}"] for depth in range(facts["layers"])]
        return cls(layers, Standardiser(arrays["centre"], arrays["gain"]), *shared)
