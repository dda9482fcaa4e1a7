"""A benchmark's own rule as a policy. Its file holds the rule's name and constants, and no code."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from baselines.formats.versions import Arrays, Content
from baselines.policies import equations
from baselines.policies.base import Policy, Shared, counting_steps
from baselines.problems import spaces
from baselines.problems.evaluation import Chooser
from baselines.problems.parameters import Parameter, dimensions_of
from baselines.settings.dacbench_imports import registry
from dacbench_candid.rules import Rule

_SPANS_NEAR_A_BOUND = 10


@dataclass
class RulePolicy(Policy):
    kind = "rule"
    uses_step = True

    name: str
    constants: dict[str, Any]
    observation_space: spaces.Description
    action_space: spaces.Description
    origin: dict[str, Any] = field(default_factory=dict)
    rule: Rule | None = None

    def __post_init__(self) -> None:
        self._memories: dict[int, dict[str, Any]] = defaultdict(dict)

    def bind(self, rules: Mapping[str, Any]) -> None:
        self.rule = rules.get(self.name, self.rule)

    @cached_property
    def _dimensions(self) -> list[Parameter]:
        return dimensions_of(self.action_space)

    @cached_property
    def formula_values(self) -> dict[str, Any]:
        """The weights of the benchmark's formulas. They stay at their start until tuned."""
        return {
            d.name: self.constants.get(d.name, d.default) for d in self._dimensions if d.formula
        }

    @cached_property
    def own_constants(self) -> dict[str, Any]:
        return {
            name: value for name, value in self.constants.items() if name not in self.formula_values
        }

    def _action(self, features: list[float], step: int, memory: dict[str, Any]) -> list[float]:
        if self.rule is None:
            raise ValueError(
                f"this policy is the rule {self.name}, whose code is its benchmark's. Bring that: "
                "load(path, learner=TheBenchmark)"
            )
        if not step:
            memory.clear()
        names = spaces.feature_names(self.observation_space, len(features))
        seen = {"step": step, **dict(zip(names, features, strict=True))}
        values = self.rule(seen, memory, self.own_constants)
        wanted = [dimension.name for dimension in self._dimensions if not dimension.formula]
        if not isinstance(values, Mapping) or values.keys() != set(wanted):
            raise ValueError(
                f"the rule {self.name} gave {values!r}; it must give a dict of {wanted}"
            )
        values = {**values, **self.formula_values}
        return [dimension.entry_of(values[dimension.name]) for dimension in self._dimensions]

    def act_batch(self, features: np.ndarray, steps: np.ndarray | None = None) -> np.ndarray:
        """A rule's memory goes by the row, and is cleared at step 0."""
        if steps is None:
            raise ValueError("a rule needs each row's step")
        rows = enumerate(zip(features.tolist(), steps.tolist(), strict=True))
        return np.array(
            [self._action(seen, step, self._memories[row]) for row, (seen, step) in rows]
        )

    def chooser(self, episodes: int) -> Chooser:
        return self.together([self], np.zeros(episodes, int))

    @classmethod
    def together(cls, policies: Sequence[Any], owners: np.ndarray) -> Chooser:
        memories: list[dict[str, Any]] = [{} for _ in owners]

        def act(features: np.ndarray, rows: np.ndarray, steps: np.ndarray) -> np.ndarray:
            each = zip(features.tolist(), rows.tolist(), steps.tolist(), strict=True)
            return np.array(
                [
                    policies[owners[row]]._action(seen, step, memories[row])
                    for seen, row, step in each
                ]
            )

        return counting_steps(act, len(owners))

    def _written(self, name: str, value: Any) -> str:
        """Round a tuned constant as far as its range allows. Any other keeps all its digits."""
        if self.rule and isinstance(value, float) and value != self.rule.defaults.get(name):
            limits = self.rule.ranges.get(name)
            if isinstance(limits, tuple):
                low, high = limits
                # Near a bound, as a decay is near 1, it is the distance from it that matters.
                distance = min(abs(value - low), abs(high - value))
                return equations.in_range(value, min(high - low, _SPANS_NEAR_A_BOUND * distance))
        return equations.exact(value)

    def formula(self) -> str:
        shown = (f"{name}={self._written(name, v)}" for name, v in self.own_constants.items())
        call = f"{self.name}({', '.join(shown)})"
        return "\n".join([call, *equations.formula_lines(self._dimensions, self.formula_values)])

    def _content(self) -> tuple[Arrays, Content]:
        return {"constants": np.array([len(self.constants)])}, {
            "rule": self.name,
            "constants": self.constants,
        }

    @classmethod
    def from_content(cls, arrays: Arrays, facts: Content, shared: Shared) -> RulePolicy:
        policy = cls(facts["rule"], facts["constants"], *shared)
        benchmark = (policy.origin.get("settings") or {}).get("benchmark") or {}
        if entry := registry.find(benchmark.get("name", ":")):
            policy.bind(getattr(entry.benchmark, "rules", {}))
        return policy
