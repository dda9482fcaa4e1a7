"""The short way to make a benchmark of your own algorithm."""

from __future__ import annotations

import difflib
import glob
import inspect
import os
from collections.abc import Callable, Generator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from ConfigSpace import ConfigurationSpace
from dacbench.abstract_benchmark import AbstractBenchmark, objdict
from dacbench.abstract_env import AbstractEnv
from gymnasium import spaces

from dacbench_candid.base.instances import check_scheme
from dacbench_candid.callbacks import as_generator
from dacbench_candid.ranges import ranges_as_space
from dacbench_candid.rules import HasRules

Run = Callable[..., Generator[Any, dict[str, Any], Any]]
Instances = Sequence[Any] | str | Path


def _values(parameter: Any) -> Sequence[Any] | None:
    """None for a continuous one."""
    if isinstance(getattr(parameter, "lower", None), int):
        return range(parameter.lower, parameter.upper + 1)
    if hasattr(parameter, "value"):
        return [parameter.value]
    return getattr(parameter, "choices", getattr(parameter, "sequence", None))


class AlgorithmEnv(AbstractEnv):
    """An action maps each parameter's name to its index among the choices, or to its number."""

    bootstrap_on_truncation = True
    checks_actions = True

    def __init__(self, config: Any) -> None:
        # DACBench's own action spaces drop an integer's last value, and refuse ordinals.
        parameters = config["config_space"]
        plain = objdict({key: value for key, value in config.items() if key != "config_space"})
        self._choices = {name: _values(parameter) for name, parameter in parameters.items()}
        self._bounds = {
            name: (p.lower, p.upper) for name, p in parameters.items() if not self._choices[name]
        }
        parts: dict[str, spaces.Space] = {
            name: spaces.Discrete(len(values))
            if values
            else spaces.Box(*self._bounds[name], (), np.float64)
            for name, values in self._choices.items()
        }
        plain.update(action_space=spaces.Dict(parts), observation_space=None)
        super().__init__(plain)
        self.config = config
        self.rules = config.get("rules", {})
        self.uses_global_generators = config.get("uses_global_generators", True)
        self._steps: Generator[Any, dict[str, Any], Any] | None = None
        self._names = list(config.get("observations", ()))
        check_scheme(self.instance_updates)
        size = len(self._start(np.random.default_rng(0)))
        self.close()
        if self._names and not len(self._names) == len({*self._names} - {"step"}) == size:
            raise ValueError(
                f"the algorithm gave {size} observations, for the names {self._names}; "
                "each needs a name of its own, other than step"
            )
        if self._names:
            self.benchmark_info = {**vars(self)["benchmark_info"], "state_description": self._names}
        self.observation_space = spaces.Box(-np.inf, np.inf, (size,), np.float64)
        self.instance_index = -1  # DACBench moves on before it plays, and would skip the first.

    def _start(self, rng: np.random.Generator) -> np.ndarray:
        self.close()
        load = self.config.get("load")
        instance = load(self.instance) if load else self.instance
        self._steps = self.config["run"](instance, rng, **self.config["arguments"])
        try:
            return self._unpack(next(self._steps))[0]
        except StopIteration:
            raise ValueError("the algorithm ended before its first step") from None

    def _unpack(self, given: Any) -> tuple[np.ndarray, float, dict[str, Any]]:
        if not (isinstance(given, tuple) and len(given) in (2, 3)):
            raise ValueError(
                f"the algorithm gave {given!r}; each yield, and its return, must give "
                "(observation, reward) or (observation, reward, info)"
            )
        observation = given[0]
        if isinstance(observation, dict):
            observation = self._in_order(observation)
        info = given[2] if len(given) == 3 else {}
        array = np.array(observation, float)
        return array if array.ndim == 1 else array.ravel(), given[1], info

    def _in_order(self, observation: dict[str, Any]) -> list[Any]:
        names = list(observation)
        self._names = self._names or names
        if names == self._names:
            return list(observation.values())
        if set(names) != set(self._names):
            raise ValueError(f"the algorithm gave the observations {names}, not {self._names}")
        return [observation[name] for name in self._names]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        self.reset_(seed, options)
        return self._start(self.np_random), {}

    def step(self, action: Mapping[str, Any]) -> tuple[np.ndarray, float, bool, bool, dict]:
        if self._steps is None:
            raise RuntimeError("no episode is running; call reset first")
        chosen = {}
        for name, values in self._choices.items():
            if values:
                chosen[name] = _choice(name, action[name], values)
            else:
                chosen[name] = _number(name, action[name], self._bounds[name])
        try:
            given = self._steps.send(chosen)
            terminated = False
        except StopIteration as end:
            given = end.value
            terminated = True
            self._steps = None
        observation, reward, info = self._unpack(given)
        return observation, reward, terminated, self.step_() and not terminated, info

    def close(self) -> None:
        if self._steps is not None:
            self._steps.close()
        self._steps = None


def _choice(name: str, given: Any, values: Sequence[Any]) -> Any:
    """By its index; or the choice itself, where that cannot be taken for an index."""
    given = given.item() if isinstance(given, np.ndarray | np.generic) else given
    is_index = isinstance(given, int | float) and 0 <= given < len(values) and given == int(given)
    could_be_itself = not (is_index and type(given) is int) and any(
        type(v) is type(given) and v == given for v in (() if isinstance(values, range) else values)
    )
    if is_index and not (could_be_itself and values[int(given)] != given):
        return values[int(given)]
    if could_be_itself and not is_index:
        return given
    raise ValueError(
        f"the action for {name} is {given!r}; it must be an int, the index of one of {values}"
    )


def _number(name: str, given: Any, bounds: tuple[float, float]) -> float:
    low, high = bounds
    number = float(given.item() if isinstance(given, np.ndarray) else given)
    if low <= number <= high:
        return number
    margin = 1e-6 * max(abs(low), abs(high))  # For one that has been through single precision.
    if not low - margin <= number <= high + margin:
        raise ValueError(f"the action for {name} is {number}; it must be from {low} to {high}")
    return min(max(number, low), high)


class DeclaredBenchmark(HasRules, AbstractBenchmark):
    """What `benchmark` makes. Its config has the algorithm's options under their names."""

    declared: ClassVar[dict[str, Any]]
    """The parts of the config that are not options."""
    options: ClassVar[dict[str, Any]]
    """By name, with their defaults; `inspect.Parameter.empty` where there is none."""

    def __init__(self) -> None:
        super().__init__()
        defaults = {k: v for k, v in self.options.items() if v is not inspect.Parameter.empty}
        common = {"cutoff": np.inf, "reward_range": (-np.inf, np.inf), "seed": 0}
        info = {"identifier": type(self).__name__, "name": type(self).__name__}
        self.config = objdict(
            common, benchmark_info=info, config_space=self.declared["config_space"], **defaults
        )
        self.use_instances(self.declared["train"], self.declared["test"])

    def set_options(self, options: Mapping[str, Any]) -> None:
        known = sorted({*self.options, "cutoff", "seed", "instance_update_func"})
        for key in options.keys() - set(known):
            near = difflib.get_close_matches(key, known, n=1)
            hint = f"did you mean {near[0]!r}?" if near else f"it has {', '.join(known)}"
            raise ValueError(f"{type(self).__name__} has no option {key!r}; {hint}")
        self.config.update(options)

    def use_instances(
        self, train: Sequence[Any] | None, tests: Mapping[str, Sequence[Any]] | None
    ) -> None:
        """None leaves a set as it is. The named test sets follow each other in the one test set."""
        if train is not None:
            self.config["instance_set"] = dict(enumerate(train))
        if tests:
            joined: list[Any] = []
            self.config["test_sets"] = {}
            for name, instances in tests.items():
                self.config["test_sets"][name] = range(len(joined), len(joined) + len(instances))
                joined += list(instances)
            self.config["test_set"] = dict(enumerate(joined))

    def get_environment(self) -> Any:
        if not self.config["instance_set"]:
            raise ValueError(f"{type(self).__name__} lists no training instances; give --instances")
        arguments = {name: self.config[name] for name in self.options if name in self.config}
        own = {key: value for key, value in self.declared.items() if key not in self.config}
        env = AlgorithmEnv(
            objdict({**self.config, **own, "arguments": arguments, "rules": self.rules})
        )
        for wrap in self.wrap_funcs:
            env = wrap(env)
        return env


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
) -> Callable[[Callable[..., Any]], type[DeclaredBenchmark]]:
    """Turn a generator `run(instance, rng)` into a DACBench benchmark.

    At each step the generator does `chosen = yield observation, reward`, and gets the parameters'
    values by name. It ends with `return observation, reward`. Either may add a dict of figures to
    log. The first reward is ignored. Its further arguments are the benchmark's options.

    Where a library owns the loop, write a plain function `run(instance, rng, control)`, and in its
    callback do `chosen = control(observation, reward)`.

    Args:
        parameters: A list of choices, or a range as (low, high), by name; or a ConfigSpace.
        train: The training instances: any objects, or a folder or a pattern of files. Without
            them, a command must give `--instances`.
        test: The test instances, or several sets of them by name.
        observations: Their names. An observation may also be a dict, by name.
        load: Makes an instance's object from its path, once in each process.
    """
    is_space = isinstance(parameters, ConfigurationSpace)
    space = parameters if is_space else ranges_as_space(parameters)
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
        declared = {
            "config_space": space,
            "train": () if train is None else _listed(train, "train"),
            "test": {name: instances for name, instances in tests.items() if len(instances)},
            "run": generator,
            "observations": tuple(observations),
            "load": load and cache(load),
        }
        names = {key: getattr(run, key) for key in ("__qualname__", "__module__", "__doc__")}
        members = {**names, "declared": declared, "options": further}
        return type(DeclaredBenchmark)(run.__name__, (DeclaredBenchmark,), members)  # type: ignore[misc]

    return declare
