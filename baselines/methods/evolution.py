"""`linear` and `schedule`: an evolution strategy over a small policy's weights."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from baselines.methods.episodes import Episodes, ObservationStats
from baselines.methods.rungs import Rung
from baselines.methods.stages import RefineConstant
from baselines.policies.base import BasePolicy
from baselines.policies.fixed import ConstantPolicy
from baselines.policies.linear import SchedulePolicy

GROUP = 4
"""Two mirrored pairs of perturbations, which share an instance and a seed."""

_FINAL_SPREAD = 0.5
_DISCRETE_SPREAD = 2.0
_BIAS_MARGIN = 0.1
_DIFFERENCES_KEPT = 240


class Utilities:
    """How much better each return is than the others of its group.

    A difference counts in units of the recent median difference, and as `clip` at most. So a huge
    instance counts as in a ranking, and a tiny gain counts for less than a rescue.
    """

    def __init__(self, clip: float) -> None:
        self._clip = clip
        self._sizes: deque[float] = deque(maxlen=_DIFFERENCES_KEPT)

    def __call__(self, returns: np.ndarray) -> np.ndarray:
        """Both are [group, member]."""
        differences = returns[:, :, None] - returns[:, None, :]
        self._sizes.extend(differences[differences > 0].tolist())
        unit = np.median(self._sizes) if self._sizes else 1.0
        clipped = np.clip(differences / unit, -self._clip, self._clip)
        return clipped.sum(2) / np.sqrt(self._clip * (GROUP**2 - 1) / 3)


class Evolution(RefineConstant):
    search_space = {"spread": (0.05, 0.5), "rate": (2.0, 20.0), "constant_share": (0.1, 0.4)}  # noqa: RUF012

    spread: Annotated[float, Field(gt=0)] = 0.15
    """Of an output's perturbation at first, as a share of its parameter's range."""
    rate: Annotated[float, Field(gt=0)] = 7.0
    """The first step's size, times the root of the number of generations."""
    clip: Annotated[float, Field(ge=1)] = 1.0
    """Raise it where rare, large differences decide the mean return."""
    groups: Annotated[int, Field(ge=1)] = 4
    """In a generation. Each has four episodes."""

    def improve(
        self, episodes: Episodes, start: Any, seen: ObservationStats, until: float
    ) -> Generator[BasePolicy, None, BasePolicy]:
        policy = start
        utilities = Utilities(self.clip)
        outputs, width = start.weights.shape
        spreads = (
            self.spread / np.sqrt(width) * np.where(start.coding.is_discrete, _DISCRETE_SPREAD, 1)
        )
        population = GROUP * self.groups
        began = episodes.progress
        generations = max(
            1.0, episodes.left() * (until - began) / max(1e-9, 1 - began) / population
        )
        done = 0.0
        share_of_one = 1 / generations
        while done + share_of_one <= 1 + 1e-9:
            noise = spreads[:, None] * episodes.rng.standard_normal(
                (population // 2, outputs, width)
            )
            noise = np.stack([noise, -noise], axis=1).reshape(population, outputs, width)
            tried = [policy.with_weights(w) for w in policy.weights + _FINAL_SPREAD**done * noise]
            returns = episodes.play(tried, np.repeat(episodes.fresh(self.groups), GROUP).tolist())
            utility = utilities(returns.reshape(self.groups, GROUP)).ravel()
            direction = (utility[:, None, None] * noise).mean(0)
            weights = (
                policy.weights + self.rate / np.sqrt(max(generations, 8)) * (1 - done) * direction
            )
            weights[:, 0] = weights[:, 0].clip(-_BIAS_MARGIN, 1 + _BIAS_MARGIN)
            policy = policy.with_weights(weights)
            yield policy
            before = done
            done = (episodes.progress - began) / max(1e-9, until - began)
            share_of_one = done - before
        return policy


class Linear(Evolution):
    """A linear function of the step and the observation."""

    rung = Rung.FEEDBACK

    def from_constant(
        self, episodes: Episodes, constant: ConstantPolicy, seen: ObservationStats
    ) -> BasePolicy:
        return episodes.linear(constant.indices, seen.standardiser)


class Schedule(Evolution):
    """A piecewise-linear function of the step alone."""

    rung = Rung.SCHEDULE

    knots: Annotated[int, Field(ge=2, le=100)] = 5
    """Spread evenly over a typical episode."""

    def from_constant(
        self, episodes: Episodes, constant: ConstantPolicy, seen: ObservationStats
    ) -> BasePolicy:
        steps = np.unique(np.rint(np.linspace(0, max(1, seen.length - 1), self.knots)))
        weights = np.zeros((episodes.coding.size, len(steps)))
        weights[:, 0] = episodes.coding.units(constant.indices[None].astype(float))[0]
        return SchedulePolicy(weights, steps, *episodes.shared)
