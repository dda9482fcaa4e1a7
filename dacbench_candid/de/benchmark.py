"""The benchmark `de`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ConfigSpace import ConfigurationSpace, Float

from dacbench_candid.base.batched import Batch, BatchedEnv
from dacbench_candid.bbob import BBOBBenchmark, BBOBInstance
from dacbench_candid.bbob.instances import ROTATABLE
from dacbench_candid.de import parameters


class DEEnv(BatchedEnv):
    instance_class = BBOBInstance
    observation_names = parameters.OBSERVATIONS

    def start_episodes(self, instances: Sequence[Any], seeds: Sequence[int]) -> Batch:
        from dacbench_candid.de.episodes import Episodes

        dimension = self.config["dimension"]
        budget = self.config["budget"]
        if budget is not None and not (isinstance(budget, int) and budget > 0):
            raise ValueError(f"the budget is {budget!r}; it must be a whole number above 0")
        budget = budget or parameters.EVALUATIONS_A_DIMENSION * dimension
        return Episodes(instances, seeds, dimension, budget)


class DEBenchmark(BBOBBenchmark):
    """The return is -log10 of the last error, plus 4 times the share of the budget left at 1e-8."""

    env_class = DEEnv
    title = "Differential evolution on BBOB"
    defaults = {"dimension": 10, "budget": None}  # noqa: RUF012

    def built_in_instances(self, test: bool) -> dict[str, list[BBOBInstance]]:
        """Return the sets with f2 and f3 rotated, as in MetaBox. DE would exploit their axes."""
        return {
            name: [replace(each, rotated=each.function in ROTATABLE) for each in instances]
            for name, instances in super().built_in_instances(test).items()
        }

    def parameters(self) -> ConfigurationSpace:
        space = ConfigurationSpace(name="de")
        for name, ends in parameters.RANGES.items():
            space.add(Float(name, ends, log=name in parameters.ON_A_LOG_SCALE))
        return space


@DEBenchmark.rule(
    rate=(0.0, 3.0),
    first_population=(20.0, 200.0),
    last_population=(12.0, 100.0),
    pbest=(0.02, 0.6),
    eigenbasis=(0.0, 1.0),
    archive=(0.0, 1.0),
    spread=(0.05, 0.5),
)
def shade(
    seen: Mapping[str, float],
    memory: dict[str, float],
    rate: float = 1.0,
    first_population: float = 180.0,
    last_population: float = 12.0,
    pbest: float = 0.11,
    eigenbasis: float = 0.0,
    archive: float = 1.0,
    spread: float = 0.2,
) -> dict[str, float]:
    """Follow the successful trials' F and CR, and shrink the population, as L-SHADE does."""
    for name in ("F", "CR"):
        low, high = parameters.RANGES[name]
        memory[name] = min(high, max(low, memory.get(name, 0.5) + rate * seen[f"{name}_shift"]))
    population = first_population + seen["budget_used"] * (last_population - first_population)
    fixed = {"F_spread": spread, "archive": archive, "eigenbasis": eigenbasis, "pbest": pbest}
    return {**memory, **fixed, "population": population}
