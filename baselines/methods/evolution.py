"""`linear` and `schedule`: an evolution strategy over a small policy's weights."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from baselines.methods.constants import weight_spreads, zero_of
from baselines.methods.episodes import Episodes, ObservationStats
from baselines.methods.remarks import at_bounds, still_inputs
from baselines.methods.stages import RefineConstant
from baselines.methods.strategy import Genome, Strategy
from baselines.policies.base import Policy
from baselines.policies.fixed import ConstantPolicy
from baselines.policies.linear import SchedulePolicy
from baselines.settings.rungs import Rung

_DISCRETE_SPREAD = 2.0
_BIAS_MARGIN = 0.1
_SHAKEN_EPISODES = 4


class Evolution(RefineConstant):
    search_space = {"spread": (0.05, 0.5), "rate": (2.0, 20.0), "constant_share": (0.1, 0.4)}  # noqa: RUF012

    spread: Annotated[float, Field(gt=0)] = 0.15
    """The size of the first perturbations of a parameter, as a share of its range."""
    rate: Annotated[float, Field(gt=0)] = 7.0
    """The learning rate. It is divided by the root of the number of generations, and falls to 0."""
    clip: Annotated[float, Field(ge=1)] = 3.0
    """The most that a difference in return counts, in multiples of the median difference.

    Raise it where rare, large differences decide the mean return.
    """
    groups: Annotated[int, Field(ge=1)] = 4
    """The number of groups of candidates in a generation.

    A group has two random perturbations and their negatives, all on one instance and seed.
    """
    follows_ridges: bool = True
    """Whether the evolution strategy learns which weights must move together."""

    def improve(
        self, episodes: Episodes, start: Any, seen: ObservationStats, until: float
    ) -> Generator[Policy, None, Policy]:
        strategy = Strategy(
            self.rate, self.clip, self.groups, self._pruning_share(), self.follows_ridges
        )
        return (yield from strategy.evolve(episodes, self._genome(start), until))

    def _pruning_share(self) -> float:
        return 0.0

    def _genome(self, start: Any) -> Genome:
        coding = start.coding
        shape = start.weights.shape
        spreads = (
            self.spread / np.sqrt(shape[1]) * np.where(coding.is_discrete, _DISCRETE_SPREAD, 1)
        )
        spreads = np.tile(spreads[:, None], shape[1])
        is_bias = np.broadcast_to(np.arange(shape[1]) == 0, shape)
        dropped = np.where(is_bias, np.nan, 0.0)
        adapts = np.zeros(shape, bool)
        own_spreads = weight_spreads(coding.dimensions)
        for dimension, own in zip(coding.dimensions, coding.outputs, strict=True):
            if dimension.formula:  # Its weights last for a run, so they follow no input.
                spreads[own] = own_spreads[dimension.name] * is_bias[own]
                adapts[own] = is_bias[own]
                dropped[own, 0] = zero_of(dimension)
        low = np.where(is_bias, -_BIAS_MARGIN, -np.inf)
        high = np.where(is_bias, 1 + _BIAS_MARGIN, np.inf)
        return Genome(
            weights=start.weights.ravel(),
            spreads=spreads.ravel(),
            low=low.ravel(),
            high=high.ravel(),
            adapts=adapts.ravel(),
            dropped=dropped.ravel(),
            policy_of=lambda weights: start.with_weights(weights.reshape(shape)),
        )

    def remarks(self, policy: Any) -> list[str]:
        return at_bounds(policy.coding.dimensions, policy.formula_values)


class Linear(Evolution):
    """A linear function of the step and the observation."""

    rung = Rung.FEEDBACK

    pruning_share: Annotated[float, Field(ge=0, le=0.3)] = 0.08
    """The share of the budget for checking which terms can be dropped. With 0, all terms stay."""
    sees_all_inputs: bool = True
    """Whether to use flags without clipping, and observations that the best constant never moves.

    The scale of such an observation is measured on four episodes with random constants.
    """

    def _pruning_share(self) -> float:
        return self.pruning_share

    def observe(self, episodes: Episodes, policies: Sequence[Policy]) -> ObservationStats:
        seen = episodes.observe(policies, keeps_flags=self.sees_all_inputs)
        if seen.standardiser.gain[1:].all() or not self.sees_all_inputs:
            return seen
        rng = episodes.rng
        centre: Any = policies[0]
        shaken = [centre.with_weights(_shaken(centre, rng)) for _ in range(_SHAKEN_EPISODES)]
        wider = episodes.observe(shaken, keeps_flags=True).standardiser
        return replace(seen, standardiser=seen.standardiser.filled_from(wider))

    def remarks(self, policy: Any) -> list[str]:
        return super().remarks(policy) + still_inputs(policy)

    def from_constant(
        self, episodes: Episodes, constant: ConstantPolicy, seen: ObservationStats
    ) -> Policy:
        return episodes.linear(constant.indices, seen.standardiser)


def _shaken(constant: Any, rng: np.random.Generator) -> np.ndarray:
    """Draw the weights of a constant from anywhere in the ranges. Formulas stay as they are."""
    weights = constant.weights.copy()
    for dimension, own in zip(constant.coding.dimensions, constant.coding.outputs, strict=True):
        if not dimension.formula:
            weights[own, 0] = rng.random(own.stop - own.start)
    return weights


class Schedule(Evolution):
    """A piecewise-linear function of the step alone."""

    rung = Rung.SCHEDULE

    knots: Annotated[int, Field(ge=2, le=100)] = 5
    """The number of points that define the schedule, spread evenly over a typical episode."""

    def from_constant(
        self, episodes: Episodes, constant: ConstantPolicy, seen: ObservationStats
    ) -> Policy:
        steps = np.unique(np.rint(np.linspace(0, max(1, seen.length - 1), self.knots)))
        weights = np.zeros((episodes.coding.size, len(steps)))
        weights[:, 0] = episodes.coding.units(constant.indices[None].astype(float))[0]
        return SchedulePolicy(weights, steps, *episodes.shared)
