"""Registration with DACBench and Gymnasium."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

import dacbench.benchmarks
import dacbench.envs
import gymnasium
from dacbench.envs.policies import OPTIMAL_POLICIES

if TYPE_CHECKING:
    from dacbench_candid.base import CandidBenchmark


def register(*benchmarks: type[CandidBenchmark]) -> None:
    """Make benchmarks importable from DACBench and known to Gymnasium. Idempotent."""
    for benchmark in benchmarks:
        _export(dacbench.benchmarks, benchmark)
        _export(dacbench.envs, benchmark.env_class)
        _export(dacbench.envs, benchmark.env_class.instance_class)
        OPTIMAL_POLICIES[benchmark.__name__] = _optimal_policy
        gym_id = f"{benchmark.__name__.removesuffix('Benchmark')}-v0"
        if gym_id not in gymnasium.registry:
            gymnasium.register(
                gym_id,
                entry_point="dacbench_candid.plugin:make_env",
                kwargs={"benchmark": f"{benchmark.__module__}:{benchmark.__name__}"},
            )


def make_env(benchmark: str, **settings: Any) -> gymnasium.Env:
    """The factory behind `gymnasium.make`; `settings` go to `get_benchmark`."""
    module, name = benchmark.split(":")
    return getattr(importlib.import_module(module), name)().get_benchmark(**settings)


def _export(module: Any, cls: type) -> None:
    setattr(module, cls.__name__, cls)
    if cls.__name__ not in module.__all__:
        module.__all__.append(cls.__name__)


def _optimal_policy(env: Any, state: Any) -> Any:
    return env.unwrapped.reference_action("optimal")
