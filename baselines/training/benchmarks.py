"""Making the env that a `BenchmarkSettings` names."""

from __future__ import annotations

import inspect
import warnings
from typing import Any

import gymnasium

from baselines.config import OWN_BENCHMARKS, BenchmarkSettings, InstanceFile, name_key
from baselines.lookup import import_object
from baselines.messages import unknown

with warnings.catch_warnings():
    # DACBench warns about each absent extra, and about its own spaces' precision.
    warnings.simplefilter("ignore", UserWarning)
    # First, so that its hook is in place when DACBench is imported.
    from dacbench_candid.base import CandidBenchmark

import dacbench.benchmarks
from dacbench.abstract_agent import AbstractDACBenchAgent

__all__ = ["AbstractDACBenchAgent", "dacbench", "is_dacbench", "make_env", "name_of"]

_PATH_KEYS = {"instances": "instance_set_path", "test_instances": "test_set_path"}


def make_env(settings: BenchmarkSettings) -> gymnasium.Env:
    source = _find(settings.name)
    options = dict(settings.options)
    for field, key in _PATH_KEYS.items():
        if file := getattr(settings, field):
            if InstanceFile.at(file.path) != file:
                raise ValueError(f"{file.path} has changed since this run was planned")
            options[key] = file.path
    if isinstance(source, type) and issubclass(source, CandidBenchmark):
        named = settings.model_dump(exclude={"name", "options", *_PATH_KEYS}, exclude_none=True)
        if "dim" in named:
            named["dimension"] = named.pop("dim")
        return _call(source().get_benchmark, settings.name, {**named, **options})
    if isinstance(source, type) and issubclass(source, dacbench.AbstractBenchmark):
        return _from_dacbench(source(), settings, options)
    if settings.dim or settings.instances or settings.test_instances:
        raise ValueError(f"{settings.name} takes no dim or instance files; pass it options")
    env = _call(source, settings.name, options)
    if not isinstance(env, gymnasium.Env):
        raise ValueError(f"{settings.name} must be a DACBench benchmark or a Gymnasium env")
    return env


def _call(function: Any, name: str, arguments: dict[str, Any]) -> Any:
    try:
        return function(**arguments)
    except TypeError as error:
        raise ValueError(f"cannot make {name}: {error}") from error


def is_dacbench(name: str) -> bool:
    """Whether the name is one of our benchmarks or of DACBench's."""
    return ":" not in name and name_key(name) in map(name_key, dacbench.benchmarks.__all__)


def _find(name: str) -> Any:
    if name in OWN_BENCHMARKS:
        return getattr(dacbench.benchmarks, OWN_BENCHMARKS[name][0])
    if ":" in name:
        return import_object(name)
    for known in dacbench.benchmarks.__all__:
        if name_key(known) == name_key(name):
            return getattr(dacbench.benchmarks, known)
    if name in gymnasium.registry:
        return lambda **options: gymnasium.make(name, **options)
    ours = {cls for cls, _ in OWN_BENCHMARKS.values()}
    theirs = [n.removesuffix("Benchmark") for n in dacbench.benchmarks.__all__ if n not in ours]
    hint = ", a Gymnasium id, or module:Class"
    raise ValueError(unknown("benchmark", name, [*OWN_BENCHMARKS, *theirs]) + hint)


def _from_dacbench(benchmark: Any, settings: BenchmarkSettings, options: dict[str, Any]) -> Any:
    dimension = settings.dim
    if isinstance(benchmark, dacbench.benchmarks.FunctionApproximationBenchmark):
        # Its default config has a continuous dimension; only these presets are discrete.
        dimension = dimension or 2
        if dimension not in (1, 2, 3, 5):
            raise ValueError(f"dim is {dimension}; FunctionApproximation has 1, 2, 3 and 5")
    if dimension:
        preset = getattr(benchmark, "get_benchmark", None)
        if preset is None or "dimension" not in inspect.signature(preset).parameters:
            raise ValueError(f"{settings.name} has no setting dim")
        preset(dimension=dimension)
    for key in _PATH_KEYS.values():
        if key in options:
            benchmark.config.pop(key.removesuffix("_path"), None)
    benchmark.config.update(options)
    return benchmark.get_environment()


def name_of(env: Any) -> str:
    """The name under which presets are looked up for a live env."""
    return type(env.unwrapped).__name__.removesuffix("Env") or "Env"
