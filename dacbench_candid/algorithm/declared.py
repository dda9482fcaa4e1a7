"""The class of the benchmarks that `benchmark` makes."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from dacbench.abstract_benchmark import objdict

from dacbench_candid.algorithm.env import AlgorithmEnv
from dacbench_candid.base import checks
from dacbench_candid.base.benchmark import BaseBenchmark

RESERVED = (
    *("benchmark", "benchmark_info", "config_space", "format_version", "instance_set"),
    *("instance_set_path", "instance_update_func", "test_set", "test_set_path", "test_sets"),
    "wrappers",
)
"""Keys of the config, which no option of the algorithm can have."""
_SHARED = {"cutoff": np.inf, "seed": 0}
"""The env's, unless the algorithm has an option of that name."""


class DeclaredBenchmark(BaseBenchmark):
    """A user's algorithm as a benchmark. Its config has the algorithm's options by name."""

    env_class = AlgorithmEnv
    common = {**BaseBenchmark.common, **_SHARED}  # noqa: RUF012
    declared: ClassVar[dict[str, Any]]
    """What `benchmark` was given."""
    defaults: ClassVar[dict[str, Any]]
    """The options; `inspect.Parameter.empty` where there is no default."""

    def __init__(self, config_path: Any = None, config: Mapping[str, Any] | None = None) -> None:
        super().__init__(config_path, config)
        for test, key in ((False, "instance_set"), (True, "test_set")):
            if key not in self.config:
                self.read_instance_set(test)

    def _default_config(self) -> dict[str, Any]:
        """An option may be any object, so none is copied."""
        given = {k: v for k, v in self.defaults.items() if v is not inspect.Parameter.empty}
        return {**self.common, **given}

    def _built_in_sets(self, test: bool) -> Mapping[str, Any]:
        sets = self.declared["test"] if test else {"train": self.declared["train"]}
        return {name: list(instances) for name, instances in sets.items()}

    def _derive(self) -> None:
        self.config.setdefault("config_space", self.declared["config_space"])
        self.config.setdefault("benchmark_info", dict(self.info))

    def set_options(self, options: Mapping[str, Any]) -> None:
        known = {*self.defaults, *_SHARED, "instance_update_func"}
        checks.known_options(type(self).__name__, options, known)
        self.config.update(options)

    def use_instances(
        self, train: Sequence[Any] | None, tests: Mapping[str, Sequence[Any]] | None
    ) -> None:
        """Replace the instance sets. None leaves a set as it is."""
        if train is not None:
            self._use_sets("instance_set", {"train": list(train)})
        if tests:
            self._use_sets("test_set", {name: list(each) for name, each in tests.items()})

    def _env_config(self) -> Any:
        if not self.config["instance_set"]:
            raise ValueError(f"{type(self).__name__} lists no training instances; give --instances")
        if missing := [name for name in self.defaults if name not in self.config]:
            raise ValueError(f"{type(self).__name__} needs the option {missing[0]}")
        arguments = {name: self.config[name] for name in self.defaults}
        own = {key: value for key, value in self.config.items() if key not in arguments}
        return objdict({**_SHARED, **own, "algorithm": {**self.declared, "arguments": arguments}})
