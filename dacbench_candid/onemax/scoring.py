"""The exact expected evaluations of one policy, on the grid or off it, at any size.

Outcomes too unlikely to matter are dropped, which keeps a fitness's cost the same at any size.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import gammaln, xlog1py, xlogy

from dacbench_candid.onemax.dynamics import Parameters

_NEGLIGIBLE = 1e-10
_LARGEST_GAIN = 48
"""A larger gain of one generation counts as this one."""


def best_of(count: Any, cdf: np.ndarray) -> np.ndarray:
    """Return the distribution of the largest of `count` draws, along the last axis."""
    return np.diff(np.minimum(cdf, 1) ** count, axis=-1, prepend=0)


def _log_choose(total: Any, taken: Any) -> np.ndarray:
    """Return log C(total, taken), which is −∞ unless 0 ≤ taken ≤ total."""
    return gammaln(total + 1) - gammaln(taken + 1) - gammaln(total - taken + 1)


def _binomial(successes: np.ndarray, trials: Any, chance: float) -> np.ndarray:
    failures = np.maximum(trials - successes, 0)
    log_chance = xlogy(successes, chance) + xlog1py(failures, -chance)
    return np.exp(_log_choose(trials, successes) + log_chance)


@lru_cache(maxsize=256)
def _flips(size: int, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the likely numbers ℓ > 0 of flipped bits, and their chances."""
    flips = np.arange(1, size + 1)
    chances = _binomial(flips, size, rate)
    chances /= chances.sum()
    return flips[chances > _NEGLIGIBLE], chances[chances > _NEGLIGIBLE]


@lru_cache(maxsize=64)
def _kept(bias: float, count: int) -> np.ndarray:
    """Return the chance [flips, k] that a child keeps k of so many flips."""
    chances = _binomial(np.arange(count), np.arange(count)[:, None], bias)
    return np.where(chances > _NEGLIGIBLE**1.5, chances, 0)


@lru_cache(maxsize=8)
def _gain_chances(children: int, bias: float, goods: int, bads: int) -> np.ndarray:
    """Return the chance [good, bad, gain] of each gain after the crossover.

    The best mutant has `good` flips that repair a bit, and `bad` ones that break one.
    """
    kept = _kept(bias, max(goods, bads))
    likely = np.flatnonzero(kept[:bads].any(0))
    gains = np.arange(min(goods, _LARGEST_GAIN + 1))
    # A child gains at most g if it keeps at most g more good flips than bad ones.
    allowed = kept[:goods].cumsum(1)[:, np.minimum(likely[:, None] + gains, goods - 1)]
    at_most = kept[:bads, likely] @ np.ascontiguousarray(allowed)
    # The best mutant competes too.
    at_most *= gains >= np.subtract.outer(np.arange(goods), np.arange(bads))[..., None]
    at_most[..., -1] = 1
    return best_of(children, at_most)


def _rounded_up(count: int) -> int:
    """Return a table's size, of which there are few, so that neighbouring fitnesses share one."""
    return int(count) + 8 - int(count) % 8


@lru_cache(maxsize=50_000)
def generation_outcome(size: int, fitness: int, parameters: Parameters) -> tuple[np.ndarray, float]:
    """Return the chances of the gains 1, 2, … in one generation, and its expected cost."""
    mutants, alpha, children, beta = parameters
    flips, flip_chances = _flips(size, min(alpha * mutants / size, 1.0))
    bias = min(beta / children, 1.0)
    cost = mutants + children * flip_chances @ (1 - bias**flips - (1 - bias) ** flips)

    repairs = np.arange(min(size - fitness, flips[-1]) + 1)
    breaks = np.r_[_log_choose(fitness, np.arange(flips[-1] + 1)), -np.inf]
    ways = _log_choose(size - fitness, repairs) + breaks[np.maximum(flips[:, None] - repairs, -1)]
    one_mutant = np.exp(ways - _log_choose(size, flips)[:, None])
    chances = flip_chances[:, None] * best_of(mutants, one_mutant.cumsum(1))
    rows, good = np.nonzero(chances > _NEGLIGIBLE)
    bad = flips[rows] - good

    table = _gain_chances(children, bias, _rounded_up(good.max()), _rounded_up(bad.max()))
    gains = (chances[rows, good] @ table[good, bad])[: size - fitness + 1]
    return np.maximum(gains[1:], 0), float(cost)


def expected_evaluations(size: int, parameters: Parameters) -> float:
    """Return what a run needs, the first evaluation included. `parameters` are by fitness."""
    chosen = list(zip(*(np.broadcast_to(each, size).tolist() for each in parameters), strict=True))
    left = np.zeros(size + 1)
    for fitness in range(size - 1, size // 2 - 1, -1):
        gains, cost = generation_outcome(size, fitness, Parameters(*chosen[fitness]))
        later = gains @ left[fitness + 1 : fitness + 1 + len(gains)]
        # The generation repeats until it succeeds; the floor keeps a hopeless one finite.
        left[fitness] = (cost + later) / max(gains.sum(), 1e-100)
    return float(1 + left[size // 2])
