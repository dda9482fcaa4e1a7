"""Any learner as a DACBench agent, for DACBench's own runner to drive."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from baselines.engines import choose_engine
from baselines.engines.kernels import single_core
from baselines.learners import Learner, get_learner
from baselines.methods.q import automatic
from baselines.methods.q.sizing import check_memory, make_layout
from baselines.methods.settings import make_settings
from baselines.policies.base import Policy
from baselines.problems import spaces
from baselines.problems.actions import read_actions, with_integer_ranges
from baselines.problems.conventions import (
    refuse_masks,
    refuse_normalised_observations,
    refuse_old_gym,
    translates_actions,
)
from baselines.problems.making import name_of
from baselines.problems.problem import Problem
from baselines.settings.dacbench_imports import AbstractDACBenchAgent

_RUNNER_SETTINGS = ("n_envs", "max_episode_steps", "holdout")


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
        refuse_old_gym(env)
        refuse_normalised_observations(env)
        refuse_masks(env, {})
        for key in settings.keys() & set(_RUNNER_SETTINGS):
            warnings.warn(
                f"{key} has no effect: an agent's runner plays the episodes", stacklevel=2
            )
        self.settings = run = make_settings(
            learner, name_of(env), preset, **{**settings, "n_envs": 1}
        )
        if run.bins:
            self.settings = run = run.replace(
                bins=with_integer_ranges(read_actions(env, run.bins), run.bins)
            )
        self._problem = problem = Problem(env, probe=False, bins=run.bins)
        rule = get_learner(learner, run.learner_settings)
        hyper = run.hyperparameters
        order = None
        if "auto" in (run.order, hyper.gamma):
            bare = Problem(env if translates_actions(env) else env.unwrapped, bins=run.bins)
            hyper = automatic.with_gamma(bare, run)
            order = automatic.automatic_order(bare, run) if run.order == "auto" else None
        layout = make_layout(rule, problem, run, order)
        check_memory(layout, run)
        self._engine = choose_engine(rule, layout, run)(rule, layout, hyper, [seed])
        self._seed = seed
        self._episodes = 0
        self._pending: tuple[np.ndarray, np.ndarray] | None = None

    @property
    def policy(self) -> Policy:
        """The greedy policy as it is now."""
        settings = {**self.settings.model_dump(mode="json"), "benchmark": None}
        origin = {"settings": settings, "seed": self._seed}
        return self._engine.policy(0, self._problem, origin).precise()

    @property
    def _progress(self) -> float:
        if self.settings.steps:
            return min(1.0, self._engine.steps / self.settings.steps)
        if self._problem.horizon:
            return min(1.0, self._engine.steps / (self._problem.horizon * self.settings.budget))
        return min(1.0, self._episodes / self.settings.budget)

    def _features(self, state: Any) -> np.ndarray:
        return spaces.to_features(self._problem.observation_space, state)[None, None]

    def _learn(self, ended: bool) -> None:
        if self._pending is not None:
            bootstraps = not ended or bool(self.settings.bootstrap_truncated)
            flags = np.array([[bootstraps]]), np.array([[ended]])
            self._engine.learn(*self._pending, *flags, self._progress)
            self._pending = None

    def act(self, state: Any, reward: float = 0.0) -> Any:
        with single_core():
            self._learn(ended=False)
            action = self._engine.act(self._features(state), self._progress)[0, 0]
        return spaces.to_action(self._problem.action_space, action)

    def train(self, next_state: Any, reward: float) -> None:
        # Only the next call, to `act` or to `end_episode`, shows whether the episode goes on.
        self._pending = np.array([[reward]], float), self._features(next_state)

    def end_episode(self, state: Any, reward: float) -> None:
        with single_core():
            self._learn(ended=True)
        self._episodes += 1
