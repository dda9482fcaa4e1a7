"""Any learner as a DACBench agent, for DACBench's own runner to drive."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from baselines.learners import Learner, get_learner
from baselines.presets import make_settings
from baselines.training import spaces
from baselines.training.benchmarks import AbstractDACBenchAgent, name_of
from baselines.training.importance import estimate_importance
from baselines.training.kernels import single_core
from baselines.training.policy import Policy
from baselines.training.problem import Problem
from baselines.training.sizing import check_memory, make_layout
from baselines.training.stack import Stack


class Agent(AbstractDACBenchAgent):
    """Learns as it plays. Tell it the `episodes` or `steps` to come, for its schedules.

    DACBench does not tell an agent why an episode ended, so the last step never bootstraps,
    unless `bootstrap_truncated=True` makes it always do so.
    """

    def __init__(
        self,
        env: Any,
        learner: str | type[Learner] = "saql",
        preset: str | Path = "paper",
        seed: int = 0,
        **settings: Any,
    ) -> None:
        self.settings = make_settings(learner, name_of(env), preset, **settings)
        self._problem = problem = Problem(env, probe=False)
        rule, order = get_learner(learner), None
        if self.settings.order == "auto":
            order = estimate_importance(Problem(env.unwrapped), interactions=False).order
        layout = make_layout(rule, problem, self.settings, order)
        check_memory(layout, self.settings)
        self._stack = Stack(rule, layout, self.settings.hyperparameters, [seed])
        self._seed, self._episodes = seed, 0
        self._pending: tuple[np.ndarray, np.ndarray] | None = None

    @property
    def policy(self) -> Policy:
        """The greedy policy as it is now."""
        return self._stack.policy(0, self._problem, {"seed": self._seed}).precise()

    @property
    def _progress(self) -> float:
        if self.settings.steps:
            return min(1.0, self._stack.steps / self.settings.steps)
        if self._problem.horizon:
            return min(1.0, self._stack.steps / (self._problem.horizon * self.settings.budget))
        return min(1.0, self._episodes / self.settings.budget)

    def _features(self, state: Any) -> np.ndarray:
        return spaces.to_features(self._problem.observation_space, state)[None]

    def _learn(self, ended: bool) -> None:
        if self._pending is not None:
            bootstraps = not ended or bool(self.settings.bootstrap_truncated)
            flags = np.array([bootstraps]), np.array([ended])
            self._stack.learn(*self._pending, *flags, self._progress)
            self._pending = None

    def act(self, state: Any, reward: float = 0.0) -> Any:
        with single_core():
            self._learn(ended=False)
            action = self._stack.act(self._features(state), self._progress)[0]
        return spaces.to_action(self._problem.action_space, action)

    def train(self, next_state: Any, reward: float) -> None:
        # Only the next call, to `act` or to `end_episode`, shows whether the episode goes on.
        self._pending = np.array([reward], float), self._features(next_state)

    def end_episode(self, state: Any, reward: float) -> None:
        with single_core():
            self._learn(ended=True)
        self._episodes += 1
