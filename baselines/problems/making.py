"""Making the env that a `BenchmarkSettings` names."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import gymnasium
import numpy as np

from baselines.formats.instance_lists import read_instance_list
from baselines.formats.template import Template
from baselines.problems.conventions import refuse_old_gym, rules_hold
from baselines.settings.config import BenchmarkSettings, InstanceFile
from baselines.settings.dacbench_imports import dacbench, name_key, registry
from baselines.settings.errors import unknown
from baselines.settings.lookup import import_object
from baselines.spaces.reading import read_space
from dacbench_candid.algorithm.declared import DeclaredBenchmark
from dacbench_candid.base import BaseBenchmark
from dacbench_candid.external import program
from dacbench_candid.upstream import making as upstream

_PATH_KEYS = {"instances": "instance_set_path", "test_instances": "test_set_path"}


def make_env(settings: BenchmarkSettings) -> gymnasium.Env:
    if settings.command is not None:
        return _declared_env(_program(settings), settings, {})
    source = _find(settings.name)
    options = dict(settings.options)
    if isinstance(source, type) and issubclass(source, DeclaredBenchmark):
        return _declared_env(source, settings, options)
    if settings.test_sets:
        raise ValueError(f"{settings.name} takes one test set, without a name")
    for field, key in _PATH_KEYS.items():
        if file := getattr(settings, field):
            options[key] = file.unchanged_path()
    if isinstance(source, type) and issubclass(source, BaseBenchmark):
        unnamed = {"name", "options", "test_sets", *_PATH_KEYS}
        named = settings.model_dump(exclude=unnamed, exclude_none=True)
        if "dim" in named:
            named["dimension"] = named.pop("dim")
        return _call(source().get_benchmark, settings.name, {**named, **options})
    if isinstance(source, type) and issubclass(source, dacbench.AbstractBenchmark):
        if settings.size:
            options["size"] = settings.size
        env = upstream.make_env(source, settings.dim, options)
        _refuse_unread_files(source, settings.dim, options, env)
        return env
    if settings.dim or settings.instances or settings.test_instances:
        raise ValueError(f"{settings.name} takes no dim or instance files; pass it options")
    env = _call(source, settings.name, options)
    refuse_old_gym(env)
    if not isinstance(env, gymnasium.Env):
        raise ValueError(f"{settings.name} must be a DACBench benchmark or a Gymnasium env")
    return env


def _refuse_unread_files(cls: type, dim: int | None, options: dict[str, Any], env: Any) -> None:
    """Refuse an instance file that a user's benchmark ignores. It does as well without the file."""

    def content(made: Any, attribute: str) -> str:
        instances = getattr(made.unwrapped, attribute, None) or {}
        return repr([instance_content(instance) for instance in instances.values()])

    def content_without(key: str, attribute: str) -> str:
        with upstream.make_env(cls, dim, {**options, key: f"{options[key]}.absent"}) as made:
            return content(made, attribute)

    if cls.__module__.startswith("dacbench."):
        return
    for key in sorted(options.keys() & _PATH_KEYS.values()):
        attribute = key.removesuffix("_path")
        try:
            first, second = (content_without(key, attribute) for _ in range(2))
        except Exception:  # A benchmark may complain of a missing file in any way.
            continue
        # If the two differ, it draws its instances anew each time.
        if first != second or first == content(env, attribute):
            raise ValueError(
                f"{cls.__name__} makes its own instances, and never reads {options[key]}; "
                f"leave the instance file out, or read config.{key} in the benchmark"
            )


def instance_content(value: Any, depth: int = 3) -> Any:
    """Return an instance's fields, since many instances do not compare equal to their copies."""
    if depth and hasattr(value, "__dict__") and vars(value) and not isinstance(value, Mapping):
        return [instance_content(field, depth - 1) for field in vars(value).values()]
    return value.tolist() if isinstance(value, np.ndarray) else value


def _declared_env(
    cls: type[DeclaredBenchmark], settings: BenchmarkSettings, options: dict[str, Any]
) -> gymnasium.Env:
    def instances(file: InstanceFile) -> list[str]:
        return read_instance_list(file.unchanged_path())

    if settings.dim:
        raise ValueError(f"{cls.__name__} has no setting dim")
    declared = cls()
    declared.set_options(options)
    tests = {"test": settings.test_instances} if settings.test_instances else settings.test_sets
    declared.use_instances(
        instances(settings.instances) if settings.instances else None,
        {name: instances(file) for name, file in tests.items()} or None,
    )
    return declared.get_environment()


def _program(settings: BenchmarkSettings) -> type[DeclaredBenchmark]:
    assert settings.command is not None and settings.space is not None
    space = read_space(settings.space.unchanged_path())
    template = Template(settings.command)
    template.check((), ("instance", "seed"))
    if settings.instances and "instance" not in template.names:
        raise ValueError("the command has no {instance}")
    if "instance" in template.names and not settings.instances:
        raise ValueError("the command has an {instance}; give --instances")

    def arguments(instance: Any, seed: int) -> list[str]:
        return template.arguments({}, {"instance": instance, "seed": seed})

    return _call(partial(program, arguments, space, ["none"]), "the program", settings.options)


def rules_of(source: Any) -> Mapping[str, Any]:
    """The rules that are declared beside a benchmark, which may be given in any form."""
    if isinstance(source, BenchmarkSettings):
        try:
            source = None if source.command else _find(source.name)
        except ValueError:  # Making its env will say why.
            source = None
    if isinstance(source, gymnasium.Env):
        source = source.unwrapped if rules_hold(source) else None
    rules = getattr(source, "rules", {})
    return rules if isinstance(rules, Mapping) else {}


def as_maker(source: Any) -> Any:
    """Settings, a DACBench benchmark or its class, as a function that makes an env."""
    if isinstance(source, BenchmarkSettings):
        return partial(make_env, source)
    if isinstance(source, type) and issubclass(source, BaseBenchmark):
        return source().get_environment
    if isinstance(source, type) and issubclass(source, dacbench.AbstractBenchmark):
        return partial(upstream.make_env, source, None, {})
    if isinstance(source, dacbench.AbstractBenchmark):
        return partial(upstream.env_of, source)
    refuse_old_gym(source)
    if not (callable(source) or isinstance(source, gymnasium.Env)):
        raise ValueError(f"the benchmark is {source!r}; give a name, an env, or what makes one")
    return source


def stored_name(source: Any) -> Any:
    """Return `module:Class` for a class that can be found by it, and anything else as it is."""
    if not isinstance(source, type):
        return source
    members = getattr(sys.modules.get(source.__module__), "__dict__", {})
    names = (name for name in (source.__qualname__, *members) if members.get(name) is source)
    return next((f"{source.__module__}:{name}" for name in names), source)


def native_vector(settings: BenchmarkSettings) -> Callable[[int], Any] | None:
    """Return what makes N copies as one vector env, if the env has one that restarts as we need.

    `NativeEnvs` needs a restart to take an env's next step.
    """
    spec = gymnasium.registry.get(settings.name.rpartition(":")[2])
    # Before Gymnasium 1.1 a vector env does not say how it restarts.
    if not (spec and spec.vector_entry_point and hasattr(gymnasium.vector, "AutoresetMode")):
        return None
    if spec.additional_wrappers:  # A vector env cannot be given these.
        return None
    make: Callable[[int], Any] = partial(
        gymnasium.make_vec, spec.id, vectorization_mode="vector_entry_point", **settings.options
    )
    with contextlib.closing(make(2)) as vector:
        mode = vector.metadata.get("autoreset_mode")
    return make if mode == gymnasium.vector.AutoresetMode.NEXT_STEP else None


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
