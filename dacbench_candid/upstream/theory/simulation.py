"""Theory by counts, for many episodes at once.

The bits behind the first zero stay uniformly random, so the fitness alone decides a step.
Episodes have the distribution of DACBench's, but not its draws.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from dacbench_candid.base import CandidEnv, Dynamics, Transition
from dacbench_candid.base.climbing import TRAINING_CUTOFF, is_scale_free
from dacbench_candid.base.oracle import Oracle
from dacbench_candid.upstream.theory import exact, rules

_RANDOM_START = -1


@dataclass(frozen=True)
class TheoryInstance:
    """The fields are the columns of DACBench's files."""

    size: int
    initObj: int | str = "random"

    def features(self) -> tuple[int, int]:
        return self.size, _RANDOM_START if self.initObj == "random" else int(self.initObj)


class TheoryDynamics(Dynamics):
    """A state is (n, fitness, evaluations), with at most one leading axis."""

    stochastic = True
    test_env = False
    """Whether episodes go on past the cut-off for training, as under DACBench's flag."""

    def __init__(self, config: Any) -> None:
        observe = rules.observer(config)
        if not (observe and config["discrete_action"] and config["reward_choice"] in rules.REWARDS):
            raise ValueError(
                "Theory's simulation has discrete actions, no normalised reward, and no earlier "
                "steps in its observation; for those, give the option simulate=false"
            )
        self._observe = observe
        self._radii = np.array(rules.radii(config))
        self._gain_weight, self._step_price = rules.REWARDS[config["reward_choice"]]
        self._cutoff = rules.asked_cutoff(config)
        self.n_actions = (len(self._radii),)

    def start(self, features: np.ndarray) -> np.ndarray:
        size, fitness = features.astype(np.int64).T
        return np.array([size, np.maximum(fitness, 0), np.ones_like(size)]).T

    def draw_start(self, features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        state = self.start(features)
        drawn = np.minimum(rng.geometric(0.5, state.shape[:-1]) - 1, state[..., 0])
        state[..., 1] = np.where(features[..., 1] == _RANDOM_START, drawn, state[..., 1])
        return state

    def _limit(self, size: np.ndarray) -> Any:
        """Return the evaluations at which an episode is cut off."""
        if self.test_env:
            return self._cutoff or rules.TEST_CUTOFF * size**2
        return np.minimum(np.floor(TRAINING_CUTOFF * size * size), 1 + (self._cutoff or np.inf))

    def advance(
        self, state: np.ndarray, action: np.ndarray, rng: np.random.Generator | None
    ) -> Transition:
        assert rng is not None
        size, fitness, spent = state.T
        chance = rules.improvement_chance(size, fitness, self._radii[action[..., 0]])
        improves = rng.random(np.shape(size)) < chance
        gain = np.minimum(improves * rng.geometric(0.5, np.shape(size)), size - fitness)
        fitness = fitness + gain
        spent = spent + 1
        solved = fitness == size
        reward = self._gain_weight * gain - self._step_price
        truncated = ~solved & (spent >= self._limit(size))
        return Transition(np.array([size, fitness, spent]).T, reward, solved, truncated)

    def observe(self, state: np.ndarray) -> np.ndarray:
        return self._observe(state[..., 0], state[..., 1])

    def info(self, state: np.ndarray) -> dict[str, np.ndarray]:
        return {"evaluations": state[..., 2]}


class SimulatedTheoryEnv(CandidEnv):
    """It takes the config of a `TheoryBenchmark`, and has the spaces of the real env."""

    instance_class = TheoryInstance
    bootstrap_on_truncation = True

    def __init__(self, config: Any) -> None:
        config = config.copy()
        self.make_dynamics(config)
        config["config_space"] = rules.radius_space(config)
        names = rules.observation_names(config)
        config["benchmark_info"] = {**config["benchmark_info"], "state_description": names}
        if is_scale_free(config):
            config["observation_space"] = spaces.Box(0, 1, (1,))
        self.config = config
        super().__init__(config)
        self.action_space = spaces.Discrete(self.dynamics.n_actions[0])  # type: ignore[assignment]
        self.seed(self.initial_seed)

    @staticmethod
    def make_dynamics(config: Any) -> TheoryDynamics:
        return TheoryDynamics(config)

    def observation_bounds(self, config: Any) -> tuple[np.ndarray, np.ndarray]:
        return config["observation_space"].low, config["observation_space"].high

    def as_instance(self, value: Any) -> TheoryInstance:
        if isinstance(value, Mapping) and "seed" in value:
            raise ValueError("only the real env repeats an instance's seed; give simulate=false")
        instance = super().as_instance(value)
        rules.check_size(instance.size, self.config)
        return instance

    def oracle(self) -> Oracle | None:
        return exact.oracle(self)
