"""The benchmark `cma-step`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ConfigSpace import ConfigurationSpace

from dacbench_candid.base.batched import Batch, BatchedEnv
from dacbench_candid.bbob import BBOBBenchmark, BBOBInstance
from dacbench_candid.cmaes.constants import rates

_CSA_GAIN = rates(10).c_sigma / (1 + rates(10).c_sigma)


class CMAStepEnv(BatchedEnv):
    instance_class = BBOBInstance
    observation_names = ("path", "log_sigma", "success", "recent_change")

    def start_episodes(self, instances: Sequence[Any], seeds: Sequence[int]) -> Batch:
        from dacbench_candid.cmaes.episodes import Episodes

        return Episodes(instances, seeds, self.config["dimension"], self.config["generations"])


class CMAStepBenchmark(BBOBBenchmark):
    """The return is the number of orders of magnitude by which the best error falls."""

    env_class = CMAStepEnv
    title = "The step size of CMA-ES on BBOB"
    defaults = {"dimension": 10, "generations": 100}  # noqa: RUF012

    def parameters(self) -> ConfigurationSpace:
        return ConfigurationSpace({"change": (-0.5, 0.5)})  # Of the step size's logarithm.


@CMAStepBenchmark.rule(gain=(0.0, 1.5), target=(-0.5, 0.5))
def csa(
    seen: Mapping[str, float], gain: float = _CSA_GAIN, target: float = 0.0
) -> dict[str, float]:
    """Cumulative step-size adaptation. The default gain is the published one for 10D."""
    return {"change": gain * (seen["path"] - target)}
