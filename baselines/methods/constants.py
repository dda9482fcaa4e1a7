"""Searching a policy's constants: the configurator first, and then the evolution strategy."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from ConfigSpace import Categorical, ConfigurationSpace, Float, Integer

from baselines.acband import configurator
from baselines.methods.episodes import Episodes
from baselines.methods.strategy import GROUP, Genome, Strategy
from baselines.policies.base import Policy
from baselines.policies.fixed import ConstantPolicy
from baselines.policies.units import Coding
from baselines.problems.parameters import Parameter, formulas_of

MOST_TRIALS = 600
_MOST_LISTED = 5_000
_TRIALS_AT_ONCE = 32
_PAIRS_AT_ONCE = 16
_RACE_SHARE = 0.06
_PRUNING_SHARE = 0.12
_FEWEST_GENERATIONS = 4
_CONSTANT_SPREAD = 0.06
_WEIGHT_SPREAD = 0.04
"""Both spreads are shares of a range. A formula's is divided among its terms."""


def first_constant(episodes: Episodes) -> ConstantPolicy:
    """Return the constant to play before any is tried: the default, or else the middle."""
    dimensions = episodes.problem.actions.dimensions
    if all(each.default is not None for each in dimensions):
        return episodes.constant([each.default for each in dimensions])
    action = np.array([each.random_entries(np.array(0.5)) for each in dimensions])
    return episodes.constant(action if episodes.problem.actions.ranges else action.astype(int))


def best_constant(
    episodes: Episodes,
    count: int,
    method: str = "auto",
    most_trials: int = MOST_TRIALS,
    from_defaults: bool = False,
) -> Generator[ConstantPolicy, None, ConstantPolicy]:
    """Search with `count` episodes, and yield the leader as it goes. Formulas keep their start."""
    actions = episodes.problem.actions
    dimensions = {f"{m:04d}": dimension for m, dimension in enumerate(actions.dimensions)}
    searched = {key: each for key, each in dimensions.items() if not each.formula}
    fixed = {key: each.default if each.formula else each.low for key, each in dimensions.items()}

    def policy_of(config: Mapping[str, Any]) -> ConstantPolicy:
        values = {**fixed, **config}
        return episodes.constant([values[key] - each.offset for key, each in dimensions.items()])

    if not searched:
        yield policy_of({})
        return policy_of({})
    space = _constants(searched, is_discrete=not actions.ranges)
    default = None
    if from_defaults and all(each.default is not None for each in searched.values()):
        default = {key: (each.default or 0) + each.offset for key, each in searched.items()}
        if isinstance(space, ConfigurationSpace):
            default = dict(space.get_default_configuration())
    return (
        yield from tune_policies(episodes, count, space, policy_of, default, method, most_trials)
    )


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
    """Run the configurator over a family of policies. A trial is a block of episodes."""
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


def race(episodes: Episodes, improved: Policy, constant: Policy) -> Iterator[Policy]:
    """Play both on the same fresh episodes, and keep the one with the higher mean."""
    lead = 0.0
    yield improved
    while pairs := min(_PAIRS_AT_ONCE, episodes.left() // (4 if episodes.settings.steps else 2)):
        blocks = episodes.fresh(pairs)
        returns = episodes.play([improved] * pairs + [constant] * pairs, blocks + blocks)
        lead += returns[:pairs].sum() - returns[pairs:].sum()
        yield improved if lead > 0 else constant


def weight_spreads(dimensions: Sequence[Parameter]) -> dict[str, float]:
    """Return the size of the first perturbations of each formula's weights, by name."""
    formulas = formulas_of(dimensions).values()
    return {term.name: _WEIGHT_SPREAD / math.sqrt(len(own)) for own in formulas for term in own}


def zero_of(weight: Parameter) -> float:
    """Return where 0 lies in a formula weight's range, as a share. Otherwise return NaN."""
    is_term = weight.formula and weight.low <= 0 <= weight.high
    return -weight.low / (weight.high - weight.low) if is_term else math.nan


def configurator_episodes(episodes: Episodes, reals: Sequence[Parameter], share: float) -> int:
    """Return the first stage's episodes, if the evolution strategy is to have that share."""
    budget = episodes.left()
    if share and any(each.formula for each in reals):  # They are for the strategy alone.
        return int((1 - share) / 3 * budget)
    if reals and share * budget >= _FEWEST_GENERATIONS * GROUP * Strategy.groups:
        return int((1 - share) * budget)
    return budget


def refine(
    episodes: Episodes,
    reals: Sequence[Parameter],
    values: Mapping[str, float],
    policy_of: Callable[[Mapping[str, float]], Policy],
    follows_ridges: bool,
) -> Iterator[Policy]:
    """Evolve these real constants with the rest of the budget, and race the result with them."""
    if not reals or episodes.left() < GROUP * Strategy.groups:
        return
    coding = Coding(reals)
    names = [each.name for each in reals]
    spreads = weight_spreads(reals)
    zeros = np.array(list(map(zero_of, reals)))

    def decoded(units: np.ndarray) -> Policy:
        entries = np.where(units == zeros, 0.0, coding.actions(units[None], np.zeros(1))[0])
        return policy_of(dict(zip(names, entries.tolist(), strict=True)))

    genome = Genome(
        weights=coding.units(np.array([[values[name] for name in names]], float))[0],
        spreads=np.array([spreads.get(name, _CONSTANT_SPREAD) for name in names]),
        low=np.zeros(len(names)),
        high=np.ones(len(names)),
        adapts=np.array([name not in spreads for name in names]),
        dropped=zeros,
        policy_of=decoded,
    )
    strategy = Strategy(
        pruning_share=_PRUNING_SHARE if spreads else 0.0, follows_ridges=follows_ridges
    )
    evolved = yield from strategy.evolve(episodes, genome, until=1 - _RACE_SHARE)
    yield from race(episodes, evolved, policy_of(values))
