"""The benchmarks whose actions are choices, and whose rules are a `Dynamics`."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from ConfigSpace import ConfigurationSpace
from dacbench.abstract_benchmark import objdict
from gymnasium import spaces

from dacbench_candid.base import actions, checks
from dacbench_candid.base.benchmark import BaseBenchmark
from dacbench_candid.base.env import CandidEnv
from dacbench_candid.instance_files import Schema

_OPTIONAL = (
    *("reward_function", "state_method", "default_action"),
    *("render_mode", "config_space", "benchmark_info", "seed_action_space", "observation_space"),
    *("observation_space_class", "observation_space_args", "observation_space_type"),
)


class CandidBenchmark(BaseBenchmark):
    """A benchmark whose actions follow from its settings, or from a given `config_space`."""

    env_class: ClassVar[type[CandidEnv]]
    optional_keys: ClassVar[tuple[str, ...]] = _OPTIONAL
    common = {**BaseBenchmark.common, "multi_agent": False}  # noqa: RUF012

    @abstractmethod
    def instance_schema(self) -> Schema:
        """The columns of this benchmark's instance files."""

    @abstractmethod
    def built_in_instances(self, test: bool) -> dict[int, Any]: ...

    def _built_in_sets(self, test: bool) -> Mapping[str, Any]:
        return {"test" if test else "train": self.built_in_instances(test)}

    @abstractmethod
    def state_description(self, n_dimensions: int) -> list[str]: ...

    def _action_space(self) -> ConfigurationSpace:
        """The user's own `config_space` if there is one, else one generated from the settings."""
        space = self.config.get("config_space")
        if space is not None and not actions.is_generated(space):
            counts = [len(values) for values in actions.choices(space).values()]
            asked = {k: self.config[k] for k in ("dimension", "n_actions") if k in self._arguments}
            if checks.action_counts(asked.get("dimension"), asked.get("n_actions", counts)) != (
                *counts,
            ):
                raise ValueError(f"config_space has the action counts {counts}, against {asked}")
            self.config.update(dimension=None, n_actions=counts)
            return space
        return actions.indexed_space(self.env_class.make_dynamics(self.config).n_actions)

    def _derive(self) -> None:
        config = self.config
        config.config_space = self._action_space()
        self.env_class.make_dynamics(config)
        info = objdict({**self.info, **config.get("benchmark_info", {})})
        if not (config.get("state_method") and "state_description" in info):
            info.state_description = self.state_description(len(config.config_space))
        config.benchmark_info = info

    def set_action_space(self, kind: str, args: list[Any]) -> None:
        if kind not in ("Discrete", "MultiDiscrete") or "n_actions" not in self.defaults:
            raise ValueError(f"{type(self).__name__} cannot take a {kind} action space")
        self.config.update(dimension=None, n_actions=[args[0]] if kind == "Discrete" else args[0])
        self._derive()

    def set_observation_space(self, kind: str, args: list[Any], data_type: Any) -> None:
        self.config.observation_space = getattr(spaces, kind)(*args, dtype=data_type)
