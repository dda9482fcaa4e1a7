"""Benchmarks with continuous actions, whose episodes step together but each from its own seed."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Protocol

import numpy as np
from ConfigSpace import ConfigurationSpace
from dacbench.abstract_benchmark import AbstractBenchmark, objdict
from dacbench.abstract_env import AbstractEnv
from gymnasium import spaces

from dacbench_candid.base.instances import check_scheme
from dacbench_candid.instance_files import Schema, read_instances
from dacbench_candid.rules import HasRules


class Batch(Protocol):
    """Some episodes. None of them depends on the others."""

    observations: np.ndarray
    """[episode, observation]"""

    def step(self, rows: np.ndarray, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Advance these episodes. Gives their rewards, and whether each has ended."""

    def figures(self) -> dict[str, np.ndarray]:
        """Each [episode], for the env's `info`."""


class BatchedEnv(AbstractEnv):
    """An action has the parameters' values: as an array in the order of their names, or by name."""

    instance_class: ClassVar[type]
    observation_names: ClassVar[tuple[str, ...]]
    reference_names: ClassVar[tuple[str, ...]] = ()
    uses_global_generators = False
    checks_actions = True

    def __init__(self, config: Any) -> None:
        space = config["config_space"]
        low, high = np.array([(parameter.lower, parameter.upper) for parameter in space.values()]).T
        shape = (len(self.observation_names),)
        plain = objdict({key: value for key, value in config.items() if key != "config_space"})
        plain["action_space"] = spaces.Box(low, high, dtype=np.float64)
        plain["observation_space"] = spaces.Box(-np.inf, np.inf, shape, np.float64)
        super().__init__(plain)
        check_scheme(self.instance_updates)
        self.config = config
        self.rules: Mapping[str, Any] = {}
        self.instance_index = -1  # DACBench moves on before it plays, and would skip the first.
        self._batch: Batch | None = None

    @abstractmethod
    def start_episodes(self, instances: Sequence[Any], seeds: Sequence[int]) -> Batch: ...

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        self.reset_(seed, options)
        own = int(self.np_random.integers(2**32)) if seed is None else seed
        self._batch = self.start_episodes([self.instance], [own])
        return self._batch.observations[0].copy(), {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        if self._batch is None:
            raise RuntimeError("no episode is running; call reset first")
        batch = self._batch
        box = self.action_space
        names = list(self.config["config_space"])
        given = [action[name] for name in names] if isinstance(action, Mapping) else action
        values = np.array(given, float).ravel()
        if (
            values.shape != box.shape
            or not (np.abs(values - values.clip(box.low, box.high)) < 1e-5).all()
        ):
            raise ValueError(
                f"the action is {action!r}; {names} must be from {box.low} to {box.high}"
            )
        self.c_step += 1
        (reward,), (ended,) = batch.step(
            np.zeros(1, np.int64), values.clip(box.low, box.high)[None]
        )
        self._batch = None if ended else batch
        figures = {name: float(own[0]) for name, own in batch.figures().items()}
        return batch.observations[0].copy(), float(reward), bool(ended), False, figures


class BatchedBenchmark(HasRules, AbstractBenchmark):
    env_class: ClassVar[type[BatchedEnv]]
    defaults: ClassVar[dict[str, Any]]
    """Its own settings."""
    title: ClassVar[str]
    config: Any

    def __init__(self, config_path: Any = None, config: Mapping[str, Any] | None = None) -> None:
        super().__init__(config_path)
        common = {"seed": 0, "cutoff": np.inf, "reward_range": (-np.inf, np.inf)}
        self.config = objdict({**common, **self.defaults, **(self.config or {}), **(config or {})})
        self.config.setdefault("config_space", self.parameters())

    @abstractmethod
    def parameters(self) -> ConfigurationSpace: ...

    @abstractmethod
    def instance_schema(self) -> Schema: ...

    @abstractmethod
    def built_in_instances(self, test: bool) -> Mapping[str, Sequence[Any]]:
        """By split: `train`, or the test sets by name."""

    def get_benchmark(self, **settings: Any) -> Any:
        given = {key: value for key, value in settings.items() if value is not None}
        known = {
            *self.defaults,
            "seed",
            "instance_set_path",
            "test_set_path",
            "instance_update_func",
        }
        for key in given.keys() - known:
            raise ValueError(
                f"{self.title} has no option {key!r}; it has {', '.join(sorted(known))}"
            )
        self.config.update(given)
        return self.get_environment()

    def read_instance_set(self, test: bool = False) -> None:
        self.config.update(self._instances(test))

    def _instances(self, test: bool) -> dict[str, Any]:
        key = "test_set" if test else "instance_set"
        if path := self.config.get(f"{key}_path"):
            return {key: read_instances(path, self.instance_schema())}
        joined: list[Any] = []
        places = {}
        for name, instances in self.built_in_instances(test).items():
            places[name] = range(len(joined), len(joined) + len(instances))
            joined += instances
        return {key: dict(enumerate(joined))} | ({"test_sets": places} if test else {})

    def get_environment(self) -> Any:
        config = objdict(self.config)
        for test, key in ((False, "instance_set"), (True, "test_set")):
            if key not in config:
                config.update(self._instances(test))
        names = list(self.env_class.observation_names)
        config["benchmark_info"] = {
            "identifier": type(self).__name__,
            "name": self.title,
            "state_description": names,
        }
        env = self.env_class(config)
        env.rules = self.rules
        for wrap in self.wrap_funcs:
            env = wrap(env)
        return env
