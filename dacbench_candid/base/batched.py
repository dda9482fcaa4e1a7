"""Benchmarks with continuous actions, whose episodes step together but each from its own seed."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Protocol

import numpy as np
from ConfigSpace import ConfigurationSpace
from dacbench.abstract_benchmark import objdict
from gymnasium import spaces

from dacbench_candid.base.benchmark import BaseBenchmark, given
from dacbench_candid.base.instances import InstanceEnv
from dacbench_candid.instance_files import Schema


class Batch(Protocol):
    """Some episodes. None of them depends on the others."""

    observations: np.ndarray
    """[episode, observation]"""

    def step(self, rows: np.ndarray, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Advance these episodes. Gives their rewards, and whether each has ended."""

    def figures(self) -> dict[str, np.ndarray]:
        """Return the figures for the env's `info`, each an array [episode]."""


class BatchedEnv(InstanceEnv):
    """An action has the parameters' values: as an array in the order of their names, or by name."""

    observation_names: ClassVar[tuple[str, ...]]
    uses_global_generators = False

    def __init__(self, config: Any) -> None:
        space = config["config_space"]
        low, high = np.array([(parameter.lower, parameter.upper) for parameter in space.values()]).T
        shape = (len(self.observation_names),)
        config = objdict(config, cutoff=np.inf, reward_range=(-np.inf, np.inf))
        config["action_space"] = spaces.Box(low, high, dtype=np.float64)
        config["observation_space"] = spaces.Box(-np.inf, np.inf, shape, np.float64)
        super().__init__(config)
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
        listed = [action[name] for name in names] if isinstance(action, Mapping) else action
        values = np.array(listed, float).ravel()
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


class BatchedBenchmark(BaseBenchmark):
    env_class: ClassVar[type[BatchedEnv]]
    title: ClassVar[str]

    @property
    def info(self) -> dict[str, str]:  # type: ignore[override]
        return {"identifier": type(self).__name__, "name": self.title}

    @abstractmethod
    def parameters(self) -> ConfigurationSpace: ...

    @abstractmethod
    def instance_schema(self) -> Schema: ...

    @abstractmethod
    def built_in_instances(self, test: bool) -> Mapping[str, Sequence[Any]]:
        """Return the set `train`, or the test sets, by name."""

    def _built_in_sets(self, test: bool) -> Mapping[str, Any]:
        return self.built_in_instances(test)

    def get_benchmark(self, **settings: Any) -> Any:  # type: ignore[override]
        return self._get_benchmark(**given(**settings))

    def _derive(self) -> None:
        names = list(self.env_class.observation_names)
        self.config.setdefault("config_space", self.parameters())
        self.config["benchmark_info"] = {**self.info, "state_description": names}
