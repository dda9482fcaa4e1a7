"""The Sigmoid benchmark."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dacbench_candid.base.benchmark import BUILT_IN, given
from dacbench_candid.base.discrete import CandidBenchmark
from dacbench_candid.instance_files import Schema
from dacbench_candid.sigmoid import instances
from dacbench_candid.sigmoid.env import SigmoidEnv

# What DACBench's former Sigmoid saved beside its settings. All of it follows from them here.
_DERIVED = (
    *("action_space_class", "action_space_args", "observation_space_class"),
    *("observation_space_args", "observation_space_type", "config_space", "benchmark_info"),
    *("default_action", "wrappers"),
)


class SigmoidBenchmark(CandidBenchmark):
    """The CANDID paper's control: dimensions that are neither coupled nor unequal."""

    env_class = SigmoidEnv
    defaults = {  # noqa: RUF012
        "dimension": None,
        "n_actions": 3,
        "cutoff": 10,
        "reward_range": (0, 1),
    }
    info = {  # noqa: RUF012
        "identifier": "Sigmoid",
        "name": "Sigmoid Function Approximation",
        "reward": "Product over dimensions of 1 - |choice - target|",
    }

    def get_benchmark(
        self,
        dimension: int | None = None,
        n_actions: int | Sequence[int] | None = None,
        seed: int | None = None,
        **settings: Any,
    ) -> Any:
        """The paper's env: by default 5 dimensions, 3 actions and seed 0.

        Any other key of the config can be passed by name.
        """
        named = given(dimension=dimension, n_actions=n_actions, seed=seed)
        return self._get_benchmark(**named, **settings)

    def set_action_values(self, values: Sequence[int]) -> None:
        """Set each dimension's number of choices."""
        self.set_action_space("MultiDiscrete", [values])

    def _translate(self, config: dict[str, Any]) -> dict[str, Any]:
        """Take a config of the Sigmoid that DACBench once had."""
        if config.pop("slope_multiplier", 2.0) != 2.0:
            warnings.warn(
                "slope_multiplier has no effect: the instances hold the slopes", stacklevel=4
            )
        if "action_values" in config or "action_space_args" in config:
            counts = config.pop("action_values", None)
            if counts is None:
                counts = np.ravel(config["action_space_args"][0]).tolist()
            config = {key: value for key, value in config.items() if key not in _DERIVED}
            config.update(dimension=None, n_actions=list(counts))
        for key, split in (("instance_set_path", "train"), ("test_set_path", "test")):
            former = re.search(
                rf"instance_sets/sigmoid/sigmoid_\dD3M_{split}\.csv$", str(config.get(key))
            )
            if former and not Path(config[key]).is_file():
                config[key] = BUILT_IN
        return config

    def _instance_settings(self) -> int:
        return len(self.env_class.make_dynamics(self.config).n_actions)

    def instance_schema(self) -> Schema:
        return instances.schema(self._instance_settings())

    def built_in_instances(self, test: bool) -> dict[int, Any]:
        dimension = self._instance_settings()
        if dimension in instances.PUBLISHED_DIMENSIONS:
            return instances.published_instances(dimension, test)
        return instances.generate_instances(seed=int(test), dimension=dimension, test=test)

    def state_description(self, n_dimensions: int) -> list[str]:
        numbers = range(1, n_dimensions + 1)
        curves = [f"{kind} (dimension {m})" for m in numbers for kind in ("Shift", "Slope")]
        return ["Remaining Budget", *curves, *(f"Action {m}" for m in numbers)]
