"""The exact optimum on the grid and the best static action, by backward induction over fitness.

Fitness never falls, so the expected cost from f needs only the costs from above f. The cut-off
is left out: from n = 50 these policies practically never reach it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.stats import binom, hypergeom

from dacbench_candid.base.climbing import ClimbingOracle
from dacbench_candid.base.oracle import BEST_STATIC, OPTIMAL, Exact
from dacbench_candid.onemax import rules
from dacbench_candid.onemax.dynamics import FACTORS, OFFSPRING, on_grid
from dacbench_candid.onemax.scoring import best_of, expected_evaluations

MAX_EXACT_SIZE = 200
_SHAPE = (len(OFFSPRING), len(FACTORS)) * 2


@dataclass(frozen=True)
class Solution:
    """Evaluations include the first one."""

    actions: np.ndarray
    """[fitness, 4]: the optimal action indices, from fitness n // 2 on."""
    evaluations: float
    constants: np.ndarray
    """[action]: the evaluations of every constant action, in the grid's order."""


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
        chances[flips - 1, good] = best_of(children[:, None, None], at_most).transpose(1, 2, 0)
    flips = counts[1:, None]
    return chances, children * (1 - bias**flips - (1 - bias) ** flips)


@cache
def solve(size: int) -> Solution:
    if size > MAX_EXACT_SIZE:
        raise ValueError(f"size is {size}; the optimum on the grid is known up to {MAX_EXACT_SIZE}")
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
        good = best_of(OFFSPRING[:, None, None], repairs.cumsum(-1))  # [λ_m, ℓ − 1, good]
        mutation = (flip_chance[..., None] * good[:, None]).reshape(rate.size, -1)
        gains = mutation @ crossover[:, :reach, 1:reach].reshape(size * reach, -1)
        gains = gains.reshape(rate.size, reach - 1, -1).transpose(1, 0, 2).reshape(reach - 1, -1)
        # Repeating an action until it succeeds; the floor keeps hopeless actions finite.
        success = np.maximum(gains.sum(0), 1e-100)
        expected = (cost + optimal[fitness + 1 :] @ gains) / success
        optimal[fitness] = expected.min()
        actions[fitness] = np.unravel_index(expected.argmin(), _SHAPE)
        static[fitness] = (cost + (static[fitness + 1 :] * gains).sum(0)) / success
    return Solution(actions, float(1 + optimal[start]), 1 + static[start])


def best_constant(sizes: Sequence[int]) -> np.ndarray:
    """Return the one action that needs the fewest evaluations on all these sizes together."""
    totals = np.sum([solve(size).constants for size in sizes], axis=0)
    return np.array(np.unravel_index(totals.argmin(), _SHAPE))


class OneMaxGAOracle(ClimbingOracle):
    """`one-fifth` and `random` are means of seeded runs. The other references are exact."""

    names = (OPTIMAL, BEST_STATIC, *rules.FORMULAS, "one-fifth", "random")
    notes = {OPTIMAL: "on the grid"}  # noqa: RUF012

    def _optimal_actions(self, size: int) -> np.ndarray:
        return solve(size).actions[:size]

    def _evaluations(self, actions: np.ndarray, instance: Any) -> float:
        return expected_evaluations(instance.size, on_grid(actions))

    def _return(self, evaluations: float, instance: Any) -> float:
        return instance.size - instance.size // 2 - (evaluations - 1)

    def outcome(self, name: str, instances: Sequence[Any]) -> Exact:
        sizes = [instance.size for instance in instances]
        if name == OPTIMAL:
            evaluations = [solve(size).evaluations for size in sizes]
        elif name == BEST_STATIC:
            best = np.ravel_multi_index(tuple(best_constant(sizes)), _SHAPE)
            evaluations = [solve(size).constants[best] for size in sizes]
        elif formula := rules.FORMULAS.get(name):
            evaluations = [expected_evaluations(n, formula(n, np.arange(n))) for n in sizes]
        else:
            returns, spent = np.array([rules.simulate(name, size) for size in sizes]).T
            return Exact(returns, {"evaluations": spent})
        return self._as_exact(evaluations, instances)

    def references(self, instances: Sequence[Any]) -> dict[str, float]:
        """Past the sizes with an optimum, give the formulas alone: seeded runs take minutes."""
        if max(instance.size for instance in instances) <= MAX_EXACT_SIZE:
            return super().references(instances)
        return {n: float(self.outcome(n, instances).returns.mean()) for n in rules.FORMULAS}
