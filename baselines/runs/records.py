"""What a folder records of the code behind its runs: probe episodes, and digests."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import Any

from baselines.formats import fingerprints
from baselines.formats.fingerprints import Fingerprint
from baselines.formats.plain import digest
from baselines.formats.template import Template
from baselines.problems import spaces
from baselines.problems.making import is_dacbench
from baselines.problems.player import layers
from baselines.problems.problem import Problem
from baselines.runs import probes
from baselines.runs.probes import Probe
from baselines.settings.config import BenchmarkSettings
from baselines.settings.lookup import import_object
from baselines.spaces.configurations import describe_space
from dacbench_candid.algorithm.declared import DeclaredBenchmark

BENCHMARK_CODE = "the benchmark's code"


@dataclass(frozen=True)
class Record:
    """The record of one setting, as run descriptions and exported results hold it."""

    benchmark_fingerprint: Mapping[str, str] = field(default_factory=dict)
    method_fingerprint: Mapping[str, str] = field(default_factory=dict)
    probes: Sequence[Probe] = ()
    accepted_changes: Sequence[str] = ()
    """What the probes showed to be different, where the user went on with `accept_changes`."""

    @classmethod
    def read(cls, content: Mapping[str, Any]) -> Record:
        return cls(**{key: content[key] for key in vars(cls()) if key in content})

    def content(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value}

    def has_other_benchmark(self, other: Record) -> bool:
        """Tell whether two benchmarks of the same name behave otherwise, or have other code."""
        changed = fingerprints.changes(self.benchmark_fingerprint, other.benchmark_fingerprint)
        return bool(changed or probes.differences(self.probes, other.probes))

    def has_other_method(self, other: Record) -> bool:
        return bool(fingerprints.changes(self.method_fingerprint, other.method_fingerprint))


def is_users(benchmark: BenchmarkSettings) -> bool:
    """Tell a user's benchmark, env or program from those of this package and of DACBench."""
    return not is_dacbench(benchmark.name)


def check_imported(record: Record, benchmark: BenchmarkSettings, problem: Problem) -> None:
    """Raise ValueError if a worker has imported other code than the command has checked.

    A notebook keeps a module as it first imported it, while a new process reads the edited file.
    """
    now = fingerprints.of_code(users_code(benchmark, problem), BENCHMARK_CODE)
    if fingerprints.changes(record.benchmark_fingerprint, now) and (
        found := probes.replay(problem, record.probes)
    ):
        raise ValueError(
            f"the code of {benchmark.name} was edited after the command had imported it: "
            f"{found[0]}. Restore it, or start Python again"
        )


def users_code(benchmark: BenchmarkSettings, problem: Problem) -> list[Any]:
    """List the user's functions, classes and objects that a benchmark is made of."""
    if benchmark.command or not is_users(benchmark):
        return []
    declared = _declared(problem)
    target = [declared.get(key) for key in ("run", "load", "arguments", "cost")]
    target += [type(layer) for layer in layers(problem.env)]
    source = problem.recipe[0]
    if benchmark.is_live and not (declared and isinstance(source, type | DeclaredBenchmark)):
        target.append(list(layers(source)) if problem.make_env is None else source)
    elif ":" in benchmark.name and not declared:
        target.append(import_object(benchmark.name, otherwise=lambda _: ()))
    return target


def data_fingerprint(benchmark: BenchmarkSettings, problem: Problem) -> Fingerprint:
    """Digest programs, instances and spaces. Files that the settings name count in a run's id."""
    found = {
        f"the file of the option {name}": fingerprints.of_instances([value])
        for name, value in benchmark.options.items()
        if isinstance(value, str) and len(value) < 256 and Path(value).is_file()
    }
    if benchmark.command:
        return found | _of_program(Template(benchmark.command).describe()["command"])
    if not is_users(benchmark):
        return found
    if declared := _declared(problem):
        sets = declared["train"], *declared["test"].values()
        found["the set of instances"] = digest([fingerprints.of_instances(each) for each in sets])
        found["the space"] = digest(describe_space(declared["config_space"]))
        if arguments := declared.get("command"):
            found |= _of_program(list(arguments(_instances(problem)[0], 1)))
    else:
        found["the set of instances"] = fingerprints.of_instances(_instances(problem))
        found["the action space"] = digest(spaces.describe(problem.env.action_space))
    if benchmark.is_live:
        found |= _of_live_env(problem)
    return found


def _of_program(words: Sequence[str]) -> Fingerprint:
    return fingerprints.of_arguments(words) | fingerprints.of_command(words)


def _of_live_env(problem: Problem) -> Fingerprint:
    """Digest what a named benchmark would have in its settings."""
    core = problem.env.unwrapped
    config = getattr(core, "config", None)
    options = {**getattr(core.spec, "kwargs", {}), **(config if isinstance(config, dict) else {})}
    found = {
        f"the option {name}": digest(value)
        for name, value in options.items()
        if isinstance(value, Real) and name != "seed"
    }
    stack = [
        (type(each).__name__, vars(each).get("_max_episode_steps")) for each in layers(problem.env)
    ]
    return found | {"the env's wrappers or time limit": digest(stack)}


def _declared(problem: Problem) -> Mapping[str, Any]:
    """Return what `@benchmark` was given, or nothing for any other env."""
    config = getattr(problem.env.unwrapped, "config", None)
    declared = config.get("algorithm") if isinstance(config, Mapping) else None
    return declared if isinstance(declared, Mapping) and "run" in declared else {}


def _instances(problem: Problem) -> list[Any]:
    return [each for split in problem.splits for each in problem.instances(split).values()]
