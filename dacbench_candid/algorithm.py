"""The short way to make a benchmark of your own algorithm."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Generator, Mapping, Sequence
from typing import Any

import numpy as np
from ConfigSpace import ConfigurationSpace
from dacbench.abstract_benchmark import AbstractBenchmark, objdict
from dacbench.abstract_env import AbstractEnv
from gymnasium import spaces

from dacbench_candid.base.instances import check_scheme

Run = Callable[..., Generator[Any, dict[str, Any], Any]]


def _values(parameter: Any) -> Sequence[Any] | None:
    """None for a continuous one."""
    if isinstance(getattr(parameter, "lower", None), int):
        return range(parameter.lower, parameter.upper + 1)
    return getattr(parameter, "choices", getattr(parameter, "sequence", None))


class AlgorithmEnv(AbstractEnv):
    """An action maps each parameter's name to its index among the choices, or to its number."""

    bootstrap_on_truncation = True

    def __init__(self, config: Any) -> None:
        # DACBench's own action spaces drop an integer's last value, and refuse ordinals.
        parameters = config["config_space"]
        plain = objdict({key: value for key, value in config.items() if key != "config_space"})
        self._choices = {name: _values(parameter) for name, parameter in parameters.items()}
        parts: dict[str, spaces.Space] = {
            name: spaces.Discrete(len(values))
            if (values := self._choices[name])
            else spaces.Box(parameter.lower, parameter.upper, (), np.float64)
            for name, parameter in parameters.items()
        }
        plain.update(action_space=spaces.Dict(parts), observation_space=None)
        super().__init__(plain)
        self.config, self._steps = config, None
        check_scheme(self.instance_updates)
        size = len(self._start(np.random.default_rng(0)))
        self.observation_space = spaces.Box(-np.inf, np.inf, (size,), np.float64)
        self.instance_index = -1  # DACBench moves on before it plays, and would skip the first.

    def _start(self, rng: np.random.Generator) -> np.ndarray:
        self.close()
        self._steps = self.config["run"](self.instance, rng, **self.config["arguments"])
        return self._unpack(next(self._steps))[0]

    @staticmethod
    def _unpack(given: Any) -> tuple[np.ndarray, float, dict[str, Any]]:
        if not (isinstance(given, tuple) and len(given) in (2, 3)):
            raise ValueError(
                f"the algorithm gave {given!r}; each yield, and its return, must give "
                "(observation, reward) or (observation, reward, info)"
            )
        return np.array(given[0], float).ravel(), given[1], given[2] if len(given) == 3 else {}

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        self.reset_(seed, options)
        return self._start(self.np_random), {}

    def step(self, action: Mapping[str, Any]) -> tuple[np.ndarray, float, bool, bool, dict]:
        if self._steps is None:
            raise RuntimeError("no episode is running; call reset first")
        chosen = {
            name: values[int(action[name])] if values else float(np.ravel(action[name])[0])
            for name, values in self._choices.items()
        }
        try:
            given, terminated = self._steps.send(chosen), False
        except StopIteration as end:
            given, terminated, self._steps = end.value, True, None
        observation, reward, info = self._unpack(given)
        return observation, reward, terminated, self.step_() and not terminated, info

    def close(self) -> None:
        if self._steps is not None:
            self._steps.close()
        self._steps = None


def benchmark(
    parameters: Mapping[str, Any] | ConfigurationSpace,
    train: Sequence[Any],
    test: Sequence[Any] = (),
) -> Callable[[Run], type[AbstractBenchmark]]:
    """Turn a generator `run(instance, rng)` into a DACBench benchmark.

    At each step the generator does `chosen = yield observation, reward`, and gets the parameters'
    values by name. It ends with `return observation, reward`. Either may add a dict of figures to
    log. The first reward is ignored. Its further arguments are the benchmark's options.

    Args:
        parameters: A list of choices, or a range as (low, high), by name; or a ConfigSpace.
        train: The training instances: any objects.
        test: The test instances.
    """
    space = (
        parameters
        if isinstance(parameters, ConfigurationSpace)
        else ConfigurationSpace(dict(parameters))
    )
    if not len(train):
        raise ValueError("train is empty; it needs at least one instance")

    def declare(run: Run) -> type[AbstractBenchmark]:
        if not inspect.isgeneratorfunction(run):
            raise ValueError(f"{run.__name__} must be a generator: one that yields at each step")
        further = list(inspect.signature(run).parameters.values())[2:]

        class Declared(AbstractBenchmark):
            def __init__(self) -> None:
                super().__init__()
                self.config = objdict(
                    config_space=space,
                    instance_set=dict(enumerate(train)),
                    **({"test_set": dict(enumerate(test))} if len(test) else {}),
                    **{"cutoff": np.inf, "reward_range": (-np.inf, np.inf), "seed": 0},
                    benchmark_info={"identifier": run.__name__, "name": run.__name__},
                )
                self.config.update({p.name: p.default for p in further if p.default is not p.empty})

            def get_environment(self) -> Any:
                if "instance_set" not in self.config or "test_set_path" in self.config:
                    raise ValueError(f"{run.__name__} takes no instance files; it lists its own")
                arguments = {p.name: self.config[p.name] for p in further if p.name in self.config}
                env = AlgorithmEnv(objdict({**self.config, "run": run, "arguments": arguments}))
                for wrap in self.wrap_funcs:
                    env = wrap(env)
                return env

        for name in ("__name__", "__qualname__", "__module__", "__doc__"):
            setattr(Declared, name, getattr(run, name))
        return Declared

    return declare
