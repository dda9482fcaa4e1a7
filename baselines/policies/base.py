"""What every kind of policy offers, and its file, which holds no code."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from baselines.formats.versions import POLICY, Arrays, Content
from baselines.problems import spaces
from baselines.problems.evaluation import Chooser
from baselines.problems.parameters import parameters_of, values_by_name
from baselines.problems.player import LARGEST

POLICY_FILE = "policy.safetensors"
SQUASH_FROM = 3.0

Shared = tuple[spaces.Description, spaces.Description, dict[str, Any]]
"""What every kind has: the observation space, the action space and the origin."""


def squashed(values: np.ndarray) -> np.ndarray:
    """Nearly the identity up to 3, and a logarithm beyond."""
    return SQUASH_FROM * np.arcsinh(values / SQUASH_FROM)


def scaled_features(
    features: np.ndarray, centre: np.ndarray, gain: np.ndarray, squash: bool
) -> np.ndarray:
    """What a Q-network sees. `centre` and `gain` may go on with the inputs after the features."""
    count = features.shape[-1]
    scaled = (features - centre[..., :count]) * gain[..., :count]
    return squashed(scaled) if squash else scaled


class Policy(ABC):
    """What a method finds: a map from observations, and the step, to the env's actions."""

    kind: ClassVar[str]
    observation_space: spaces.Description
    action_space: spaces.Description
    origin: dict[str, Any]
    """The settings and the seed of the run that made it."""
    uses_step: ClassVar[bool] = False
    plays_alike_anywhere = True
    """Whether an episode's actions do not depend on the episodes that are played beside it."""

    @abstractmethod
    def act_batch(self, features: np.ndarray, steps: np.ndarray | None = None) -> np.ndarray:
        """Actions [row, dimension] for flat observations [row, feature] at the steps [row].

        An entry is a range's value, or a choice's index. An episode's first step is 0.
        """

    @abstractmethod
    def _content(self) -> tuple[Arrays, Content]:
        """What its file holds besides the spaces and the origin."""

    def act(self, observation: Any, step: int | None = None) -> Any:
        """The action for one observation, in the form that the env takes."""
        return spaces.to_action(self.action_space, self._entries(observation, step)[0])

    def values(self, observation: Any, step: int | None = None) -> dict[str, Any]:
        """Return the action for one observation as the parameters' values, by name."""
        values = values_by_name(self.action_space, self._entries(observation, step))
        return {p.name: p.shown(values[p.name][0]) for p in parameters_of(self.action_space)}

    def _entries(self, observation: Any, step: int | None) -> np.ndarray:
        if step is None and self.needs_step():
            raise ValueError(
                "this policy depends on the step; call act(observation, step), counting from 0"
            )
        features = spaces.to_features(self.observation_space, observation)
        if not (np.abs(features) <= LARGEST).all():
            raise ValueError(
                f"the observation is {observation}; as in training, its entries must be numbers "
                f"between ±{LARGEST:.1e}"
            )
        return self.act_batch(features[None], np.array([step or 0]))

    def needs_step(self) -> bool:
        return self.uses_step

    def is_memoryless(self) -> bool:
        """Tell whether the observation alone decides the action, as an exact score needs."""
        return not self.needs_step()

    def chooser(self, episodes: int) -> Chooser:
        """Return what plays so many episodes in lockstep, and counts their steps."""
        return counting_steps(lambda features, _, steps: self.act_batch(features, steps), episodes)

    @classmethod
    def together(cls, policies: Sequence[Policy], owners: np.ndarray) -> Chooser:
        """Plays several policies of this kind at once; `owners` has each episode's."""
        choosers = [policy.chooser(len(owners)) for policy in policies]

        def choose(features: np.ndarray, rows: np.ndarray) -> np.ndarray:
            places = [np.flatnonzero(owners[rows] == owner) for owner in np.unique(owners[rows])]
            parts = [choosers[owners[rows[own[0]]]](features[own], rows[own]) for own in places]
            return np.concatenate(parts)[np.argsort(np.concatenate(places))]

        return choose

    @classmethod
    def in_turn(cls, policies: Sequence[Any], owners: np.ndarray) -> Chooser:
        """Play like `together`, up to rounding, where one episode is under way at a time."""
        return cls.together(policies, owners)

    def formula(self) -> str:
        """The policy in the parameters' and the observations' own names and units."""
        raise ValueError("this policy has no formula; `candid explain` fits one to a network")

    def bind(self, rules: Mapping[str, Any]) -> None:  # noqa: B027
        """Take what its file could not hold from the benchmark's rules."""

    def digest(self) -> bytes:
        """Return bytes that differ wherever the actions may."""
        arrays, facts = self._content()
        return b"".join([repr(facts).encode(), *(array.tobytes() for array in arrays.values())])

    def precise(self) -> Policy:
        """A copy that shares nothing with a run, and acts as it will once loaded."""
        return self

    def save(self, path: str | Path) -> None:
        arrays, facts = self._content()
        shared = {
            key: getattr(self, key) for key in ("observation_space", "action_space", "origin")
        }
        POLICY.write(Path(path), arrays, {"kind": self.kind, **facts, **shared})


def counting_steps(
    act: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray], episodes: int
) -> Chooser:
    """Return a chooser that gives `act` the features, the episodes and their steps."""
    ages = np.zeros(episodes, np.int64)

    def choose(features: np.ndarray, rows: np.ndarray) -> np.ndarray:
        steps = ages[rows]
        ages[rows] = steps + 1
        return act(features, rows, steps)

    return choose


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
