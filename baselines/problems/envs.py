"""The training envs of a stack, as arrays [seed, env, ...]. Ended episodes restart by themselves.

With N envs, env e plays the episodes e, N + e, 2N + e and so on.
"""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from baselines.problems import spaces
from baselines.problems.conventions import EnvError
from baselines.problems.global_state import borrowed_generators
from baselines.problems.problem import Problem
from baselines.problems.randomness import env_seed, stream
from baselines.settings.config import RunSettings


class StepResult(NamedTuple):
    """One step of training envs. Its arrays are [seed, env, ...]."""

    observation: np.ndarray
    """What the step led to, before any restart."""
    reward: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    moved: np.ndarray | None = None
    """The envs whose step counts, if not all."""


class Envs(ABC):
    """Training envs. Make them with `training_envs`, and use them in `borrowed_generators`."""

    observation: np.ndarray
    """What the next actions are chosen from."""

    def __init__(
        self, problem: Problem, seeds: Sequence[int], settings: RunSettings, n_envs: int
    ) -> None:
        self._problem = problem
        self._seeds = seeds
        self._max_steps = settings.max_episode_steps
        self._count = n_envs
        self.episodes = np.zeros((len(seeds), self._count), np.int64)
        """The episodes that each env has finished."""

    @abstractmethod
    def step(self, action: np.ndarray, most: int = sys.maxsize) -> StepResult:
        """Step each env with its entries of `action` [seed, env, dimension].

        Only the first `most` steps count, so that a run can end exactly at its budget.
        """

    @abstractmethod
    def export(self, index: int) -> dict[str, np.ndarray]:
        """Return the arrays from which the envs of the `index`-th seed can go on."""

    @abstractmethod
    def restore(self, index: int, arrays: Mapping[str, np.ndarray]) -> None:
        """Go on from what `export` gave."""

    def after_evaluation(self) -> None:  # noqa: B027
        """Restore an env that the evaluation has borrowed."""

    def _first(self, most: int) -> np.ndarray | None:
        return np.arange(most) if most < self._count else None

    def _numbers(self) -> np.ndarray:
        """Return the numbers [seed, env] of the episodes that are being played."""
        return self.episodes * self._count + np.arange(self._count)


class LockstepEnvs(Envs):
    """Deterministic dynamics with a fixed horizon: all envs of all seeds in one call."""

    def __init__(
        self, problem: Problem, seeds: Sequence[int], settings: RunSettings, n_envs: int
    ) -> None:
        super().__init__(problem, seeds, settings, n_envs)
        assert problem.dynamics is not None
        self._dynamics = problem.dynamics
        self._features = problem.features("train")
        self._start()

    def _start(self) -> None:
        features = self._features[self._numbers().ravel() % len(self._features)]
        self._show(self._dynamics.start(features))

    def _show(self, state: np.ndarray) -> None:
        self._state = state
        self.observation = self._dynamics.observe(state).reshape(*self.episodes.shape, -1)

    def step(self, action: np.ndarray, most: int = sys.maxsize) -> StepResult:
        state, *rest = self._dynamics.advance(
            self._state, action.reshape(len(self._state), -1), None
        )
        self._show(state)
        reward, terminated, truncated = (array.reshape(self.episodes.shape) for array in rest)
        transition = StepResult(self.observation, reward, terminated, truncated, self._first(most))
        if truncated[0, 0] or terminated[0, 0]:
            self.episodes += 1
            self._start()
        return transition

    def export(self, index: int) -> dict[str, np.ndarray]:
        state = self._state.reshape(*self.episodes.shape, -1)[index]
        return {"envs.episodes": self.episodes[index], "envs.state": state}

    def restore(self, index: int, arrays: Mapping[str, np.ndarray]) -> None:
        self.episodes[index] = arrays["envs.episodes"]
        self._state[index * self._count : (index + 1) * self._count] = arrays["envs.state"]
        self._show(self._state)


class BatchedEnvs(Envs):
    """Any dynamics: one call a seed, with a generator for each seed and step."""

    def __init__(
        self, problem: Problem, seeds: Sequence[int], settings: RunSettings, n_envs: int
    ) -> None:
        super().__init__(problem, seeds, settings, n_envs)
        assert problem.dynamics is not None
        self._dynamics = problem.dynamics
        self._features = problem.features("train")
        self._ages = np.zeros_like(self.episodes)
        self._ticks = 0
        self._state = np.stack([self._fresh(index, slice(None)) for index in range(len(seeds))])
        self.observation = self._observe()

    def _fresh(self, index: int, envs: np.ndarray | slice) -> np.ndarray:
        features = self._features[self._numbers()[index, envs] % len(self._features)]
        return self._dynamics.draw_start(features, stream(self._seeds[index], "start", self._ticks))

    def _observe(self) -> np.ndarray:
        return np.stack([self._dynamics.observe(state) for state in self._state])

    def step(self, action: np.ndarray, most: int = sys.maxsize) -> StepResult:
        steps = [
            self._dynamics.advance(state, chosen, stream(seed, "dynamics", self._ticks))
            for seed, state, chosen in zip(self._seeds, self._state, action, strict=True)
        ]
        self._state, reward, terminated, truncated = map(np.array, zip(*steps, strict=True))
        self._ticks += 1
        self._ages += 1
        truncated |= self._ages >= self._max_steps
        self.observation = self._observe()
        transition = StepResult(self.observation, reward, terminated, truncated, self._first(most))
        if (ended := terminated | truncated).any():
            self.episodes += ended
            self._ages[ended] = 0
            for index in np.flatnonzero(ended.any(1)).tolist():
                self._state[index, ended[index]] = self._fresh(index, ended[index])
            self.observation = self._observe()
        return transition

    def export(self, index: int) -> dict[str, np.ndarray]:
        own = {"episodes": self.episodes, "state": self._state, "ages": self._ages}
        arrays = {f"envs.{name}": array[index] for name, array in own.items()}
        return {**arrays, "envs.ticks": np.array([self._ticks])}

    def restore(self, index: int, arrays: Mapping[str, np.ndarray]) -> None:
        self.episodes[index] = arrays["envs.episodes"]
        self._ages[index] = arrays["envs.ages"]
        self._state[index] = arrays["envs.state"]
        self._ticks = int(arrays["envs.ticks"][0])
        self.observation = self._observe()


class SerialEnvs(Envs):
    """Gymnasium envs, one after another.

    Each episode is seeded afresh, so playing its actions again restores an env. That is how
    a checkpoint resumes in mid-episode without pickling anything.
    """

    def __init__(
        self, problem: Problem, seeds: Sequence[int], settings: RunSettings, n_envs: int
    ) -> None:
        super().__init__(problem, seeds, settings, n_envs)
        self._players = {place: problem.new_player() for place in np.ndindex(self.episodes.shape)}
        self._actions: dict[Any, list[np.ndarray]] = {}
        self.observation = np.zeros((*self.episodes.shape, problem.n_features))
        for place in self._players:
            self._start(place)

    def _start(self, place: tuple[int, ...]) -> None:
        episode = int(self.episodes[place]) * self._count + place[1]
        seed = env_seed(self._seeds[place[0]], "episode", episode)
        self._actions[place] = []
        self.observation[place] = self._players[place].reset("train", episode, seed, training=True)

    def _play(self, place: tuple[int, ...], action: np.ndarray) -> tuple[Any, float, bool, bool]:
        step = self._players[place].step(spaces.to_action(self._problem.action_space, action))
        self._actions[place].append(action.copy())
        self.observation[place] = step[0]
        return step

    def step(self, action: np.ndarray, most: int = sys.maxsize) -> StepResult:
        shape = self.episodes.shape
        seen = self.observation.copy()
        rewards = np.zeros(shape)
        ends = np.zeros(shape, bool)
        cuts = np.zeros(shape, bool)
        for place in self._players:
            if place[1] < most:
                seen[place], rewards[place], terminated, truncated = self._play(
                    place, action[place]
                )
                truncated = truncated or len(self._actions[place]) >= self._max_steps
                if terminated or truncated:
                    ends[place] = terminated
                    cuts[place] = truncated
                    self.episodes[place] += 1
                    self._start(place)
        return StepResult(seen, rewards, ends, cuts, self._first(most))

    def export(self, index: int) -> dict[str, np.ndarray]:
        actions = [self._actions[index, env] for env in range(self._count)]
        dtype = np.float64 if self._problem.actions.ranges else np.int64
        return {
            "envs.episodes": self.episodes[index],
            "envs.ages": np.array([len(own) for own in actions]),
            "envs.actions": np.array([a for own in actions for a in own], dtype).ravel(),
        }

    def restore(self, index: int, arrays: Mapping[str, np.ndarray]) -> None:
        self.episodes[index] = arrays["envs.episodes"]
        for env, own in enumerate(self._stored_actions(arrays)):
            self._replay((index, env), own)

    def _stored_actions(self, arrays: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        actions = arrays["envs.actions"].reshape(-1, len(self._problem.actions.dimensions))
        return np.split(actions, np.cumsum(arrays["envs.ages"])[:-1])

    def _replay(self, place: tuple[int, ...], actions: Iterable[np.ndarray]) -> None:
        self._start(place)
        for action in actions:
            if any(self._play(place, action)[2:]):
                self._start(place)  # An env that ignores its seed begins anew.
                break


class SuccessiveEnvs(SerialEnvs):
    """One seed's envs take turns on one player, each for a whole episode."""

    def __init__(
        self, problem: Problem, seeds: Sequence[int], settings: RunSettings, n_envs: int
    ) -> None:
        Envs.__init__(self, problem, seeds, settings, n_envs)
        self._players = dict.fromkeys(np.ndindex(self.episodes.shape), problem.player)
        self._actions = {place: [] for place in self._players}
        self.observation = np.zeros((*self.episodes.shape, problem.n_features))
        self._take_turn()

    def _take_turn(self) -> None:
        """Give the player to the env in mid-episode, or else to the one with fewest episodes."""
        under_way = [place for place, actions in self._actions.items() if actions]
        self._place = under_way[0] if under_way else (0, int(self.episodes[0].argmin()))
        self._replay(self._place, self._actions[self._place])
        self._episodes_begun = self._problem.player.episodes_begun

    def step(self, action: np.ndarray, most: int = sys.maxsize) -> StepResult:
        place = self._place
        rewards = np.zeros(self.episodes.shape)
        ends, cuts = np.zeros((2, *self.episodes.shape), bool)
        _, rewards[place], ends[place], cuts[place] = self._play(place, action[place])
        cuts[place] |= len(self._actions[place]) >= self._max_steps
        moved = np.array(place[1:]) if self._count > 1 else None
        transition = StepResult(self.observation.copy(), rewards, ends, cuts, moved)
        if ends[place] or cuts[place]:
            self.episodes[place] += 1
            self._actions[place] = []
            self._take_turn()
        return transition

    def after_evaluation(self) -> None:
        if self._episodes_begun != self._problem.player.episodes_begun:
            self._take_turn()

    def restore(self, index: int, arrays: Mapping[str, np.ndarray]) -> None:
        self.episodes[index] = arrays["envs.episodes"]
        self._actions = {
            (0, env): list(own) for env, own in enumerate(self._stored_actions(arrays))
        }
        self._take_turn()


class NativeEnvs(Envs):
    """One seed on a vector env of Gymnasium's, in which a restart takes an env's next step.

    Its envs share one generator, so it is restored by playing all actions again. It is seeded
    afresh, with a restart of every env, before that would take long.
    """

    _TICKS_A_SEEDING = 100_000

    def __init__(
        self, problem: Problem, seeds: Sequence[int], settings: RunSettings, n_envs: int
    ) -> None:
        super().__init__(problem, seeds, settings, n_envs)
        self._vector = problem.new_vector(self._count)
        self._space = problem.action_space
        self._seed(0)

    @staticmethod
    def suit(problem: Problem, settings: RunSettings, n_envs: int) -> bool:
        return (
            n_envs > 1
            and problem.has_native_vector
            and problem.observation_space["kind"] == "box"
            and problem.action_space["kind"] == "discrete"
            and "max_episode_steps" not in settings.flat()
        )

    def _seed(self, seeding: int) -> None:
        self._seeding = seeding
        self._actions: list[np.ndarray] = []
        seen, _ = self._vector.reset(seed=env_seed(self._seeds[0], "vector", seeding))
        self.observation = seen.reshape(1, self._count, -1)
        self._restarting = np.zeros(self._count, bool)

    def step(self, action: np.ndarray, most: int = sys.maxsize) -> StepResult:
        self._actions.append(action[0, :, 0].copy())
        seen, reward, terminated, truncated, _ = self._vector.step(
            action[0, :, 0] + self._space["start"][0]
        )
        if not np.isfinite(reward.sum() + seen.sum()):
            raise EnvError("the env gave a reward or an observation that is not a finite number")
        moved = np.flatnonzero(~self._restarting)[:most]
        self._restarting = terminated | truncated
        self.episodes[0] += self._restarting
        self.observation = seen = seen.reshape(1, self._count, -1)
        if len(self._actions) == self._TICKS_A_SEEDING:
            truncated = ~terminated
            self._seed(self._seeding + 1)
        return StepResult(seen, reward[None], terminated[None], truncated[None], moved)

    def export(self, index: int) -> dict[str, np.ndarray]:
        smallest = np.min_scalar_type(self._space["n"][0])
        return {
            "envs.episodes": self.episodes[0],
            "envs.seeding": np.array([self._seeding]),
            "envs.actions": np.array(self._actions, smallest).ravel(),
        }

    def restore(self, index: int, arrays: Mapping[str, np.ndarray]) -> None:
        self._seed(int(arrays["envs.seeding"][0]))
        for action in arrays["envs.actions"].astype(np.int64).reshape(-1, 1, self._count, 1):
            self.step(action, self._count)
        self.episodes[0] = arrays["envs.episodes"]


def envs_class(problem: Problem, settings: RunSettings, n_envs: int) -> type[Envs]:
    """Return the fastest kind of envs that plays the problem as its own env would."""
    if n_envs > 1 and problem.make_env is None:
        raise ValueError("n_envs needs copies of the env; give a function that makes one")
    if problem.dynamics is not None and problem.round_robin:
        if not problem.stochastic and (problem.horizon or np.inf) <= settings.max_episode_steps:
            return LockstepEnvs
        if n_envs > 1:
            return BatchedEnvs
    if NativeEnvs.suit(problem, settings, n_envs):
        return NativeEnvs
    return SerialEnvs if problem.lockstep else SuccessiveEnvs


def training_envs(
    problem: Problem, seeds: Sequence[int], settings: RunSettings, n_envs: int
) -> Envs:
    """Make `n_envs` training envs for each seed, and start their first episodes."""
    if n_envs < 1:
        raise ValueError(f"n_envs is {n_envs}; it must be at least 1")
    kind = envs_class(problem, settings, n_envs)
    if len(seeds) > 1 and kind in (NativeEnvs, SuccessiveEnvs):
        raise ValueError("the seeds of this run cannot step together; train them one by one")
    with borrowed_generators():
        return kind(problem, seeds, settings, n_envs)
