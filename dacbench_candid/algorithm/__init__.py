"""The short way to make a benchmark of your own algorithm."""

from __future__ import annotations

import glob
import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ConfigSpace import ConfigurationSpace

from dacbench_candid.algorithm.callbacks import as_generator
from dacbench_candid.algorithm.declared import RESERVED, DeclaredBenchmark
from dacbench_candid.algorithm.formula import Formula
from dacbench_candid.ranges import ranges_as_space

Instances = Sequence[Any] | str | Path


def as_space(parameters: Mapping[str, Any]) -> ConfigurationSpace:
    formulas = {name: each for name, each in parameters.items() if isinstance(each, Formula)}
    space = ranges_as_space(
        {name: each for name, each in parameters.items() if name not in formulas}
    )
    space.add(weight for name, formula in formulas.items() for weight in formula.weights(name))
    return space


def _listed(instances: Instances, name: str) -> Sequence[Any]:
    if not isinstance(instances, str | Path):
        return instances
    pattern = (
        f"{glob.escape(str(Path(instances)))}/**" if Path(instances).is_dir() else str(instances)
    )
    files = sorted(filter(os.path.isfile, glob.glob(pattern, recursive=True)))  # noqa: PTH207
    if not files:
        raise ValueError(f"{name} is {str(instances)!r}, which is no folder of files, or pattern")
    return files


def benchmark(
    parameters: Mapping[str, Any] | ConfigurationSpace,
    train: Instances | None = None,
    test: Instances | Mapping[str, Instances] = (),
    *,
    observations: Sequence[str] = (),
    load: Callable[[Any], Any] | None = None,
    cost: str | None = None,
    lockstep: bool = False,
) -> Callable[[Callable[..., Any]], type[DeclaredBenchmark]]:
    """Turn a generator `run(instance, rng)` into a DACBench benchmark.

    At each step the generator does `chosen = yield observation, reward`, and gets the parameters'
    values by name. It ends with `return observation, reward`. Either may add a dict of figures to
    log. The first reward is ignored. Its further arguments are the benchmark's options.

    Where a library owns the loop, write a plain function `run(instance, rng, control)`, and in its
    callback do `chosen = control(observation, reward)`.

    Args:
        parameters: By name: a list of choices, a range as (low, high), or a `Formula`. Or a
            ConfigSpace.
        train: The training instances: any objects, or a folder or a pattern of files. Without
            them, a command must give `--instances`.
        test: The test instances, or several sets of them by name.
        observations: Their names. An observation may also be a dict, by name.
        load: Makes an instance's object from its path, once in each process.
        cost: A figure of the last dict, to minimise on a log scale in place of the rewards. That
            dict may say whether the run has `solved` its instance; if not, the cost counts twice.
        lockstep: Whether several episodes may be under way in one process. That is faster, and
            right only if they share nothing that changes: no object, file or clock.
    """
    is_space = isinstance(parameters, ConfigurationSpace)
    space = parameters if is_space else as_space(parameters)
    if train is not None and not len(_listed(train, "train")):
        raise ValueError("train is empty; it needs at least one instance")
    named = test if isinstance(test, Mapping) else {"test": test}
    tests = {name: _listed(instances, name) for name, instances in named.items()}
    if tests.keys() & {"train", "validation"}:
        raise ValueError("a test set cannot be called train or validation")

    def declare(run: Callable[..., Any]) -> type[DeclaredBenchmark]:
        further = {p.name: p.default for p in list(inspect.signature(run).parameters.values())[2:]}
        generator = run
        if not inspect.isgeneratorfunction(run):
            if further.pop("control", None) is None:
                raise ValueError(
                    f"{run.__name__} must be a generator, one that yields at each step; or take "
                    "an argument `control`, to call at each step"
                )
            generator = as_generator(run)
        if taken := [name for name in further if name in RESERVED]:
            raise ValueError(f"the config needs the name {taken[0]} itself; rename that argument")
        declared = {
            "config_space": space,
            "train": () if train is None else _listed(train, "train"),
            "test": {name: instances for name, instances in tests.items() if len(instances)},
            "run": generator,
            "observations": tuple(observations),
            "load": load and cache(load),
            "cost": cost,
            "lockstep": lockstep,
        }
        names = {key: getattr(run, key) for key in ("__qualname__", "__module__", "__doc__")}
        info = {"identifier": run.__name__, "name": run.__name__}
        members = {**names, "declared": declared, "defaults": further, "info": info}
        return type(DeclaredBenchmark)(run.__name__, (DeclaredBenchmark,), members)  # type: ignore[misc]

    return declare
