"""A search in three stages: find the best constant, improve on it, and check that it has."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Generator, Iterator, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from baselines.methods.constants import best_constant, race
from baselines.methods.episodes import Episodes, ObservationStats
from baselines.methods.search import PolicySearch
from baselines.policies.base import Policy
from baselines.policies.fixed import ConstantPolicy
from baselines.policies.units import Standardiser

_OBSERVING_SHARE = 0.024
_FEWEST_OBSERVED = 2
_MOST_OBSERVED = 64
_OBSERVING_SPREAD = 0.04


class RefineConstant(PolicySearch):
    least_episodes = 32

    constant_share: Annotated[float, Field(gt=0, le=0.6)] = 0.25
    """The share of the budget for finding the best constant and the observations' scales."""
    race_share: Annotated[float, Field(ge=0, le=0.3)] = 0.1
    """The share of the budget for the final race between the policy and the constant."""

    @abstractmethod
    def from_constant(
        self, episodes: Episodes, constant: ConstantPolicy, seen: ObservationStats
    ) -> Policy:
        """Return a policy of this method's kind that plays the constant."""

    @abstractmethod
    def improve(
        self, episodes: Episodes, start: Policy, seen: ObservationStats, until: float
    ) -> Generator[Policy, None, Policy]:
        """Train until that share of the budget is spent, and yield the policy as it goes."""

    def observe(self, episodes: Episodes, policies: Sequence[Policy]) -> ObservationStats:
        """Measure the scales of the observations under constants near the best one."""
        return episodes.observe(policies)

    def search(self, episodes: Episodes) -> Iterator[Policy]:
        budget = episodes.left() + episodes.count
        self.check_budget(2 * budget if episodes.settings.steps else budget, episodes.settings)
        observed = int(np.clip(_OBSERVING_SHARE * budget, _FEWEST_OBSERVED, _MOST_OBSERVED))
        count = int(self.constant_share * budget) - observed - episodes.count
        stage = best_constant(
            episodes,
            count,
            "anytime" if episodes.problem.actions.ranges and count > 100 else "auto",
        )
        for constant in stage:
            yield constant
            if (
                episodes.progress > 1.5 * self.constant_share
            ):  # Good constants' episodes are longer.
                break
        seen = self.observe(episodes, _around(episodes, constant, observed))
        start = self.from_constant(episodes, constant, seen)
        yield start
        improved = yield from self.improve(episodes, start, seen, 1 - self.race_share)
        yield from race(episodes, improved, start)


def _around(episodes: Episodes, constant: ConstantPolicy, count: int) -> list[Policy]:
    """Draw constants near this one, so that an observation that echoes the action varies too."""
    blind = Standardiser(*np.zeros((2, 1 + episodes.problem.n_features)))
    centre = episodes.linear(constant.indices, blind)
    shifts = np.zeros((count, *centre.weights.shape))
    shifts[:, :, 0] = _OBSERVING_SPREAD * episodes.rng.standard_normal(shifts.shape[:2])
    for dimension, own in zip(centre.coding.dimensions, centre.coding.outputs, strict=True):
        shifts[:, own] *= not dimension.formula
    return [centre.with_weights(centre.weights + shift) for shift in shifts]
