"""Episodes, recorded step by step."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from baselines.policies.base import BasePolicy
from baselines.problems import spaces
from baselines.problems.global_state import borrowed_generators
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
        """[episode, step], and NaN beyond an episode's end."""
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

    def trace(
        self, policy: BasePolicy, mask: Callable[[np.ndarray], np.ndarray] = np.asarray
    ) -> Trace:
        """The policy sees the features as `mask` gives them."""
        player = self.problem.player
        choose = policy.chooser(len(self.seeds))
        rows = []
        with borrowed_generators():
            for episode, seed in enumerate(self.seeds):
                features = player.reset(self.split, episode, seed)
                for step in range(self.max_steps):
                    (action,) = choose(mask(features)[None], np.array([episode]))
                    after, reward, *ends = player.step(
                        spaces.to_action(policy.action_space, action)
                    )
                    rows.append((episode, step, features, action, reward))
                    features = after
                    if any(ends):
                        break
        return Trace(*map(np.array, zip(*rows, strict=True)))
