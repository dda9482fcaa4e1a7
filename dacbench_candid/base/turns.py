"""DACBench's multi-agent interface: one agent a dimension, in any order."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from dacbench_candid.base.actions import choices, read_action, read_index
from dacbench_candid.base.instances import InstanceEnv


class TurnTakingEnv(InstanceEnv):
    """Registered agents act in the order of registration; the last one steps the env.

    Dimensions without an agent play `config.default_action`, or else their middle choice.
    """

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        self.action_values = choices(config["config_space"])
        counts = [len(values) for values in self.action_values.values()]
        # DACBench would give Discrete for one dimension, and Dict for mixed hyperparameters.
        self.action_space = spaces.MultiDiscrete(counts)
        self.seed(self.initial_seed)
        self.multi_agent = bool(config.get("multi_agent", False))
        self.hp_names = list(self.action_values)
        self.possible_agents = list(range(len(counts)))
        self.max_num_agent = len(counts)
        self.action_spaces = {m: spaces.Discrete(count) for m, count in enumerate(counts)}
        self.observation_spaces = dict.fromkeys(self.possible_agents, self.observation_space)
        default = config.get("default_action")
        middle = [(count - 1) // 2 for count in counts]
        self._default_action = read_action(
            middle if default is None else default, self.action_values
        )
        self.agents: list[int] = []
        self._begin_turns(None, {})

    @abstractmethod
    def env_reset(self, seed: int | None = None, options: Any = None) -> tuple[Any, dict]: ...

    @abstractmethod
    def env_step(self, action: Any) -> tuple[Any, float, bool, bool, dict]: ...

    def _begin_turns(self, observation: Any, info: dict) -> None:
        self.observation = observation
        self.info = info
        self.reward: float | None = None
        self.termination = self.truncation = False
        self.action = self._default_action.copy()
        self._turn = 0

    @property
    def current_agent(self) -> int | None:
        return self.agents[self._turn] if self.agents else None

    def _agent_index(self, agent_id: Any) -> int:
        if isinstance(agent_id, str) and agent_id in self.hp_names:
            return self.hp_names.index(agent_id)
        if str(agent_id).isdecimal() and int(agent_id) in self.possible_agents:
            return int(agent_id)
        raise ValueError(
            f"the agent is {agent_id!r}; it must be one of {self.hp_names} or its index"
        )

    def register_agent(self, agent_id: Any) -> None:
        agent = self._agent_index(agent_id)
        if agent in self.agents:
            raise ValueError(f"agent {agent_id!r} is already registered")
        self.agents.append(agent)

    def remove_agent(self, agent_id: Any) -> None:
        """Take an agent out. If only it had still to act, the round starts again."""
        agent = self._agent_index(agent_id)
        if agent in self.agents:
            if self.agents.index(agent) < self._turn:
                self._turn -= 1
            self.agents.remove(agent)
            self.action[agent] = self._default_action[agent]
            if self._turn >= len(self.agents):
                self._turn = 0

    def multi_agent_reset(self, seed: int | None = None, options: Any = None) -> tuple[Any, dict]:
        self._begin_turns(*self.env_reset(seed, options))
        return self.observation, self.info

    def multi_agent_step(self, action: Any) -> None:
        agent = self.current_agent
        if agent is None:
            raise RuntimeError("no agent is registered; call register_agent first")
        if self.observation is None or self.termination or self.truncation:
            raise RuntimeError("no episode is running; call reset first")
        name = self.hp_names[agent]
        if isinstance(action, Mapping):
            if [self._agent_index(key) for key in action] != [agent]:
                raise ValueError(f"the action names {list(action)}, but it is the turn of {name}")
            (action,) = action.values()
        self.action[agent] = read_index(name, action, len(self.action_values[name]))
        self._turn = (self._turn + 1) % len(self.agents)
        if self._turn == 0:
            outcome = self.env_step(np.array(self.action))
            self.observation, self.reward, self.termination, self.truncation, self.info = outcome

    @property
    def rewards(self) -> dict[int, float | None]:
        return dict.fromkeys(self.agents, self.reward)
