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
    return _binomial(np.arange(count), np.arange(count)[:, None], bias)


def _child_gains(good: np.ndarray, bad: np.ndarray, bias: float, most: int) -> np.ndarray:
    """Return the chance [mutant, g] that a child gains at most g, for g from 0 to `most`.

    A mutant has `good` flips that repair a bit, and `bad` ones that break one.
    """
    goods = np.arange(good.min(), good.max() + 1)
    bads = np.arange(bad.min(), bad.max() + 1)
    kept = _kept(bias, 1 << int(max(goods[-1], bads[-1])).bit_length())
    kept_bad = kept[bads]
    likely = np.flatnonzero(kept_bad.max(0) > _NEGLIGIBLE**1.5)
    kept_good = kept[goods].cumsum(1)
    # It gains at most g if it keeps at most g more good flips than bad ones.
    allowed = kept_good[:, np.minimum(likely[:, None] + np.arange(most + 1), goods[-1])]
    return (kept_bad[:, likely] @ allowed)[good - goods[0], bad - bads[0]]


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

    most = max(1, min(good.max(), _LARGEST_GAIN))
    at_most = _child_gains(good, bad, bias, most)
    at_most *= np.arange(most + 1) >= (good - bad)[:, None]  # The best mutant competes too.
    at_most[:, -1] = 1
    gains = chances[rows, good] @ best_of(children, at_most)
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
