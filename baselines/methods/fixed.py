"""The methods whose policies ignore what they see: random play, the default, the best constant."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from baselines.methods.base import Cost, EnvProfile
from baselines.methods.constants import (
    MOST_TRIALS,
    best_constant,
    configurator_episodes,
    first_constant,
    refine,
)
from baselines.methods.episodes import Episodes
from baselines.methods.remarks import at_bounds
from baselines.methods.search import PolicySearch
from baselines.policies.base import Policy
from baselines.policies.fixed import RandomPolicy
from baselines.problems.parameters import parameters_of
from baselines.problems.problem import Problem
from baselines.settings.config import RunSettings
from baselines.settings.rungs import Rung


class Untrained(PolicySearch):
    """A method that plays no training episode."""

    def check(self, settings: RunSettings, problem: Problem, profile: EnvProfile) -> Cost:
        super().check(settings, problem, profile)
        return Cost(seconds=1)


class Random(Untrained):
    rung = Rung.CHANCE

    def search(self, episodes: Episodes) -> Iterator[Policy]:
        yield RandomPolicy(*episodes.shared)


class Default(Untrained):
    """The defaults of the benchmark's ConfigSpace, or of a program's space file."""

    rung = Rung.DEFAULT

    def check(self, settings: RunSettings, problem: Problem, profile: EnvProfile) -> Cost:
        for dimension in problem.actions.dimensions:
            if dimension.default is None:
                raise ValueError(
                    f"{dimension.name} has no default; that needs a ConfigSpace, and no bins"
                )
        return super().check(settings, problem, profile)

    def search(self, episodes: Episodes) -> Iterator[Policy]:
        yield episodes.constant([each.default for each in episodes.problem.actions.dimensions])


class Static(PolicySearch):
    """The best constant action on the training instances that the run's length can find."""

    rung = Rung.CONSTANT
    search_space = {"configurator": ["auto", "anytime", "guided"], "most_trials": (100, 2_000)}  # noqa: RUF012

    configurator: Literal["auto", "anytime", "guided", "hyperband"] = "auto"
    """The search that looks for the best constant."""
    most_trials: Annotated[int, Field(ge=1)] = MOST_TRIALS
    """The most trials of that search. With a larger budget, a trial has several episodes."""
    evolution_share: Annotated[float, Field(ge=0, le=0.9)] = 0.6
    """The share of the budget in which an evolution strategy refines the continuous constants."""
    follows_ridges: bool = True
    """Whether the evolution strategy learns which constants must move together."""

    def search(self, episodes: Episodes) -> Iterator[Policy]:
        yield first_constant(episodes)
        dimensions = episodes.problem.actions.dimensions
        reals = [each for each in dimensions if each.kind == "real" and each.high > each.low]
        count = configurator_episodes(episodes, reals, self.evolution_share)
        has_second_stage = count < episodes.left()
        how = self.configurator, self.most_trials, self.evolution_share > 0
        best = yield from best_constant(episodes, count, *how)
        entries = dict(zip(episodes.problem.actions.names, best.indices.tolist(), strict=True))

        def policy_of(values: Mapping[str, float]) -> Policy:
            return episodes.constant(list({**entries, **values}.values()))

        if has_second_stage:
            yield from refine(episodes, reals, entries, policy_of, self.follows_ridges)

    def remarks(self, policy: Any) -> list[str]:
        return at_bounds(parameters_of(policy.action_space), policy.by_name())
