"""The repairs that DACBench's own envs need before a learner can be judged on them."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import gymnasium
import numpy as np
from ConfigSpace import Categorical, ConfigurationSpace
from dacbench.envs.env_utils import toy_functions
from dacbench.envs.env_utils.toy_functions import Polynomial, QuadraticFunction

from dacbench_candid.upstream import function_approximation, luby
from dacbench_candid.upstream.theory import RepairedTheory

REWARDS = ("fitness", "log-regret")
_LEAST_REGRET = 1e-8
_SMOOTHING = 0.3


def _log_regret(regret: float) -> float:
    return math.log10(max(regret, _LEAST_REGRET))


class CMAESBudget(gymnasium.Wrapper):
    """End an episode when `config.budget` evaluations are spent, and report the best fitness.

    The env shows that budget in its observation, but runs on for a thousand times as long. It also
    reads an index by modcma's order of a module's options, and the modules by the action's order.
    """

    def step(self, action: Any) -> Any:
        core: Any = self.unwrapped
        observation, reward, terminated, truncated, info = self.env.step(_for_modcma(core, action))
        run = core.es.parameters
        regret = run.fopt - core.objective.fmin
        figures = {"best_fitness": run.fopt, "regret": regret, "log_regret": _log_regret(regret)}
        over = terminated or run.used_budget >= core.budget
        return observation, reward, over, truncated, {**info, **figures}


def _module_options(module: str) -> list[str]:
    from modcma import Parameters

    return list(map(str, getattr(getattr(Parameters, module), "options", (False, True))))


def _modules_of(instance: Any, modules: Iterable[str]) -> dict[str, int]:
    """Return the instance's variant in modcma's numbers, which are not all DACBench's."""
    return {name: _module_options(name).index(str(getattr(instance, name))) for name in modules}


def _for_modcma(core: Any, action: Any) -> Any:
    if not isinstance(action, dict):
        return action
    space = core.config["config_space"]
    modules = _modules_of(core.instance, core.representation_dict)
    for name, value in action.items():
        module = core._uniform_name(name)
        choices = getattr(space.get(name), "choices", None)
        modules[module] = (
            _module_options(module).index(str(choices[int(value)])) if choices else value
        )
    return modules


def _with_switches_off_first(space: ConfigurationSpace) -> ConfigurationSpace:
    """Index 0 has always switched a module off, so it is the list that is turned round."""
    turned = ConfigurationSpace()
    for name, parameter in space.items():
        is_switch = getattr(parameter, "choices", None) == (True, False)
        turned.add(Categorical(name, [False, True]) if is_switch else parameter)
    return turned


class CMAESLogRegret(CMAESBudget):
    """Pays the fall of log10 of the regret, from that of the box's centre, and shows progress.

    No observation uses the optimum, or says which function it is.
    """

    NAMES = ("budget_used", "log_sigma", "improved", "stalled", "log_spread", "path_length")

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        core = env.unwrapped
        self.observation_space = gymnasium.spaces.Box(
            -np.inf, np.inf, (len(self.NAMES),), np.float64
        )
        core.benchmark_info = {**core.benchmark_info, "state_description": list(self.NAMES)}

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        _, info = self.env.reset(seed=seed, options=options)
        core: Any = self.unwrapped
        self._level = _log_regret(core.objective(np.zeros(core.instance.dim)) - core.objective.fmin)
        self._best = math.inf
        self._first_spread: float | None = None
        self._improved = 1.0
        self._stalled = 0
        return self._observe(0.0), info

    def step(self, action: Any) -> Any:
        _, _, terminated, truncated, info = super().step(action)
        core: Any = self.unwrapped
        fitness = np.asarray(core.es.parameters.population.f, float)
        has_improved = info["best_fitness"] < self._best
        finite = fitness[np.isfinite(fitness)]
        spread = _log_regret(float(np.ptp(finite)) if len(finite) else 0.0)
        self._first_spread = spread if self._first_spread is None else self._first_spread
        self._improved += _SMOOTHING * (has_improved - self._improved)
        self._stalled = 0 if has_improved else self._stalled + 1
        reward = self._level - info["log_regret"]
        self._best = info["best_fitness"]
        self._level = info["log_regret"]
        return self._observe(spread - self._first_spread), reward, terminated, truncated, info

    def _observe(self, spread: float) -> np.ndarray:
        core: Any = self.unwrapped
        run = core.es.parameters
        path = np.linalg.norm(run.ps) / run.chiN
        seen = [
            run.used_budget / core.budget,
            _log_regret(run.sigma),
            self._improved,
            self._stalled,
            spread,
            path,
        ]
        return np.nan_to_num(np.array(seen, float), posinf=1e6, neginf=-1e6).clip(-1e6, 1e6)


class Line(Polynomial):
    """DACBench's polynomial, which is a + bx, with the same numbers in less time.

    The original builds one of numpy's polynomials in every call.
    """

    def __call__(self, x: Any) -> Any:
        return self.a + self.b * x

    def deriv(self, x: Any, m: int = 1) -> Any:
        return self.b + 0 * x if m == 1 else super().deriv(x, m)


class Bowl(QuadraticFunction):
    """DACBench's quadratic sums over the batch, whose members ToySGD needs apart."""

    def __call__(self, x: Any) -> Any:
        return 0.5 * self.a * (x - self.b) ** 2 + _LEAST_REGRET  # Its reward is a logarithm.

    def deriv(self, x: Any, m: int = 1) -> Any:
        return self.a * (x - self.b)

    @property
    def fmin(self) -> float:
        return 0.0


class Slope(toy_functions.SigmiodFunction):
    """DACBench's sigmoid lacks a factor in its derivative, and can reach its infimum."""

    def __call__(self, x: Any) -> Any:
        return (1 + np.tanh(self.a * (x - self.b) / 2)) / 2 + _LEAST_REGRET

    def deriv(self, x: Any, m: int = 1) -> Any:
        return self.a * self(x) * (1 - self(x))


_DESCENDABLE = {Polynomial: Line, QuadraticFunction: Bowl, toy_functions.SigmiodFunction: Slope}
_WITHOUT_A_DESCENT = (
    toy_functions.LinearFunction,
    toy_functions.ConstantFunction,
    toy_functions.LogarithmicFunction,
)


def descendable(function: Any) -> Any:
    """The function in a form that ToySGD can play."""
    if type(function) in _WITHOUT_A_DESCENT or (
        type(function) is QuadraticFunction and function.a <= 0
    ):
        raise ValueError(
            "ToySGD needs a minimum to descend to: "
            "a polynomial, a sigmoid, or a quadratic with a above 0"
        )
    repaired = _DESCENDABLE.get(type(function))
    return repaired(function.a, function.b) if repaired else function


def repair(env: Any) -> Any:
    core = env.unwrapped
    name = type(core).__name__
    instances = [
        *getattr(core, "instance_set", {}).values(),
        *(getattr(core, "test_set", None) or {}).values(),
    ]
    if name == "ToySGDEnv":
        for instance in instances:
            instance.function = descendable(instance.function)
    if name == "LubyEnv":
        luby.repair(core, instances)
    if name == "FunctionApproximationEnv":
        function_approximation.repair(core, instances)
    if name in ("TheoryEnv", "TheoryEnvDiscrete"):
        return RepairedTheory(env)
    if name != "CMAESEnv":
        return env
    from dacbench.benchmarks.cma_benchmark import DEFAULT_CFG_SPACE

    if core.config["config_space"] == DEFAULT_CFG_SPACE:
        core.config["config_space"] = _with_switches_off_first(DEFAULT_CFG_SPACE)
    reward = str(core.config.get("reward", REWARDS[0])).casefold().replace("_", "-")
    if reward not in REWARDS:
        raise ValueError(f"reward is {reward!r}; it must be one of {REWARDS}")
    return CMAESLogRegret(env) if reward == "log-regret" else CMAESBudget(env)
