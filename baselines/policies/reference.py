"""One of an oracle's policies. Its file holds the name, and the oracle comes from the benchmark."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from baselines.formats.versions import Arrays, Content
from baselines.policies.base import Policy, Shared
from baselines.problems import spaces
from baselines.problems.making import is_dacbench
from baselines.problems.problem import Problem
from baselines.settings.config import BenchmarkSettings
from baselines.settings.dacbench_imports import registry
from dacbench_candid.base.oracle import Oracle, Stepwise
from dacbench_candid.oracles import oracle_of


@dataclass
class ReferencePolicy(Policy):
    kind = "reference"
    uses_step = True

    reference: str
    """The oracle's name for it, by which it is scored exactly."""
    observation_space: spaces.Description
    action_space: spaces.Description
    origin: dict[str, Any] = field(default_factory=dict)

    def _oracle(self) -> tuple[Oracle | None, list[Any]]:
        """Make the benchmark again, if that needs none of a user's code."""
        benchmark = BenchmarkSettings.model_validate(self.origin["settings"]["benchmark"])
        if not (registry.find(benchmark.name) or is_dacbench(benchmark.name)):
            return None, []
        problem = Problem(benchmark)  # Not closed, since the policy goes on using its env.
        return oracle_of(problem.env), list(problem.instances("train").values())

    @cached_property
    def _act(self) -> Stepwise:
        oracle, instances = self._oracle()
        if oracle is None:
            raise ValueError(f"{self.reference} can act only on a benchmark that has a name")
        return oracle.policy(self.reference, instances)

    def needs_step(self) -> bool:
        # Only Luby's policy is a schedule; the others find the step in the observation.
        return self.origin["settings"]["benchmark"]["name"].casefold().startswith("luby")

    def act_batch(self, features: np.ndarray, steps: np.ndarray | None = None) -> np.ndarray:
        return self._act(features, np.zeros(len(features), int) if steps is None else steps)

    def _content(self) -> tuple[Arrays, Content]:
        return {"constants": np.zeros(1)}, {"reference": self.reference}

    @classmethod
    def from_content(cls, arrays: Arrays, facts: Content, shared: Shared) -> ReferencePolicy:
        return cls(facts["reference"], *shared)
