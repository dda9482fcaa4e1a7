"""The training envs of a stack, as arrays [seed, ...]. Ended episodes restart by themselves."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from baselines.training.problem import Problem
from baselines.training.randomness import env_seed


class Outcome(NamedTuple):
    observation: np.ndarray
    """What the step led to, before any restart."""
    reward: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray


class BatchedEnvs:
    """Deterministic dynamics with a fixed horizon: all seeds in one call."""

    def __init__(self, problem: Problem, seeds: Sequence[int]) -> None:
        assert problem.dynamics is not None
        self._dynamics, self._features = problem.dynamics, problem.features("train")
        self.episodes = np.zeros(len(seeds), np.int64)
        self._start()

    def _start(self) -> None:
        self._state = self._dynamics.start(self._features[self.episodes % len(self._features)])

    @property
    def observation(self) -> np.ndarray:
        return self._dynamics.observe(self._state)

    def step(self, action: np.ndarray) -> Outcome:
        self._state, reward, terminated, truncated = self._dynamics.advance(
            self._state, action, None
        )
        outcome = Outcome(self.observation, reward, terminated, truncated)
        if truncated[0] or terminated[0]:
            self.episodes += 1
            self._start()
        return outcome

    def after_evaluation(self) -> None:
        """Nothing to do: an evaluation has states of its own."""

    def export(self, index: int) -> dict[str, np.ndarray]:
        return {"episodes": self.episodes[index : index + 1], "env_state": self._state[index]}

    def restore(self, index: int, arrays: dict[str, np.ndarray]) -> None:
        self.episodes[index], self._state[index] = arrays["episodes"][0], arrays["env_state"]


class SerialEnvs:
    """One Gymnasium env a seed.

    Each episode is seeded afresh, so playing its actions again restores an env. That is how
    a checkpoint resumes in mid-episode without pickling anything.
    """

    def __init__(self, problem: Problem, seeds: Sequence[int], max_steps: int) -> None:
        self._problem, self._seeds, self._max_steps = problem, seeds, max_steps
        self._envs = [problem.make_env() if problem.make_env else problem.env for _ in seeds]
        self._actions: list[list[np.ndarray]] = [[] for _ in seeds]
        self.episodes = np.zeros(len(seeds), np.int64)
        self.observation = np.zeros((len(seeds), problem.n_features))
        for index in range(len(seeds)):
            self._start(index)

    def _start(self, index: int) -> None:
        episode = int(self.episodes[index])
        seed = env_seed(self._seeds[index], "episode", episode)
        env, self._actions[index] = self._envs[index], []
        self.observation[index] = self._problem.reset(env, "train", episode, seed, training=True)

    def step(self, action: np.ndarray) -> Outcome:
        n = len(self._envs)
        outcome = Outcome(
            np.empty_like(self.observation), np.empty(n), np.empty(n, bool), np.empty(n, bool)
        )
        for i, env in enumerate(self._envs):
            observation, outcome.reward[i], terminated, truncated = self._problem.step(
                env, action[i]
            )
            self._actions[i].append(action[i])
            truncated = truncated or len(self._actions[i]) >= self._max_steps
            outcome.observation[i] = self.observation[i] = observation
            outcome.terminated[i], outcome.truncated[i] = terminated, truncated
            if terminated or truncated:
                self.episodes[i] += 1
                self._start(i)
        return outcome

    def after_evaluation(self) -> None:
        if self._problem.make_env is None:
            self.restore(0, self.export(0))

    def export(self, index: int) -> dict[str, np.ndarray]:
        actions = np.array(self._actions[index], np.int64).ravel()
        # The count comes first, so that the array is never empty.
        return {"episodes": np.r_[self.episodes[index], actions]}

    def restore(self, index: int, arrays: dict[str, np.ndarray]) -> None:
        self.episodes[index] = arrays["episodes"][0]
        self._start(index)
        for action in arrays["episodes"][1:].reshape(-1, len(self._problem.n_actions)):
            observation, _, terminated, truncated = self._problem.step(self._envs[index], action)
            self.observation[index] = observation
            self._actions[index].append(action)
            if terminated or truncated:  # An env that ignores its seed: begin the episode anew.
                self._start(index)
                return
