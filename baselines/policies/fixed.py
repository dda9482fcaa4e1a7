"""Policies that ignore what they see."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from baselines.formats.versions import Arrays, Content
from baselines.policies import equations
from baselines.policies.base import Policy
from baselines.problems import spaces
from baselines.problems.evaluation import Chooser
from baselines.problems.parameters import dimensions_of, parameters_of, values_by_name
from baselines.problems.randomness import stream


@dataclass
class ConstantPolicy(Policy):
    kind = "constant"

    indices: np.ndarray
    """The action: a choice's index, and a range's value."""
    observation_space: spaces.Description
    action_space: spaces.Description
    origin: dict[str, Any] = field(default_factory=dict)

    @property
    def action(self) -> Any:
        """The action, in the form that the env takes."""
        return spaces.to_action(self.action_space, self.indices)

    def act_batch(self, features: np.ndarray, steps: np.ndarray | None = None) -> np.ndarray:
        return np.tile(self.indices, (len(features), 1))

    @classmethod
    def together(cls, policies: Sequence[Any], owners: np.ndarray) -> Chooser:
        actions = np.array([policy.indices for policy in policies])[owners]
        return lambda _, rows: actions[rows]

    def by_name(self) -> dict[str, Any]:
        """The parameters' values, as their user knows them."""
        values = values_by_name(self.action_space, self.indices[None])
        return {p.name: p.shown(values[p.name][0]) for p in parameters_of(self.action_space)}

    @property
    def formula_values(self) -> dict[str, Any]:
        return self.by_name()

    def formula(self) -> str:
        parameters = parameters_of(self.action_space)
        values = self.by_name()
        lines = []
        for parameter in parameters:
            value = values[parameter.name]
            if parameter.kind == "real":
                text = equations.in_range(value, parameter.high - parameter.low)
            else:
                text = equations.exact(value)
            if not parameter.formula:
                lines.append(f"{parameter.name} = {text}")
        return "\n".join(lines + equations.formula_lines(parameters, values))

    def _content(self) -> tuple[Arrays, Content]:
        return {"indices": self.indices}, {}


@dataclass
class RandomPolicy(Policy):
    """Uniform in every dimension, drawn anew at every step."""

    kind = "random"
    plays_alike_anywhere = False

    observation_space: spaces.Description
    action_space: spaces.Description
    origin: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._dimensions = dimensions_of(self.action_space)
        self._is_discrete = all(
            each.kind != "real" and (each.is_choice or each.low == each.offset)
            for each in self._dimensions
        )
        self._rng = stream(self.origin.get("seed", 0), "random policy")

    def act_batch(self, features: np.ndarray, steps: np.ndarray | None = None) -> np.ndarray:
        if self._is_discrete:
            counts = [dimension.count for dimension in self._dimensions]
            return self._rng.integers(counts, size=(len(features), len(counts)))
        return np.array(
            [each.random_entries(self._rng.random(len(features))) for each in self._dimensions]
        ).T

    def is_memoryless(self) -> bool:
        return False

    def precise(self) -> RandomPolicy:
        return RandomPolicy(self.observation_space, self.action_space, self.origin)

    def _content(self) -> tuple[Arrays, Content]:
        return {"dimensions": np.array([len(self._dimensions)])}, {}
