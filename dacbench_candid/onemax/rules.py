"""The published control rules. They choose λ freely, so they leave the action grid."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from dacbench_candid.onemax.dynamics import OneMaxGADynamics, Parameters

SIMULATED_EPISODES = 10_000
_SIMULATED_BITS = 10**6
_UPDATE_STRENGTH = 1.5


def _count(offspring: Any) -> Any:
    return np.maximum(np.rint(offspring), 1).astype(np.int64)


def _coupled(offspring: Any) -> Parameters:
    """λ_m = λ_c = λ rounded, and α = β = 1."""
    count = _count(offspring)
    return Parameters(count, 1.0, count, 1.0)


def theory(size: Any, fitness: Any) -> Parameters:
    """λ = √(n / (n − fitness))."""
    return _coupled(np.sqrt(size / (size - fitness)))


def hand(size: Any, fitness: Any) -> Parameters:
    """The hand-made formula of arXiv 2505.12982: single flips until 95% of the bits are right."""
    root = np.rint(np.sqrt(size / (size - fitness))).astype(np.int64)
    is_late = fitness / size > 0.95
    return Parameters(np.where(is_late, root, 1), np.where(is_late, 1.0, 0.001), 2 * root, 1.0)


def co_design(size: Any, fitness: Any) -> Parameters:
    """The formula of taindp98/X-DAC at ea8d51d, which is the code of arXiv 2606.10129."""
    share = fitness / size
    mutants = np.where(share > 0.955694, 0.218464 / (1.006647 - share), 1)
    children = 1.742134 / (1.003210 - share)
    alpha = np.where(share > 0.966552, 1.0, 0.00059)
    return Parameters(_count(mutants), alpha, _count(children), 1.0)


FORMULAS = {"theory": theory, "hand": hand, "co-design": co_design}
"""The rules that see only the size and the fitness."""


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
    """The mean return and evaluations of `one-fifth` or `random`, from seeded runs."""
    episodes = min(SIMULATED_EPISODES, max(300, _SIMULATED_BITS // size))
    dynamics = OneMaxGADynamics()
    rng = np.random.default_rng(0)
    policies: dict[str, Callable[[np.ndarray, np.ndarray], Any]] = {
        "one-fifth": _one_fifth_batch(size, episodes),
        "random": lambda _, rows: rng.integers(dynamics.n_actions, size=(len(rows), 4)),
    }
    returns, states = dynamics.play(np.full((episodes, 1), size), policies[name], rng)
    return float(returns.mean()), float(states[:, 2].mean())
