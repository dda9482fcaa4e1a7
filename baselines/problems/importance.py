"""How much each action dimension matters, and which pairs interact, from random rollouts.

A rollout holds one uniformly random joint action for a whole episode. Redrawing only dimension
m changes its return by d, and E[d²]/2 is m's total-effect variance (Jansen, 1999). The second
difference in two dimensions gives their total interaction, E[d²]/4 (Liu and Owen, 2006).
In a stochastic env d² becomes the product of two independent replays, so that noise cancels.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from baselines.problems.evaluation import play_many
from baselines.problems.problem import Problem
from baselines.problems.randomness import stream

_BATCHED_SAMPLES = 2000
_SERIAL_SAMPLES = 200
_MAX_STEPS = 1000


@dataclass(frozen=True)
class Importance:
    """Shares of the variance in return that actions cause. Each includes its interactions."""

    total: np.ndarray
    """Each dimension's share."""
    standard_error: np.ndarray
    """The standard error of each share."""
    interactions: np.ndarray
    """The shares of pairs [dimension, dimension]. NaN on the diagonal, or if not asked for."""

    @property
    def order(self) -> tuple[int, ...]:
        """The dimensions, the most important first."""
        return tuple(np.argsort(-self.total, kind="stable").tolist())


def estimate_importance(
    problem: Problem,
    samples: int | None = None,
    seed: int = 0,
    interactions: bool = True,
    max_steps: int = _MAX_STEPS,
) -> Importance:
    """Uses the training instances alone, and at most 1,000 steps of an episode."""
    if samples is None:
        samples = _BATCHED_SAMPLES if problem.cheap else _SERIAL_SAMPLES
    if samples < 2:
        raise ValueError(f"samples is {samples}; it must be at least 2")
    own = problem.actions
    rng = stream(seed, "importance")
    own.check_bounded()
    n = len(own.dimensions)
    if own.ranges:
        drawn = [each.random_entries(rng.random((2, samples))) for each in own.dimensions]
        base, other = np.stack(drawn, axis=-1)
    else:
        base, other = rng.integers(problem.n_actions, size=(2, samples, n))

    def returns(*redrawn: int) -> np.ndarray:
        """Return the returns [replay, sample] with these dimensions drawn anew."""
        held: Any = np.where(np.isin(np.arange(n), redrawn), other, base)
        replays = range(2 if problem.stochastic else 1)
        return np.array([hold(held, stream(seed, "replay", r)) for r in replays])

    def hold(actions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The returns of holding each action [sample, dimension], on the instances in turn."""
        numbers = np.arange(len(actions))
        steps = min(max_steps, _MAX_STEPS)
        return play_many(lambda _, i: actions[i], problem, "train", numbers, rng, steps).returns

    def squared(difference: np.ndarray) -> np.ndarray:
        return difference[0] * difference[-1]

    plain = returns()
    single = [returns(m) for m in range(n)]
    variance = squared(plain - returns(*range(n))).mean() / 2
    scale = variance if variance > 0 else 1.0
    effects = np.array([squared(plain - changed) for changed in single]) / (2 * scale)
    pairs = np.full((n, n), np.nan)
    if interactions:
        for i, j in itertools.combinations(range(n), 2):
            second_difference = plain - single[i] - single[j] + returns(i, j)
            pairs[i, j] = pairs[j, i] = squared(second_difference).mean() / (4 * scale)
    return Importance(effects.mean(1), effects.std(1, ddof=1) / np.sqrt(samples), pairs)
