"""The methods whose policies ignore what they see: random play, the default, the best constant."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from ConfigSpace import Categorical, ConfigurationSpace, Float, Integer
from pydantic import Field

from baselines.acband import configurator
from baselines.methods.base import Cost, EnvProfile
from baselines.methods.episodes import Episodes
from baselines.methods.rungs import Rung
from baselines.methods.search import PolicySearch
from baselines.policies.base import BasePolicy
from baselines.policies.fixed import ConstantPolicy, RandomPolicy
from baselines.problems.parameters import Parameter
from baselines.problems.problem import Problem
from baselines.settings.config import RunSettings

MOST_TRIALS = 600
_MOST_LISTED = 5_000
_TRIALS_AT_ONCE = 32


class Untrained(PolicySearch):
    """It plays no training episode."""

    def check(self, settings: RunSettings, problem: Problem, profile: EnvProfile) -> Cost:
        super().check(settings, problem, profile)
        return Cost(seconds=1)


class Random(Untrained):
    rung = Rung.CHANCE

    def search(self, episodes: Episodes) -> Iterator[BasePolicy]:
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

    def search(self, episodes: Episodes) -> Iterator[BasePolicy]:
        yield episodes.constant([each.default for each in episodes.problem.actions.dimensions])


class Static(PolicySearch):
    """`configure` over constant actions, on the training instances, within the run's length."""

    rung = Rung.CONSTANT
    search_space = {"configurator": ["auto", "anytime", "guided"], "most_trials": (100, 2_000)}  # noqa: RUF012

    configurator: Literal["auto", "anytime", "guided", "hyperband"] = "auto"
    most_trials: Annotated[int, Field(ge=1)] = MOST_TRIALS
    """A larger budget makes each trial a block of several episodes."""

    def search(self, episodes: Episodes) -> Iterator[BasePolicy]:
        yield middle_constant(episodes)
        yield from best_constant(episodes, episodes.left(), self.configurator, self.most_trials)


def middle_constant(episodes: Episodes) -> ConstantPolicy:
    dimensions = episodes.problem.actions.dimensions
    action = np.array([each.random_entries(np.array(0.5)) for each in dimensions])
    return episodes.constant(action if episodes.problem.actions.ranges else action.astype(int))


def best_constant(
    episodes: Episodes, count: int, method: str = "auto", most_trials: int = MOST_TRIALS
) -> Generator[ConstantPolicy, None, ConstantPolicy]:
    """Yields the leader as it goes, with `count` episodes in all."""
    actions = episodes.problem.actions
    dimensions = {f"{m:04d}": dimension for m, dimension in enumerate(actions.dimensions)}

    def policy_of(config: Mapping[str, Any]) -> ConstantPolicy:
        return episodes.constant(
            [config.get(key, each.low) - each.offset for key, each in dimensions.items()]
        )

    space = _constants(dimensions, is_discrete=not actions.ranges)
    return (yield from tune_policies(episodes, count, space, policy_of, None, method, most_trials))


def _constants(dimensions: Mapping[str, Parameter], is_discrete: bool) -> Any:
    if is_discrete and math.prod(each.count for each in dimensions.values()) <= _MOST_LISTED:
        values = (range(int(each.low), int(each.high) + 1) for each in dimensions.values())
        return [dict(zip(dimensions, joint, strict=True)) for joint in itertools.product(*values)]
    space = ConfigurationSpace()
    space.add(
        _hyperparameter(key, each) for key, each in dimensions.items() if each.high > each.low
    )
    return space if len(space) else [{}]


def _hyperparameter(key: str, dimension: Parameter) -> Any:
    default = None if dimension.default is None else dimension.default + dimension.offset
    if dimension.kind == "real":
        return Float(key, (dimension.low, dimension.high), default=default, log=dimension.log)
    if dimension.kind == "unordered":
        return Categorical(key, range(dimension.count), default=int(default or 0))
    ends = int(dimension.low), int(dimension.high)
    return Integer(key, ends, default=None if default is None else int(default), log=dimension.log)


def tune_policies(
    episodes: Episodes,
    count: int,
    space: Any,
    policy_of: Callable[[Mapping[str, Any]], Any],
    default: Mapping[str, Any] | None = None,
    method: str = "auto",
    most_trials: int = MOST_TRIALS,
) -> Generator[Any, None, Any]:
    """`configure` over a family of policies. A trial is a block of episodes."""
    size = -(-max(1, count) // most_trials)
    trials = max(1, count) // size
    search = configurator(
        space, range(trials), runs=trials, seed=episodes.seed, default=default, method=method
    )
    # Under a budget of steps, the trials that are under way when it ends are lost.
    at_once = (
        max(1, min(_TRIALS_AT_ONCE, trials // 10)) if episodes.settings.steps else _TRIALS_AT_ONCE
    )
    best_seen = -math.inf, None
    leader = None
    while batch := list(itertools.islice(iter(search.ask, None), at_once)):
        policies: Sequence[Any] = [policy_of(trial.config) for trial in batch]
        returns = episodes.play(policies, [trial.play for trial in batch], size)
        for trial, policy, value in zip(batch, policies, returns.tolist(), strict=True):
            search.tell(trial, -value)
            best_seen = max(best_seen, (value, policy), key=lambda pair: pair[0])
        leader = best_seen[1] if search.leader is None else policy_of(search.leader)
        yield leader
    return leader
