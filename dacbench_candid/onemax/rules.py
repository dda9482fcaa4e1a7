"""The classic control rules. They choose λ freely, so they leave the action grid."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from dacbench_candid.onemax.dynamics import OneMaxGADynamics, Parameters

SIMULATED_EPISODES = 10_000
_SIMULATED_BITS = 10**6
_UPDATE_STRENGTH = 1.5


def _coupled(offspring: Any) -> Parameters:
    """λ_m = λ_c = λ rounded, and α = β = 1."""
    count = np.rint(offspring).astype(np.int64)
    return Parameters(count, 1.0, count, 1.0)


def theory(size: Any, fitness: Any) -> Parameters:
    """λ = √(n / (n − fitness))."""
    return _coupled(np.sqrt(size / (size - fitness)))


def _adapt(offspring: Any, improved: Any, size: Any) -> Any:
    """The one-fifth success rule: λ/F after a success, else λ·F^¼, within [1, n]."""
    factor = np.where(improved, 1 / _UPDATE_STRENGTH, _UPDATE_STRENGTH**0.25)
    return np.clip(offspring * factor, 1, size)


def one_fifth(size: int, fitnesses: list[int]) -> Parameters:
    """The rule's choice after an episode's fitnesses so far. It starts at λ = 1."""
    offspring = 1.0
    for improved in np.diff(fitnesses) > 0:
        offspring = _adapt(offspring, improved, size)
    return _coupled(offspring)


def _one_fifth_batch(size: int, episodes: int) -> Callable[[np.ndarray, np.ndarray], Parameters]:
    offspring = np.ones(episodes)
    before = np.zeros(episodes)

    def policy(observation: np.ndarray, rows: np.ndarray) -> Parameters:
        fitness = observation[:, 1]
        offspring[rows] = _adapt(offspring[rows], fitness > before[rows], size)
        before[rows] = fitness
        return _coupled(offspring[rows])

    return policy


@cache
def simulate(name: str, size: int) -> tuple[float, float]:
    """The mean return and evaluations of `theory`, `one-fifth` or `random`, from seeded runs."""
    episodes = min(SIMULATED_EPISODES, max(300, _SIMULATED_BITS // size))
    dynamics = OneMaxGADynamics()
    rng = np.random.default_rng(0)
    policies: dict[str, Callable[[np.ndarray, np.ndarray], Any]] = {
        "theory": lambda observation, _: theory(*observation.T),
        "one-fifth": _one_fifth_batch(size, episodes),
        "random": lambda _, rows: rng.integers(dynamics.n_actions, size=(len(rows), 4)),
    }
    returns, states = dynamics.play(np.full((episodes, 1), size), policies[name], rng)
    return float(returns.mean()), float(states[:, 2].mean())
