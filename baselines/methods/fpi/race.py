"""The last race, which keeps a bad last fit from being returned."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import stdtrit

from baselines.methods.episodes import Episodes
from baselines.policies.base import Policy
from baselines.policies.fixed import ConstantPolicy
from baselines.policies.messages import MessagePolicy

_FEWEST_HEATS = 4
_MOST_HEATS = 100
_RUNNERS = 4
CLEAR_LEAD = 0.975
ANY_LEAD = 0.5
"""These two are the confidence that a lead is no chance."""


def race_episodes(affordable: float) -> int:
    """Return how many of these episodes a race should take. Too few could decide nothing."""
    if affordable < _FEWEST_HEATS * _RUNNERS:
        return 0
    return int(min(affordable, _MOST_HEATS * _RUNNERS))


def constants(episodes: Episodes, policy: MessagePolicy, states: np.ndarray) -> list[Policy]:
    """Return the policy's typical action in these states, and the declared default, if any."""
    dimensions = episodes.problem.actions.dimensions

    def typical(head: int, best: np.ndarray) -> np.ndarray:
        has_order = dimensions[head].kind != "unordered"
        choice = np.sort(best)[len(best) // 2] if has_order else np.bincount(best).argmax()
        return np.full_like(best, choice)

    actions = [tuple(policy.layers.choose(policy.inputs(states), typical)[0].tolist())]
    if all(each.default is not None for each in dimensions):
        actions.append(tuple(round(each.default or 0) for each in dimensions))
    return [ConstantPolicy(np.array(action), *episodes.shared) for action in dict.fromkeys(actions)]


def leader(returns: np.ndarray, confidence: float = CLEAR_LEAD) -> int:
    """Return the first runner of [runner, heat], unless another leads with this confidence."""
    heats = returns.shape[1]
    if heats < _FEWEST_HEATS:
        return 0
    leads = returns - returns[0]
    doubt = stdtrit(heats - 1, confidence) * leads.std(1, ddof=1) / heats**0.5
    return int(np.where(leads.mean(1) > doubt, leads.mean(1), 0).argmax())


def race(episodes: Episodes, runners: Sequence[Policy], confidence: float) -> Iterator[Policy]:
    """Let all play the same fresh episodes until the budget ends, and yield the leader."""
    returns = np.zeros((len(runners), 0))
    # Under a budget of steps, the episodes that are under way when it ends are lost.
    while heats := min(episodes.left() // len(runners), max(_FEWEST_HEATS, returns.shape[1] // 2)):
        blocks = episodes.fresh(heats)
        played = [episodes.play([runner] * heats, blocks) for runner in runners]
        returns = np.hstack([returns, played])
        yield runners[leader(returns, confidence)]
