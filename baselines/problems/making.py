"""Making the env that a `BenchmarkSettings` names."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium

from baselines.settings.config import BenchmarkSettings, InstanceFile
from baselines.settings.lookup import import_object
from baselines.settings.messages import unknown
from baselines.settings.neighbours import dacbench, name_key, registry
from dacbench_candid.base import CandidBenchmark
from dacbench_candid.upstream import making as upstream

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
        return upstream.make_env(source, settings.dim, options)
    if settings.dim or settings.instances or settings.test_instances:
        raise ValueError(f"{settings.name} takes no dim or instance files; pass it options")
    env = _call(source, settings.name, options)
    if not isinstance(env, gymnasium.Env):
        raise ValueError(f"{settings.name} must be a DACBench benchmark or a Gymnasium env")
    return env


def as_maker(source: Any) -> Any:
    """Settings, a DACBench benchmark or its class, as a function that makes an env."""
    if isinstance(source, BenchmarkSettings):
        return partial(make_env, source)
    if isinstance(source, type) and issubclass(source, CandidBenchmark):
        return source().get_environment
    if isinstance(source, type) and issubclass(source, dacbench.AbstractBenchmark):
        return partial(upstream.make_env, source, None, {})
    if isinstance(source, dacbench.AbstractBenchmark):
        return source.get_environment
    if not (callable(source) or isinstance(source, gymnasium.Env)):
        raise ValueError(f"the benchmark is {source!r}; give a name, an env, or what makes one")
    return source


def stored_name(source: Any) -> Any:
    """`module:Class` for a class that can be found by it; anything else as it is."""
    if isinstance(source, type) and source.__qualname__.isidentifier():
        return f"{source.__module__}:{source.__qualname__}"
    return source


def native_vector(settings: BenchmarkSettings) -> Callable[[int], Any] | None:
    """What makes N copies as one Gymnasium vector env, if the env has one of its own."""
    spec = gymnasium.registry.get(settings.name.rpartition(":")[2])
    # Before Gymnasium 1.1 a vector env does not say how it restarts.
    if not (spec and spec.vector_entry_point and hasattr(gymnasium.vector, "AutoresetMode")):
        return None
    return partial(
        gymnasium.make_vec, spec.id, vectorization_mode="vector_entry_point", **settings.options
    )


def _call(function: Any, name: str, arguments: dict[str, Any]) -> Any:
    try:
        return function(**arguments)
    except TypeError as error:
        raise ValueError(f"cannot make {name}: {error}") from error


def is_dacbench(name: str) -> bool:
    """Whether the name is one of our benchmarks or of DACBench's."""
    return ":" not in name and name_key(name) in map(name_key, dacbench.benchmarks.__all__)


def _registered(name: str) -> Any:
    return partial(gymnasium.make, name) if name in gymnasium.registry else None


def _find(name: str) -> Any:
    if entry := registry.find(name):
        return entry.benchmark
    if ":" in name:
        return import_object(name, otherwise=_registered)
    for known in dacbench.benchmarks.__all__:
        if name_key(known) == name_key(name):
            return getattr(dacbench.benchmarks, known)
    if source := _registered(name):
        return source
    if name_key(name) == "cmaes":
        raise ValueError('CMA-ES needs modcma: run `pip install ".[cmaes]"` in the checkout')
    ours = {entry.benchmark.__name__: entry.name for entry in registry.entries()}
    names = [ours.get(n, n.removesuffix("Benchmark")) for n in dacbench.benchmarks.__all__]
    raise ValueError(unknown("benchmark", name, names) + ", a Gymnasium id, or module:Class")


def name_of(env: Any) -> str:
    """The name under which presets are looked up for a live env."""
    return type(env.unwrapped).__name__.removesuffix("Env") or "Env"
