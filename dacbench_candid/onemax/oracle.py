"""The exact optimum and the best static action, by backward induction over fitness.

Fitness never falls, so the expected cost from f needs only the costs from above f. The cut-off
is left out: from n = 50 these policies practically never reach it.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.stats import binom, hypergeom

from dacbench_candid.onemax.dynamics import FACTORS, OFFSPRING

MAX_EXACT_SIZE = 200
_SHAPE = (len(OFFSPRING), len(FACTORS)) * 2


@dataclass(frozen=True)
class Solution:
    """Evaluations include the first one."""

    actions: np.ndarray
    """[fitness, 4]: the optimal action indices, from fitness n // 2 on."""
    evaluations: float
    static_action: np.ndarray
    static_evaluations: float


def _best_of(count: np.ndarray, cdf: np.ndarray) -> np.ndarray:
    """The distribution of the largest of `count` draws, along the last axis."""
    return np.diff(np.minimum(cdf, 1) ** count, axis=-1, prepend=0)


def _crossover(size: int, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The chance of each gain [ℓ − 1, good flips, gain, (λ_c, β)], and the cost [ℓ − 1, ·]."""
    children = np.repeat(OFFSPRING, len(FACTORS))
    bias = np.minimum(np.tile(FACTORS, len(OFFSPRING)) / children, 1)
    counts = np.arange(size + 1)
    gains = np.arange(most + 1)
    pmf = binom.pmf(counts, counts[:, None, None], bias[:, None])  # [bits, setting, kept]
    cdf = pmf.cumsum(-1)
    chances = np.zeros((size, most + 1, most + 1, len(bias)))
    for good in range(most + 1):
        # A child gains at most g if it keeps at most g more good bits than bad ones.
        allowed = cdf[good][:, np.minimum(counts[:, None] + gains, size)]
        flips = np.arange(max(1, good), size + 1)
        at_most = pmf[flips - good].transpose(1, 0, 2) @ allowed
        at_most *= gains >= (2 * good - flips)[:, None]  # The best mutant competes too.
        chances[flips - 1, good] = _best_of(children[:, None, None], at_most).transpose(1, 2, 0)
    flips = counts[1:, None]
    return chances, children * (1 - bias**flips - (1 - bias) ** flips)


@cache
def solve(size: int) -> Solution:
    if size > MAX_EXACT_SIZE:
        raise ValueError(f"size is {size}; the exact optimum is computed up to {MAX_EXACT_SIZE}")
    start = size // 2
    flips = np.arange(1, size + 1)
    crossover, crossover_cost = _crossover(size, size - start)
    rate = np.minimum(np.outer(OFFSPRING, FACTORS) / size, 1)
    flip_chance = binom.pmf(flips, size, rate[..., None])  # [λ_m, α, ℓ − 1]
    flip_chance /= flip_chance.sum(-1, keepdims=True)
    cost = (OFFSPRING[:, None, None] + flip_chance @ crossover_cost).reshape(-1)

    optimal = np.zeros(size + 1)
    static = np.zeros((size + 1, len(cost)))
    actions = np.zeros((size + 1, 4), np.int64)
    for fitness in range(size - 1, start - 1, -1):
        reach = size - fitness + 1
        repairs = np.exp(hypergeom.logpmf(np.arange(reach), size, reach - 1, flips[:, None]))
        good = _best_of(OFFSPRING[:, None, None], repairs.cumsum(-1))  # [λ_m, ℓ − 1, good]
        mutation = (flip_chance[..., None] * good[:, None]).reshape(rate.size, -1)
        gains = mutation @ crossover[:, :reach, 1:reach].reshape(size * reach, -1)
        gains = gains.reshape(rate.size, reach - 1, -1).transpose(1, 0, 2).reshape(reach - 1, -1)
        # Repeating an action until it succeeds; the floor keeps hopeless actions finite.
        success = np.maximum(gains.sum(0), 1e-100)
        expected = (cost + optimal[fitness + 1 :] @ gains) / success
        optimal[fitness] = expected.min()
        actions[fitness] = np.unravel_index(expected.argmin(), _SHAPE)
        static[fitness] = (cost + (static[fitness + 1 :] * gains).sum(0)) / success
    best = np.array(np.unravel_index(static[start].argmin(), _SHAPE))
    return Solution(actions, float(1 + optimal[start]), best, float(1 + static[start].min()))
