"""Registration with DACBench and Gymnasium."""

from __future__ import annotations

import importlib
import inspect
import secrets
from typing import TYPE_CHECKING, Any

import dacbench.benchmarks
import dacbench.envs
import gymnasium
from dacbench.envs.policies import OPTIMAL_POLICIES

if TYPE_CHECKING:
    from dacbench_candid.base import BaseBenchmark

_MAKE_COPIES = (
    ("gymnasium.envs.registration", "create_single_env"),
    ("gymnasium.envs.registration", "_create_env"),
    ("stable_baselines3.common.env_util", "_init"),
)


def register(*benchmarks: type[BaseBenchmark]) -> None:
    """Make benchmarks importable from DACBench and known to Gymnasium. Idempotent."""
    for benchmark in benchmarks:
        _export(dacbench.benchmarks, benchmark)
        _export(dacbench.envs, benchmark.env_class)
        _export(dacbench.envs, benchmark.env_class.instance_class)
        if "optimal" in benchmark.env_class.reference_names:
            OPTIMAL_POLICIES[benchmark.__name__] = _optimal_policy
        gym_id = f"{benchmark.__name__.removesuffix('Benchmark')}-v0"
        if gym_id not in gymnasium.registry:
            gymnasium.register(
                gym_id,
                entry_point="dacbench_candid.plugin:make_env",
                kwargs={"benchmark": f"{benchmark.__module__}:{benchmark.__name__}"},
                # Our envs check both themselves, and DACBench's wrappers need the bare env.
                order_enforce=False,
                disable_env_checker=True,
            )


def make_env(benchmark: str, **settings: Any) -> gymnasium.Env:
    """The factory behind `gymnasium.make`; `settings` go to `get_benchmark`."""
    module, name = benchmark.split(":")
    if _is_for_a_vector():
        # In round robin, every copy would play the same instance at the same time.
        settings = {"instance_update_func": "random", "seed": secrets.randbits(32), **settings}
    return getattr(importlib.import_module(module), name)().get_benchmark(**settings)


# From this, `gymnasium.make` builds the modes "human" and "rgb_array_list".
make_env.metadata = {"render_modes": ["rgb_array"]}  # type: ignore[attr-defined]


def _is_for_a_vector() -> bool:
    """Tell from the call stack whether a vector env is being made. Its copies are told nothing."""
    frame = inspect.currentframe()
    while frame and (frame.f_globals.get("__name__"), frame.f_code.co_name) not in _MAKE_COPIES:
        frame = frame.f_back
    return frame is not None


def _export(module: Any, cls: type) -> None:
    setattr(module, cls.__name__, cls)
    if cls.__name__ not in module.__all__:
        module.__all__.append(cls.__name__)


def _optimal_policy(env: Any, state: Any) -> Any:
    return env.unwrapped.reference_action("optimal")
