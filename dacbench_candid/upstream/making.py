"""An env of any DACBench benchmark, with options that take effect or are refused."""

from __future__ import annotations

import copy
import inspect
import re
import warnings
from collections.abc import Collection, Mapping
from typing import Any

import dacbench.benchmarks
from dacbench.abstract_benchmark import objdict

from dacbench_candid.base import checks
from dacbench_candid.upstream import theory
from dacbench_candid.upstream.dacbo import QuietDACBO
from dacbench_candid.upstream.instances import SCHEMAS, load_sets
from dacbench_candid.upstream.repairs import repair

_SETS = {"instance_set_path": "instance_set", "test_set_path": "test_set"}
_OUR_OPTIONS = {
    "TheoryBenchmark": ("size", "simulate", "state"),
    "FunctionApproximationBenchmark": ("preset",),
}
_READING = re.compile(
    r"""(?:config|cfg)(?:(?:\[|\.get\(|\.pop\(|, )\s*["'](\w+)|\.(\w+)\b(?!\())"""
    r"""|["'](\w+)["'] (?:not )?in [\w.]*(?:config|cfg)"""
)


def make_env(cls: type, dimension: int | None, options: Mapping[str, Any]) -> Any:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*precision lowered")  # Of DACBench's own spaces.
        if cls is dacbench.benchmarks.TheoryBenchmark:
            return _theory_env(dimension, options)
        if cls is dacbench.benchmarks.LubyBenchmark and "cutoff" in options:
            options = {"min_steps": options["cutoff"], **options}  # Its episodes last `min_steps`.
        benchmark = _configured(cls, dimension, options)
        load_sets(benchmark)
        env = _environment(benchmark)
    _refuse_unread(options, cls, type(env.unwrapped))
    if "test_set_path" in options and not env.unwrapped.test_set:
        raise ValueError(f"{cls.__name__} does not read a test set")
    return repair(env)


def _environment(benchmark: Any) -> Any:
    is_dacbo = type(benchmark).__module__ == "dacbench.benchmarks.dacbo_benchmark"
    return QuietDACBO(benchmark) if is_dacbo else benchmark.get_environment()


def _theory_env(dimension: int | None, options: Mapping[str, Any]) -> Any:
    """Make DACBench's env or its simulation. A `size` stands for a random start at that size."""
    cls = dacbench.benchmarks.TheoryBenchmark
    if "action_choices" in options:
        theory.radii(options)
    benchmark = _configured(cls, dimension, options)
    _refuse_unread(options, cls, benchmark.env_class)
    load_sets(benchmark)
    if "size" in options:
        if "instance_set_path" in options:
            raise ValueError("give Theory a size or training instances, not both")
        benchmark.config["instance_set"] = theory.random_starts(options["size"], benchmark.config)
    if checks.truth("simulate", options.get("simulate", "size" in options)):
        return theory.SimulatedTheoryEnv(benchmark.config)
    return repair(benchmark.get_environment())


def env_of(benchmark: Any) -> Any:
    """A benchmark that the user has set up, with the repairs that its name would get."""
    if not type(benchmark).__module__.startswith("dacbench."):
        return benchmark.get_environment()
    own = copy.copy(benchmark)
    own.config = objdict(benchmark.config)
    load_sets(own)
    own.config.update(
        {key: benchmark.config[key] for key in _SETS.values() if key in benchmark.config}
    )
    return repair(_environment(own))


def _configured(cls: type, dimension: int | None, options: Mapping[str, Any]) -> Any:
    benchmark = default = cls()
    # A constructor may derive its spaces from the config, so it must see the options.
    early = {k: v for k, v in options.items() if not (k in _SETS and cls.__name__ in SCHEMAS)}
    if early and "config" in inspect.signature(cls).parameters:
        plain = {
            key: value
            for key, value in default.config.items()
            if isinstance(value, int | float | str) and not key.startswith("observation_space")
        }
        benchmark = cls(config=objdict({**plain, **early}))
        for key, value in default.config.items():
            benchmark.config.setdefault(key, value)
    has_presets = isinstance(benchmark, dacbench.benchmarks.FunctionApproximationBenchmark)
    if has_presets and not checks.truth("preset", options.get("preset", True)):
        if dimension:
            raise ValueError("dim chooses a preset; give it or preset=false, not both")
    elif has_presets:
        # Its default config has a continuous dimension; only these presets are discrete.
        dimension = dimension or 2
        if dimension not in (1, 2, 3, 5):
            raise ValueError(f"dim is {dimension}; FunctionApproximation has 1, 2, 3 and 5")
    if dimension:
        preset = getattr(benchmark, "get_benchmark", None)
        if preset is None or "dimension" not in inspect.signature(preset).parameters:
            raise ValueError(f"{cls.__name__} has no setting dim")
        preset(dimension=dimension)
    for path, key in _SETS.items():
        # A preset has read its sets already, under the settings that options now change.
        if path in options or (dimension and options and path in benchmark.config):
            benchmark.config.pop(key, None)
    benchmark.config.update(options)
    return benchmark


def _refuse_unread(options: Collection[str], cls: type, env_class: type) -> None:
    """A config takes any key. One that it lacks, and that no code reads from it, is a typo."""
    if not options:
        return
    known = {*cls().config, *_SETS, *_OUR_OPTIONS.get(cls.__name__, ())}
    readers = (*cls.__mro__, *env_class.__mro__, repair)
    for module in set(map(inspect.getmodule, readers)):
        if module and module.__name__.partition(".")[0] not in ("builtins", "abc", "typing"):
            try:
                known.update(map("".join, _READING.findall(inspect.getsource(module))))
            except (OSError, TypeError):  # Defined at a prompt: there is no telling.
                return
    checks.known_options(cls.__name__, options, known)
