"""What every kind of policy offers, and its file, which holds no code."""

from __future__ import annotations

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from baselines.formats.versions import POLICY, Arrays, Content
from baselines.problems import spaces

POLICY_FILE = "policy.safetensors"
_SQUASH_FROM = 3.0


def squashed(values: np.ndarray) -> np.ndarray:
    """Nearly the identity up to 3, and a logarithm beyond."""
    return _SQUASH_FROM * np.arcsinh(values / _SQUASH_FROM)


class BasePolicy(ABC):
    kind: ClassVar[str]
    observation_space: spaces.Description
    action_space: spaces.Description
    origin: dict[str, Any]
    """The settings and the seed of the run that made it."""

    @abstractmethod
    def act_batch(self, features: np.ndarray) -> np.ndarray:
        """Action indices [row, dimension] for flat observations [row, feature]."""

    @abstractmethod
    def _content(self) -> tuple[Arrays, Content]:
        """What its file holds besides the spaces and the origin."""

    def act(self, observation: Any) -> Any:
        """The action for one observation, in the form that the env takes."""
        features = spaces.to_features(self.observation_space, observation)
        return spaces.to_action(self.action_space, self.act_batch(features[None])[0])

    def precise(self) -> BasePolicy:
        """A copy that shares nothing with a run, and acts as it will once loaded."""
        return self

    def save(self, path: str | Path) -> None:
        arrays, facts = self._content()
        shared = {
            key: getattr(self, key) for key in ("observation_space", "action_space", "origin")
        }
        POLICY.write(Path(path), arrays, {"kind": self.kind, **facts, **shared})


def check_width(features: np.ndarray, expected: int) -> None:
    if features.shape[1] != expected:
        raise ValueError(
            f"the observation has {features.shape[1]} entries; "
            f"this policy was trained on {expected}"
        )


def find_policies(path: str | Path) -> list[Path]:
    """The policy file, or all that a folder holds."""
    path = Path(path)
    found = sorted(path.rglob(POLICY_FILE)) if path.is_dir() else [path] * path.is_file()
    if not found:
        raise FileNotFoundError(f"there is no policy at {path}")
    return found
