"""A benchmark's rules as pure functions that broadcast over any number of episodes."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np


class Transition(NamedTuple):
    state: np.ndarray
    reward: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray


class Dynamics(ABC):
    """Leading axes `...` count episodes. The env calls these methods with no such axis."""

    n_actions: tuple[int, ...]
    horizon: int | None = None
    """The length of every episode, if it is fixed."""
    stochastic = False
    costly = False
    """Whether an episode takes so long that few are played unless the user asks for more."""
    by_episode: tuple[str, ...] = ()
    """The keys of `info` that a run keeps for each episode, and a report shows by instance."""

    @abstractmethod
    def start(self, features: np.ndarray) -> np.ndarray:
        """The first states [..., state] of instances [..., features]."""

    def draw_start(self, features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Override this where the first state is random; `start` then gives any one."""
        return self.start(features)

    @abstractmethod
    def advance(
        self, state: np.ndarray, action: np.ndarray, rng: np.random.Generator | None
    ) -> Transition:
        """Take one step under valid actions [..., dimensions]; `state` is left as it is."""

    @abstractmethod
    def observe(self, state: np.ndarray) -> np.ndarray:
        """The part of the state that a policy may see."""

    def info(self, state: np.ndarray) -> dict[str, np.ndarray]:
        """Figures [...] for the env's `info`; evaluations log their final means."""
        return {}

    def play(
        self,
        features: np.ndarray,
        policy: Callable[[np.ndarray, np.ndarray], Any],
        rng: np.random.Generator,
        max_steps: int = sys.maxsize,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The returns and the last states of one episode for each of [episode, features].

        `policy` gets the observations of the episodes that still run, and their indices.
        """
        states = self.draw_start(features, rng)
        returns = np.zeros(len(states))
        running = np.arange(len(states))
        for _ in range(max_steps):
            state = states[running]
            step = self.advance(state, policy(self.observe(state), running), rng)
            states[running] = step.state
            returns[running] += step.reward
            running = running[~(step.terminated | step.truncated)]
            if not len(running):
                break
        return returns, states


class TrackingDynamics(Dynamics):
    """Follow a curve for a fixed number of steps; actions never change later rewards.

    A state is the observation (steps left, instance, previous action) and then the targets
    still to come, the next one first.
    """

    horizon: int

    def __init__(
        self, n_actions: Sequence[int], horizon: int, n_features: int, n_targets: int
    ) -> None:
        self.n_actions = tuple(n_actions)
        self.horizon = horizon
        self._actions_at = 1 + n_features
        self._targets_at = self._actions_at + len(self.n_actions)
        self._n_targets = n_targets

    @abstractmethod
    def targets(self, features: np.ndarray) -> np.ndarray:
        """The curves [..., step, target] of instances [..., features]."""

    @abstractmethod
    def reward(self, target: np.ndarray, action: np.ndarray) -> np.ndarray:
        """Rewards [...] of actions [..., dimensions] for targets [..., target]."""

    def start(self, features: np.ndarray) -> np.ndarray:
        episodes = features.shape[:-1]
        parts = [
            np.full((*episodes, 1), float(self.horizon)),
            features,
            np.full((*episodes, len(self.n_actions)), -1.0),
            self.targets(features).reshape(*episodes, -1),
        ]
        return np.concatenate(parts, axis=-1)

    def advance(
        self, state: np.ndarray, action: np.ndarray, rng: np.random.Generator | None = None
    ) -> Transition:
        following = state.copy()
        following[..., 0] -= 1
        following[..., self._actions_at : self._targets_at] = action
        queue = state[..., self._targets_at :]
        following[..., self._targets_at : -self._n_targets] = queue[..., self._n_targets :]
        reward = self.reward(queue[..., : self._n_targets], action)
        truncated = following[..., 0] <= 0
        return Transition(following, reward, np.zeros(truncated.shape, bool), truncated)

    def observe(self, state: np.ndarray) -> np.ndarray:
        return state[..., : self._targets_at]

    def target_behind(self, observations: np.ndarray) -> np.ndarray:
        """Work out the next targets [row, target] from observations [row, feature]."""
        steps = self.horizon - observations[:, 0].astype(int)
        return self.targets(observations[:, 1 : self._actions_at])[np.arange(len(steps)), steps]

    def next_target(self, state: np.ndarray) -> np.ndarray:
        """The target [..., target] that the next action is scored against."""
        return state[..., self._targets_at : self._targets_at + self._n_targets]
