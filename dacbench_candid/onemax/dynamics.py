"""One generation of the (1+(λ,λ)) GA, simulated by counts: on OneMax no bit string is needed.

The conventions are those of arXiv 2505.12982.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from dacbench_candid.base import Dynamics, Transition
from dacbench_candid.base.climbing import TRAINING_CUTOFF

OFFSPRING = np.array([1, 2, 4, 8, 16, 32, 64])
FACTORS = np.array([0.25, 0.542, 0.833, 1.125, 1.417, 1.708, 2.0])


class Parameters(NamedTuple):
    """A generation's parameters, as numbers or arrays; they need not lie on the grid.

    The names are in alphabetical order, which is how ConfigSpace orders an action.
    """

    mutation_offspring: Any
    """λ_m"""
    mutation_rate: Any
    """α: a bit flips with probability α·λ_m/n."""
    recombination_offspring: Any
    """λ_c"""
    recombination_rate: Any
    """β: a bit comes from the best mutant with probability β/λ_c."""


GRID = Parameters(OFFSPRING, FACTORS, OFFSPRING, FACTORS)


def on_grid(action: np.ndarray) -> Parameters:
    return Parameters(*(values[action[..., m]] for m, values in enumerate(GRID)))


def _each_child(value: Any, counts: Any) -> Any:
    # For a single episode scalars stay scalars, which numpy samples several times faster.
    return np.repeat(value, counts) if np.ndim(counts) else value


def _over_children(reduce: np.ufunc, values: np.ndarray, counts: Any) -> Any:
    if np.ndim(counts):
        return reduce.reduceat(values, np.cumsum(counts) - counts)
    return reduce.reduce(values)


def generation(
    size: Any, fitness: Any, parameters: Parameters, rng: np.random.Generator
) -> tuple[Any, Any]:
    """The fitness gained and the evaluations spent. Arguments are all scalars or all [episode]."""
    mutants, alpha, children, beta = parameters
    # ℓ is binomial given ℓ > 0: draw the place of the first flip, then the rest freely.
    rate = np.minimum(alpha * mutants / size, 1.0)
    log_keep = np.log1p(-np.minimum(rate, 1 - 1e-16))
    first = np.log1p(rng.random(np.shape(rate)) * np.expm1(size * log_keep)) // log_keep
    flips = 1 + rng.binomial(size - 1 - np.minimum(first.astype(np.int64), size - 1), rate)

    wrong, right, drawn = (_each_child(v, mutants) for v in (size - fitness, fitness, flips))
    repairs = rng.hypergeometric(wrong, right, drawn, size=np.sum(mutants))
    good = _over_children(np.maximum, repairs, mutants)

    bias = _each_child(np.minimum(beta / children, 1.0), children)
    count = np.sum(children)
    kept_good = rng.binomial(_each_child(good, children), bias, size=count)
    kept_bad = rng.binomial(_each_child(flips - good, children), bias, size=count)
    kept = kept_good + kept_bad
    is_new = (kept > 0) & (kept < _each_child(flips, children))
    best_child = _over_children(np.maximum, kept_good - kept_bad, children)
    gain = np.maximum(np.maximum(best_child, 2 * good - flips), 0)
    return gain, mutants + _over_children(np.add, is_new.astype(np.int64), children)


class OneMaxGADynamics(Dynamics):
    """A state is (n, fitness, evaluations), with at most one leading axis."""

    n_actions = tuple(len(values) for values in GRID)
    stochastic = True

    def __init__(self, scale_free: bool = False) -> None:
        self.scale_free = scale_free

    def start(self, features: np.ndarray) -> np.ndarray:
        size = features[..., 0].astype(np.int64)
        return np.stack([size, size // 2, np.ones_like(size)], axis=-1)

    def advance(
        self, state: np.ndarray, action: np.ndarray | Parameters, rng: np.random.Generator | None
    ) -> Transition:
        assert rng is not None
        size, fitness, spent = state.T
        parameters = action if isinstance(action, Parameters) else on_grid(action)
        gain, cost = generation(size, fitness, parameters, rng)
        fitness = fitness + gain
        spent = spent + cost
        truncated = (fitness < size) & (spent >= TRAINING_CUTOFF * size**2)
        return Transition(
            np.array([size, fitness, spent]).T, gain - cost, fitness == size, truncated
        )

    def observe(self, state: np.ndarray) -> np.ndarray:
        return self.observation(state[..., 0], state[..., 1])

    def observation(self, size: np.ndarray, fitness: np.ndarray) -> np.ndarray:
        if not self.scale_free:
            return np.array([size, fitness], float).T
        # The optimum counts as half a bit from it, which keeps the last observation finite.
        return np.log(size / np.maximum(size - fitness, 0.5))[..., None]

    def info(self, state: np.ndarray) -> dict[str, np.ndarray]:
        return {"evaluations": state[..., 2]}
