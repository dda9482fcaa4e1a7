"""What a policy depends on, how it responds, and a formula that imitates it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from baselines.explaining.traces import Trace, Trials
from baselines.policies.base import Policy
from baselines.policies.fixed import ConstantPolicy
from baselines.policies.linear import LinearPolicy
from baselines.policies.units import Coding, Standardiser
from baselines.problems.parameters import dimensions_of, parameters_of, values_by_name

_STATES_PROBED = 200
_POINTS_OF_A_RESPONSE = 21
_MOST_TERMS = 3
_LEAST_SHARE_EXPLAINED = 0.01


@dataclass(frozen=True)
class Response:
    observed: np.ndarray
    """Values of one observation, from its 2nd to its 98th percentile."""
    values: dict[str, np.ndarray]
    """Each parameter's mean there, over visited states with only that observation changed.
    Choices without an order have no mean, so they have their shares, as [point, choice]."""


def shares(choices: np.ndarray, count: int) -> np.ndarray:
    """Turn indices [point, case] into each choice's share, [point, choice]. NaN is no case."""
    counts = np.stack([(choices == index).sum(1) for index in range(count)], axis=1)
    return counts / counts.sum(1, keepdims=True)


def _held(features: np.ndarray, place: int, value: float) -> np.ndarray:
    changed = features.copy()
    changed[..., place] = value
    return changed


def response(policy: Policy, trace: Trace, place: int) -> Response:
    rows = np.linspace(0, len(trace.steps) - 1, _STATES_PROBED).astype(int)
    low, high = np.percentile(trace.features[:, place], [2, 98]).tolist()
    grid = np.linspace(low, high, _POINTS_OF_A_RESPONSE)
    features = np.concatenate([_held(trace.features[rows], place, value) for value in grid])
    actions = policy.act_batch(features, np.tile(trace.steps[rows], len(grid)))
    values = values_by_name(policy.action_space, actions)
    for parameter in parameters_of(policy.action_space):
        own = values[parameter.name].reshape(len(grid), -1)
        has_order = parameter.kind != "unordered"
        values[parameter.name] = own.mean(1) if has_order else shares(own, parameter.count)
    return Response(grid, values)


def hiding_costs(policy: Policy, trace: Trace, trials: Trials, place: int) -> np.ndarray:
    """The return lost in each episode when one observation is held at its median."""
    mask = partial(_held, place=place, value=np.median(trace.features[:, place]))
    return trace.returns - trials.trace(policy, mask).returns


def typical_constant(policy: Policy, trace: Trace) -> ConstantPolicy:
    """Each entry's median, or its most frequent choice where choices have no order."""
    entries = np.sort(trace.actions, axis=0)[len(trace.actions) // 2]
    for m, dimension in enumerate(dimensions_of(policy.action_space)):
        if dimension.kind == "unordered":
            entries[m] = np.bincount(trace.actions[:, m].astype(int)).argmax()
    return ConstantPolicy(entries, policy.observation_space, policy.action_space)


def imitation(policy: Policy, trace: Trace) -> LinearPolicy:
    """Least squares on the visited states, with a few terms for each parameter."""
    inputs = np.c_[trace.steps, trace.features]
    standardiser = Standardiser.of(inputs)
    design = np.c_[np.ones(len(inputs)), standardiser(trace.features, trace.steps)]
    targets = Coding(dimensions_of(policy.action_space)).units(trace.actions.astype(float))
    gram = design.T @ design
    weights = np.array(
        [_sparse_fit(gram, design.T @ own, own.var() * len(own)) for own in targets.T]
    )
    shared = policy.observation_space, policy.action_space, policy.origin
    return LinearPolicy(weights, standardiser, *shared)


def _sparse_fit(gram: np.ndarray, moments: np.ndarray, variation: float) -> np.ndarray:
    """Forward selection, from the bias alone."""

    def fit(terms: list[int]) -> np.ndarray:
        weights = np.zeros(len(moments))
        weights[terms] = np.linalg.lstsq(gram[np.ix_(terms, terms)], moments[terms], rcond=None)[0]
        return weights

    terms = [0]
    for _ in range(_MOST_TERMS):
        explained = [fit([*terms, term]) @ moments for term in range(len(moments))]
        if max(explained) - fit(terms) @ moments <= _LEAST_SHARE_EXPLAINED * variation + 1e-9:
            break
        terms.append(int(np.argmax(explained)))
    return fit(terms)
