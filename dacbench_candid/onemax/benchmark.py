"""The OneMax GA benchmark."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from ConfigSpace import CategoricalHyperparameter, ConfigurationSpace

from dacbench_candid.base import actions
from dacbench_candid.base.benchmark import given
from dacbench_candid.base.climbing import is_scale_free
from dacbench_candid.base.discrete import CandidBenchmark
from dacbench_candid.instance_files import Column, Schema, parse_whole_number
from dacbench_candid.onemax.dynamics import GRID
from dacbench_candid.onemax.env import OneMaxGAEnv, OneMaxGAInstance

SCHEMA = Schema(
    columns=(Column("size", parse_whole_number, aliases=("n",)),),
    build=OneMaxGAInstance,
    cells=OneMaxGAInstance.features,
)


class OneMaxGABenchmark(CandidBenchmark):
    """Reach the optimum of OneMax in as few evaluations as possible."""

    env_class = OneMaxGAEnv
    defaults = {"size": 100, "cutoff": None, "reward_range": (-np.inf, np.inf)}  # noqa: RUF012
    optional_keys = (*CandidBenchmark.optional_keys, "state")
    info = {  # noqa: RUF012
        "identifier": "OneMaxGA",
        "name": "(1+(lambda,lambda)) GA on OneMax",
        "reward": "Fitness gained minus evaluations spent",
    }

    def get_benchmark(
        self, size: int | Sequence[int] | None = None, seed: int | None = None, **settings: Any
    ) -> Any:
        """The env for one problem size, 100 by default, or for several as its instances.

        The test set has the same sizes; its episodes are fresh draws.
        """
        return self._get_benchmark(**given(size=size, seed=seed), **settings)

    def _action_space(self) -> ConfigurationSpace:
        grid = {name: values.tolist() for name, values in GRID._asdict().items()}
        own = self.config.get("config_space")
        if own is not None and actions.choices(own) != grid:
            raise ValueError(f"config_space is {actions.choices(own)}; it must be {grid}")
        space = ConfigurationSpace(name="onemax-ga")
        space.add(CategoricalHyperparameter(name, values) for name, values in grid.items())
        return space

    def _instance_settings(self) -> list[Any]:
        return np.ravel(self.config.size).tolist()

    def instance_schema(self) -> Schema:
        return SCHEMA

    def built_in_instances(self, test: bool) -> dict[int, Any]:
        return dict(enumerate(map(OneMaxGAInstance, self._instance_settings())))

    def state_description(self, n_dimensions: int) -> list[str]:
        return ["Log Closeness"] if is_scale_free(self.config) else ["Problem Size", "Fitness"]
