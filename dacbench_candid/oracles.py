"""Finding the oracle of an env, whether it is ours or DACBench's."""

from __future__ import annotations

from typing import Any

import gymnasium

from dacbench_candid import registry
from dacbench_candid.base import CandidEnv
from dacbench_candid.base.oracle import OPTIMAL, Oracle
from dacbench_candid.onemax.oracle import OneMaxGAOracle
from dacbench_candid.upstream import function_approximation, luby, theory

_UPSTREAM = {
    "FunctionApproximationEnv": function_approximation.oracle,
    "LubyEnv": luby.oracle,
    "TheoryEnvDiscrete": theory.oracle,
}


def oracle_of(env: Any) -> Oracle | None:
    """Return None if there is no oracle, or if a wrapper, a hook or a subclass may void it."""
    cls = type(env)
    if cls is theory.RepairedTheory:
        cls = type(env.env)
    if issubclass(cls, gymnasium.Wrapper):
        return None
    if issubclass(cls, CandidEnv):
        return env.oracle() if env.follows_dynamics and not env.dynamics.costly else None
    if cls.__module__.startswith("dacbench.") and cls.__name__ in _UPSTREAM:
        config = env.unwrapped.config
        if not any(map(config.get, ("reward_function", "state_method"))):
            return _UPSTREAM[cls.__name__](env)
    return None


def optimum_note(benchmark: str) -> str:
    """Return what must be said beside this benchmark's optimum, if anything."""
    entry = registry.find(benchmark)
    return OneMaxGAOracle.notes[OPTIMAL] if entry and entry.name == "onemax-ga" else ""
