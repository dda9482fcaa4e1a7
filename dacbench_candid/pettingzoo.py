"""Our envs under PettingZoo's two APIs: one agent a dimension, and one shared reward."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from dacbench_candid.base.actions import read_index

try:
    from pettingzoo import AECEnv, ParallelEnv
except ModuleNotFoundError:
    raise ModuleNotFoundError(
        'this needs PettingZoo: run `pip install ".[pettingzoo]"` in the dacbench-candid checkout',
        name="pettingzoo",
    ) from None


class _Team:
    """What both APIs share. Agents are named after their hyperparameters."""

    metadata: dict[str, Any] = {"name": "candid_v0", "render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(self, env: Any) -> None:
        core = env.unwrapped
        if core.multi_agent:
            raise ValueError("PettingZoo takes the turns itself; set multi_agent to False")
        self.env = env
        self.render_mode = core.render_mode
        self.names: list[str] = core.hp_names
        self.possible_agents = list(self.names)
        self.agents: list[str] = []
        self.counts = env.action_space.nvec
        self.action_spaces: dict[str, Any] = {
            name: spaces.Discrete(n) for name, n in zip(self.names, self.counts, strict=True)
        }
        self.observation_spaces: dict[str, Any] = dict.fromkeys(self.names, env.observation_space)
        self.state_space = env.observation_space
        self._observation: Any = None

    def state(self) -> np.ndarray:
        """The env's observation, which all agents share."""
        if self._observation is None:
            raise RuntimeError("there is no state yet; call reset first")
        return np.array(self._observation)

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def render(self) -> np.ndarray:
        return self.env.render()

    def close(self) -> None:
        self.env.close()

    def _for_all(self, value: Any) -> dict[str, Any]:
        copied = isinstance(value, np.ndarray | dict)
        return {agent: value.copy() if copied else value for agent in self.agents}


class IndependentAgents(_Team, ParallelEnv):
    """All agents choose at once, from the env's observation."""

    def reset(self, seed: int | None = None, options: dict | None = None) -> tuple[dict, dict]:
        self.agents = list(self.possible_agents)
        self._observation, info = self.env.reset(seed=seed, options=options)
        return self._for_all(self._observation), self._for_all(info)

    def step(self, actions: dict[str, Any]) -> Any:
        if set(actions) != set(self.names):
            raise ValueError(f"the actions name {list(actions)}; they must name {self.names}")
        outcome = self.env.step([actions[name] for name in self.names])
        self._observation = outcome[0]
        result = tuple(map(self._for_all, outcome))
        if outcome[2] or outcome[3]:
            self.agents = []
        return result


class SequentialAgents(_Team, AECEnv):
    """Agents choose in turn. Each sees the observation, then this step's choices (−1: not yet)."""

    def __init__(self, env: Any, order: Sequence[int] | None = None) -> None:
        super().__init__(env)
        dimensions = list(range(len(self.names)))
        if order is not None and sorted(order) != dimensions:
            raise ValueError(f"order is {list(order)}; it must have each of {dimensions} once")
        self.possible_agents = [self.names[m] for m in (dimensions if order is None else order)]
        seen = env.observation_space
        low = np.r_[seen.low, [-1] * len(dimensions)]
        high = np.r_[seen.high, self.counts - 1]
        self.observation_spaces = dict.fromkeys(self.names, spaces.Box(low, high, dtype=np.float64))

    def reset(self, seed: int | None = None, options: dict | None = None) -> None:
        self.agents = list(self.possible_agents)
        self._observation, info = self.env.reset(seed=seed, options=options)
        self._choices = np.full(len(self.names), -1)
        self.rewards, self._cumulative_rewards = self._for_all(0.0), self._for_all(0.0)
        self.terminations, self.truncations = self._for_all(False), self._for_all(False)
        self.infos = self._for_all(info)
        self.agent_selection = self.agents[0]

    def observe(self, agent: str) -> np.ndarray:
        return np.concatenate([self._observation, self._choices], dtype=np.float64)

    def step(self, action: Any) -> None:
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        m = self.names.index(agent)
        self._choices[m] = read_index(agent, action, self.counts[m])
        self._cumulative_rewards[agent] = 0.0
        self._clear_rewards()
        turn = (self.agents.index(agent) + 1) % len(self.agents)
        if turn == 0:
            self._observation, *shared = self.env.step(self._choices)
            self.rewards, self.terminations, self.truncations, self.infos = map(
                self._for_all, shared
            )
            self._choices = np.full(len(self.names), -1)
        self.agent_selection = self.agents[turn]
        self._accumulate_rewards()


parallel_env = IndependentAgents
sequential_env = SequentialAgents
