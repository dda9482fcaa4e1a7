"""DACBench's own Theory env, with what it reports put right."""

from __future__ import annotations

from typing import Any

import gymnasium
import numpy as np

from dacbench_candid.base.climbing import is_scale_free
from dacbench_candid.upstream.theory import rules


class RepairedTheory(gymnasium.Wrapper):
    """Report the optimum as `terminated` and a cut-off as `truncated`, and count rewards once.

    The env has both flags the other way round, and logs each reward twice.
    """

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        core = env.unwrapped
        config = core.config
        names = rules.observation_names(config)
        core.benchmark_info = {**core.benchmark_info, "state_description": names}
        core.bootstrap_on_truncation = True  # The cut-off is not in the observation.
        if config["discrete_action"]:
            config["config_space"] = rules.radius_space(config)
        self._is_scale_free = is_scale_free(config)
        if self._is_scale_free:
            self.observation_space = gymnasium.spaces.Box(0, 1, (1,))

    def _observe(self, observation: Any) -> Any:
        core: Any = self.unwrapped
        return np.array([core.x.fitness / core.n]) if self._is_scale_free else observation

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        observation, info = self.env.reset(seed=seed, options=options)
        core: Any = self.unwrapped
        core.n_steps = rules.asked_cutoff(core.config) or rules.TEST_CUTOFF * core.n**2
        if core.test_env:
            core.max_evals = min(core.n_steps, np.iinfo(np.int64).max)
        self._rewards: list[float] = []
        return self._observe(observation), info

    def step(self, action: Any) -> Any:
        observation, reward, *flags, info = self.env.step(action)
        if not any(flags):
            self._rewards.append(float(reward))
            return self._observe(observation), reward, False, False, info
        core: Any = self.unwrapped
        rewards = [*self._rewards, float(reward)]
        if values := info.get("values"):
            message = f"{info['msg'].rpartition('R=')[0]}R={sum(rewards):.4f}"
            values = {**values, "R": sum(rewards), "log_reward": rewards}
            info = {**info, "msg": message, "values": values, "evaluations": core.total_evals}
        is_cut_off = core.total_evals >= core.max_evals or core.c_step >= core.n_steps
        truncated = bool(is_cut_off and not core.x.is_optimal())
        return self._observe(observation), reward, not truncated, truncated, info
