"""One live env, played an episode at a time, with what it returns checked."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Real
from typing import Any

import numpy as np

from baselines.problems import spaces
from baselines.problems.conventions import EnvError, layers, old_gym_error, takes_keyword
from baselines.problems.global_state import GlobalState, reseed_private_generators
from baselines.settings.dacbench_imports import dacbench
from dacbench_candid.base import CandidEnv

LARGEST = float(np.finfo(np.float32).max)


def is_test(split: str) -> bool:
    """Tell whether a split is a test set. Those may have names of their own."""
    return split not in ("train", "validation")


def use_set(core: Any, test: bool) -> None:
    # DACBench's own envs lose a set when told to use the one that they are using.
    if core.test != test:
        (core.use_test_set if test else core.use_training_set)()


def is_plain(env: Any) -> bool:
    """Whether this is one of our envs, and no wrapper, hook or subclass departs from its rules."""
    return issubclass(type(env), CandidEnv) and env.follows_dynamics


def allows_lockstep(env: Any) -> bool:
    """Whether several of its episodes may be under way in one process, each on a copy of it.

    A user's episodes may share an object, a file or a clock, so they must say that they do not.
    """
    core = env.unwrapped
    if hasattr(core, "lockstep"):
        return bool(core.lockstep)
    packages = {type(layer).__module__.partition(".")[0] for layer in layers(env)}
    is_known = packages <= {"dacbench", "dacbench_candid", "gymnasium"}
    return is_plain(env) or (is_known and not getattr(core, "has_hooks", False))


class Player:
    """An env whose episodes the arguments of `reset` decide. Use it in `borrowed_generators`."""

    def __init__(self, env: Any, splits: Mapping[str, range]) -> None:
        self.env = env
        self._core = env.unwrapped
        self._splits = splits
        self._space = spaces.describe(env.observation_space)
        self._size: int | None = None
        # DACBench's base class declares `reset(self, seed=None)`.
        self._takes_options = takes_keyword(env.reset, "options")
        self._core_takes_options = takes_keyword(self._core.reset, "options")
        # Swapping the global generators takes as long as a step of Gymnasium's own envs.
        modules = {type(layer).__module__.partition(".")[0] for layer in layers(env)}
        closed = modules == {"dacbench_candid"} and is_plain(env)
        stock = modules == {"gymnasium"} and env.spec and not env.spec.additional_wrappers
        is_own = getattr(env, "uses_global_generators", True) is False and env is self._core
        self._globals = None if closed or stock or is_own else GlobalState()
        self.observation: Any = None
        """The latest one, as the env gave it."""
        self.info: Mapping[str, Any] = {}
        self.episodes_begun = 0

    def reset(self, split: str, episode: int, seed: int, training: bool = False) -> np.ndarray:
        """Start the split's `episode`-th episode, and give its first features."""
        self.episodes_begun += 1
        if self._globals:
            self._globals.seed(seed)
            reseed_private_generators(self._core, seed)
        if isinstance(self._core, dacbench.AbstractEnv):
            with self._pinned(split, episode, seed, training) as options:
                self._reset_env(seed, options)
        else:
            self._reset_env(seed, None)
        return self._features(unused=False)

    def _reset_env(self, seed: int, options: Any) -> None:
        arguments = {"options": options} if self._takes_options else {}
        with self._dropping_options():
            given = self.env.reset(seed=seed, **arguments)
        is_pair = isinstance(given, tuple | list) and len(given) == 2
        if not (is_pair and isinstance(given[1], Mapping | None)):
            raise old_gym_error("its reset returns no info")
        self.observation = given[0]
        self.info = given[1] or {}

    @contextmanager
    def _dropping_options(self) -> Iterator[None]:
        """Keep `options` from an env that takes none. Gymnasium's wrappers always pass them on."""
        core = self._core
        if self._core_takes_options:
            yield
            return
        own = core.reset
        core.reset = lambda seed=None, options=None: own(seed=seed)
        try:
            yield
        finally:
            del core.reset

    @contextmanager
    def _pinned(self, split: str, episode: int, seed: int, training: bool) -> Iterator[Any]:
        """Choose the instance. In training a wrapper may still choose another, as samplers do."""
        core = self._core
        places = self._splits[split]
        place = places[episode % len(places)]
        scheme = core.instance_updates
        if training and scheme == "random":
            place = places[int(np.random.default_rng([seed, 1]).integers(len(places)))]
        elif training and scheme == "no_progression":
            place = places[0]
        use_set(core, test=is_test(split))
        instance_id = core.instance_id_list[place]
        core.use_next_instance(instance_id=instance_id)
        # DACBench's own envs drop `options`, and would move on by their scheme.
        core.instance_index = place
        core.instance_updates = "no_progression"
        if not training:
            core.use_next_instance = lambda *_, **__: None
        samples = training and not issubclass(type(self.env), dacbench.AbstractEnv)
        try:
            yield {} if samples else {"instance_id": instance_id}
        finally:
            core.instance_updates = scheme
            vars(core).pop("use_next_instance", None)

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool]:
        """Take one step with an action in the env's own form."""
        if self._globals:
            self._globals.take()
        outcome = self.env.step(action)
        if len(outcome) == 4:
            raise old_gym_error("its step returns four values")
        self.observation, given, terminated, truncated, self.info = outcome
        try:
            reward = float(given)
        except (TypeError, ValueError):
            reward = math.nan
        if not abs(reward) <= LARGEST:
            raise EnvError(
                f"the env gave the reward {given!r} for the action {action!r}; "
                f"it must be a number between ±{LARGEST:.1e}"
            )
        return self._features(unused=terminated), reward, bool(terminated), bool(truncated)

    def end_episode(self) -> None:
        """Stop an algorithm or a program in mid-episode."""
        getattr(self._core, "end_episode", lambda: None)()

    def _features(self, unused: bool) -> np.ndarray:
        features = spaces.to_features(self._space, self.observation)
        self._size = self._size or len(features)
        if len(features) != self._size:
            raise EnvError(
                f"the env gave an observation of {len(features)} entries after one of {self._size}"
            )
        if math.hypot(*features.tolist()) <= LARGEST:  # Faster than numpy on a few entries.
            return features
        if unused:  # Nothing is chosen or valued at a terminal state.
            return np.zeros_like(features)
        place = int(np.argmax(np.where(np.isnan(features), np.inf, np.abs(features))))
        raise EnvError(
            f"the env gave an observation whose entry {place} is {features[place]}; "
            f"it must be a number between ±{LARGEST:.1e}"
        )

    def figures(self) -> dict[str, float]:
        """The numbers in the latest `info`, also those one level down."""
        nested = [value for value in self.info.values() if isinstance(value, Mapping)]
        return {
            key: float(value)
            for info in (*nested, self.info)
            for key, value in info.items()
            if isinstance(value, Real | np.bool_) and isinstance(key, str) and key != "return"
        }
