"""The repairs and the oracle of DACBench's Luby."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from ConfigSpace import ConfigurationSpace
from dacbench.benchmarks.luby_benchmark import DEFAULT_CFG_SPACE, INFO
from dacbench.envs.luby import luby_gen

from dacbench_candid.base.oracle import BEST_STATIC, Exact, Oracle, Stepwise

_LONGEST = 100_000


def _places(instances: Sequence[Any], steps: int) -> np.ndarray:
    """Return the place [instance, step] in the sequence of each step's target, from 1."""
    starts = np.array([[each.start_shift] for each in instances], float)
    sticky = np.array([[each.sticky_shift] for each in instances], float)
    # The env adds the error up step by step, which decides how a half is rounded.
    errors = np.repeat(sticky, steps, axis=1).cumsum(1)
    places = np.maximum(np.round(np.arange(1, steps + 1) + starts + errors), 1)
    if places.max() > _LONGEST:
        raise ValueError(f"an instance reaches past element {_LONGEST:,} of the sequence")
    return places.astype(int)


def _exponents(length: int) -> np.ndarray:
    return np.log2([next(luby_gen(place)) for place in range(1, length + 1)])


def repair(core: Any, instances: Sequence[Any]) -> None:
    """Make room for every element that an episode reaches, and name the observations rightly."""
    places = _places(instances, core.config["min_steps"] + 1)  # The env looks one step ahead.
    if places.max() > len(core._seq):
        core._seq = _exponents(places.max())
    highest = int(core._seq[places[:, :-1] - 1].max())
    if core.config["config_space"] == DEFAULT_CFG_SPACE and highest >= core.action_space.n:
        core.config["config_space"] = ConfigurationSpace({"sequence_element": (0, highest)})
        core.action_space = gymnasium.spaces.Discrete(highest + 1)
    if core.benchmark_info.get("state_description") == INFO["state_description"]:
        count = core.config["hist_length"]
        names = [*(f"Action {k} of the last {count}" for k in range(1, count + 1)), "Last step"]
        is_own_state = core.config.get("state_method") is not None
        core.benchmark_info = {
            **core.benchmark_info,
            "state_description": names * (not is_own_state),
        }


class LubyOracle(Oracle):
    """An observation holds only the policy's own actions and the step, and not the instance.

    So no policy beats the best schedule, which plays each step's most common target.
    """

    def __init__(self, core: Any) -> None:
        self.horizon = self._steps = core.config["min_steps"]
        self._choices = np.arange(core.action_space.n)
        self._miss, self._hit = np.clip([-1, 0], *core.reward_range)

    def _rewards(self, instances: Sequence[Any]) -> np.ndarray:
        """Return the rewards [instance, step, action]."""
        places = _places(instances, self._steps)
        targets = _exponents(places.max())[places - 1]
        return np.where(targets[..., None] == self._choices, self._hit, self._miss)

    def _schedule(self, name: str, rewards: np.ndarray) -> np.ndarray:
        if name == BEST_STATIC:
            return np.full(self._steps, rewards.sum((0, 1)).argmax())
        return rewards.sum(0).argmax(1)

    def outcome(self, name: str, instances: Sequence[Any]) -> Exact:
        rewards = self._rewards(instances)
        earned = rewards[:, np.arange(self._steps), self._schedule(name, rewards)]
        return Exact(earned.sum(1, dtype=float))

    def policy(self, name: str, instances: Sequence[Any]) -> Stepwise:
        schedule = self._schedule(name, self._rewards(instances))
        return lambda _, steps: schedule[steps, None]


def oracle(env: Any) -> Oracle | None:
    return LubyOracle(env) if isinstance(env.action_space, gymnasium.spaces.Discrete) else None
