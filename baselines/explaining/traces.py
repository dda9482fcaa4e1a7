"""Episodes, recorded step by step."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from baselines.policies.base import Policy
from baselines.problems import evaluation
from baselines.problems.problem import Problem


@dataclass(frozen=True)
class Trace:
    """Each array has a row for each step of each episode."""

    episodes: np.ndarray
    steps: np.ndarray
    features: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray

    @property
    def returns(self) -> np.ndarray:
        return np.bincount(self.episodes, self.rewards)

    def by_step(self, values: np.ndarray) -> np.ndarray:
        """Arrange values as [episode, step], with NaN beyond an episode's end."""
        table = np.full((self.episodes.max() + 1, self.steps.max() + 1), np.nan)
        table[self.episodes, self.steps] = values
        return table


@dataclass(frozen=True)
class Trials:
    """The episodes on which all policies are played."""

    problem: Problem
    split: str
    seeds: list[int]
    max_steps: int

    def trace(self, policy: Policy, mask: Callable[[np.ndarray], np.ndarray] = np.asarray) -> Trace:
        """The policy sees the features as `mask` gives them."""
        choose = policy.chooser(len(self.seeds))

        def masked(features: np.ndarray, rows: np.ndarray) -> np.ndarray:
            return choose(mask(features[0])[None], rows)

        self.problem.action_space = policy.action_space
        episodes = range(len(self.seeds))
        steps = evaluation.trace(
            masked, self.problem, self.split, episodes, self.seeds, self.max_steps
        )
        return Trace(*map(np.array, zip(*steps, strict=True)))
