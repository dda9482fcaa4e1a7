"""A generator as an env."""

from __future__ import annotations

import math
from collections.abc import Generator, Mapping, Sequence
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from dacbench.abstract_benchmark import objdict
from gymnasium import spaces

from dacbench_candid.algorithm.formula import BIAS, Weighted, formula_of, formulas_in
from dacbench_candid.algorithm.thread_state import ThreadState, refuse_inference_mode
from dacbench_candid.base.instances import InstanceEnv

UNSOLVED_FACTOR = 2
"""A run that does not solve its instance counts so many times its cost."""


def _values(parameter: Any) -> Sequence[Any] | None:
    """Return a parameter's values, or None if it is continuous."""
    if isinstance(getattr(parameter, "lower", None), int):
        return range(parameter.lower, parameter.upper + 1)
    if hasattr(parameter, "value"):
        return [parameter.value]
    return getattr(parameter, "choices", getattr(parameter, "sequence", None))


class AlgorithmEnv(InstanceEnv):
    """An action maps each parameter's name to its index among the choices, or to its number.

    The config's `algorithm` has what was declared, and the options as `arguments`.
    """

    instance_class: ClassVar[Any] = object
    bootstrap_on_truncation = True

    def __init__(self, config: Any) -> None:
        parameters = config["config_space"]
        algorithm = self._algorithm = config["algorithm"]
        self._formulas = formulas_in(parameters)
        plain = {name: each for name, each in parameters.items() if not formula_of(each)}
        self._choices = {name: _values(parameter) for name, parameter in plain.items()}
        self._bounds = {n: (p.lower, p.upper) for n, p in parameters.items() if not _values(p)}
        parts: dict[str, spaces.Space] = {}
        for name, parameter in parameters.items():
            if values := _values(parameter):
                parts[name] = spaces.Discrete(len(values))
            else:
                parts[name] = spaces.Box(*self._bounds[name], (), np.float64)
        unknown = {"observation_space": None, "reward_range": (-np.inf, np.inf)}
        super().__init__(objdict(config, action_space=spaces.Dict(parts), **unknown))
        self.config = objdict({**algorithm["arguments"], **self.config})
        self.lockstep: bool = algorithm["lockstep"]
        self.cost: str | None = algorithm["cost"]
        self.is_program = "command" in algorithm
        self.uses_global_generators = algorithm.get("uses_global_generators", True)
        self._steps: Generator[Any, dict[str, Any], Any] | None = None
        self._names = list(algorithm["observations"])
        size = len(self._start(np.random.default_rng(0)))
        self.end_episode()
        if self._names and not len(self._names) == len({*self._names} - {"step"}) == size:
            raise ValueError(
                f"the algorithm gave {size} observations, for the names {self._names}; "
                "each needs a name of its own, other than step"
            )
        if self._names:
            self.benchmark_info = {**vars(self)["benchmark_info"], "state_description": self._names}
        self.observation_space = spaces.Box(-np.inf, np.inf, (size,), np.float64)

    def _start(self, rng: np.random.Generator) -> np.ndarray:
        self.end_episode()
        load = self._algorithm["load"]
        instance = load(self.instance) if load else self.instance
        self._thread = ThreadState()
        self._weighted: dict[str, Weighted] | None = None
        self._steps = self._algorithm["run"](instance, rng, **self._algorithm["arguments"])
        try:
            given = self._thread.run(next, self._steps)
            refuse_inference_mode()
        except StopIteration:
            raise ValueError("the algorithm ended before its first step") from None
        except BaseException:
            self.end_episode()
            raise
        return self._unpack(given)[0]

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
        if self._formulas:
            self._weighted = self._weighted or self._weigh(action)
            chosen |= self._weighted
        try:
            given = self._thread.run(self._steps.send, chosen)
            terminated = False
        except StopIteration as end:
            given = end.value
            terminated = True
            self._steps = None
        observation, reward, info = self._unpack(given)
        truncated = self.step_() and not terminated
        if self.cost is None:
            return observation, reward, terminated, truncated, info
        if truncated:
            raise ValueError(f"the episode was cut off before it gave its {self.cost}")
        if not terminated:
            return observation, 0.0, False, False, info
        info = {**info, "solved": bool(info.get("solved", True))}
        return observation, _minus_log_cost(self.cost, info), True, False, info

    def _weigh(self, action: Mapping[str, Any]) -> dict[str, Weighted]:
        """An episode's first action sets the weights."""

        def weight(name: str) -> float:
            return _number(name, action[name], self._bounds[name])

        return {
            name: Weighted(
                weight(f"{name}.{BIAS}"),
                {each: weight(f"{name}.{each}") for each in formula.inputs},
                formula.within,
            )
            for name, formula in self._formulas.items()
        }

    def end_episode(self) -> None:
        """Stop an episode that is under way, so that it holds nothing while others run."""
        steps = self._steps
        self._steps = None
        if steps is not None:
            self._thread.run(steps.close)

    def close(self) -> None:
        self.end_episode()


def _minus_log_cost(name: str, info: Mapping[str, Any]) -> float:
    if name not in info:
        raise ValueError(f"the cost is {name}, but the episode ended with the figures {list(info)}")
    if not (isinstance(info[name], Real) and 0 < info[name] < math.inf):
        raise ValueError(
            f"{name} is {info[name]!r}; a cost is compared by ratios, so it must be finite and "
            "above 0. Add 1 to a count that may be 0"
        )
    return -math.log(info[name] * (1 if info["solved"] else UNSOLVED_FACTOR))


def _choice(name: str, given: Any, values: Sequence[Any]) -> Any:
    """Read a choice's index, or the choice itself where that cannot be taken for an index."""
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
