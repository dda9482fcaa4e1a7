"""The Piecewise Linear benchmark."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import resources
from typing import Any

from dacbench_candid.base.actions import is_generated
from dacbench_candid.base.benchmark import given
from dacbench_candid.base.discrete import CandidBenchmark
from dacbench_candid.instance_files import Schema, read_instances
from dacbench_candid.piecewise_linear.env import PiecewiseLinearEnv
from dacbench_candid.piecewise_linear.instances import SCHEMA


@cache
def _read_published(test: bool) -> dict[int, Any]:
    name = f"piecewise_linear_{'test' if test else 'train'}.csv"
    with resources.as_file(resources.files("candid_instance_sets") / name) as path:
        return read_instances(path, SCHEMA)


class PiecewiseLinearBenchmark(CandidBenchmark):
    """Track a two-segment curve with a weighted sum of discrete choices."""

    env_class = PiecewiseLinearEnv
    defaults = {  # noqa: RUF012
        "dimension": None,
        "n_actions": 3,
        "importance_decay": 0.5,
        "importances": None,
        "reward_sharpness": 4.6,
        "cutoff": 10,
        "reward_range": (0, 1),
    }
    info = {  # noqa: RUF012
        "identifier": "PiecewiseLinear",
        "name": "Piecewise Linear Function Approximation",
        "reward": "exp(-sharpness * |prediction - target|)",
    }

    def get_benchmark(
        self,
        dimension: int | None = None,
        n_actions: int | Sequence[int] | None = None,
        importance_decay: float | None = None,
        seed: int | None = None,
        **settings: Any,
    ) -> Any:
        """The paper's env: by default 5 dimensions, 3 actions, a decay of 0.5 and seed 0.

        A list of action counts, or `importances=[...]`, sets the dimension. Any other key of
        the config can be passed by name; keys that are left out keep their value in `config`.
        """
        if importance_decay is not None and settings.get("importances") is not None:
            raise ValueError("give importance_decay or importances, not both")
        if importance_decay is not None:
            settings.update(importance_decay=importance_decay, importances=None)
        named = given(dimension=dimension, n_actions=n_actions, seed=seed)
        return self._get_benchmark(**named, **settings)

    def set_action_values(
        self, values: Sequence[int], dim_importances: Sequence[float] | None = None
    ) -> None:
        """Set each dimension's number of choices. Without importances the decay applies."""
        changed = {"dimension": None, "n_actions": values, "importances": dim_importances}
        self.env_class.make_dynamics({**self.config, **changed})
        self.config.update(changed, config_space=None)
        self._derive()

    def get_environment(self) -> Any:
        env = super().get_environment()
        space = self.config.config_space
        if not (is_generated(space) or isinstance(self.config.importances, Mapping)):
            warnings.warn(
                f"ConfigSpace orders the parameters as {list(space)}, and the importances follow "
                "that order; to choose, give importances as {name: weight}",
                stacklevel=2,
            )
        return env

    def instance_schema(self) -> Schema:
        return SCHEMA

    def built_in_instances(self, test: bool) -> dict[int, Any]:
        return dict(_read_published(test))

    def state_description(self, n_dimensions: int) -> list[str]:
        actions = [f"Action {m + 1}" for m in range(n_dimensions)]
        return ["Remaining Budget", "Knee x", "Knee y", "Increasing", *actions]
