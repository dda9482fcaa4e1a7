"""All that is found out about one policy."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from baselines.explaining import probes
from baselines.explaining.traces import Trace, Trials
from baselines.policies.base import Policy
from baselines.policies.linear import LinearPolicy
from baselines.problems import spaces

MOST_HIDDEN = 16
"""The most observations to hide in turn. Those to which the policy responds most come first."""
_BLIND = ("constant", "schedule", "random")
_NETWORKS = ("mlp", "module", "network", "messages")


@dataclass
class Findings:
    policy: Policy
    trace: Trace
    constant: Policy
    """The constant policy that it is compared with."""
    constant_trace: Trace
    constant_label: str
    costs: dict[str, np.ndarray] = field(default_factory=dict)
    """The return lost in each episode by hiding an observation, the costliest first."""
    responses: dict[str, probes.Response] = field(default_factory=dict)
    imitation: LinearPolicy | None = None
    imitation_return: float = np.nan

    @property
    def gain(self) -> float:
        return float(self.trace.returns.mean() - self.constant_trace.returns.mean())

    @property
    def share_kept(self) -> float:
        """The share of the gain over the constant that the imitation keeps. NaN without a gain."""
        kept = self.imitation_return - self.constant_trace.returns.mean()
        return kept / self.gain if self.gain > 0 else np.nan


def examine(
    policy: Policy, trace: Trace, trials: Trials, static: tuple[Policy, Trace] | None
) -> Findings:
    if static is None:
        typical = probes.typical_constant(policy, trace)
        found = Findings(policy, trace, typical, trials.trace(typical), "its own median action")
    else:
        found = Findings(policy, trace, *static, "static")
    if policy.kind in _BLIND:
        return found
    names = spaces.feature_names(policy.observation_space, trace.features.shape[1])
    varied = np.flatnonzero(np.ptp(trace.features, axis=0)).tolist()
    responses = {place: probes.response(policy, trace, place) for place in varied}
    strongest = sorted(varied, key=lambda place: -_strength(responses[place]))[:MOST_HIDDEN]
    costs = {place: probes.hiding_costs(policy, trace, trials, place) for place in strongest}
    for place in sorted(costs, key=lambda place: -costs[place].mean()):
        found.costs[names[place]] = costs[place]
        found.responses[names[place]] = responses[place]
    if policy.kind in _NETWORKS:
        found.imitation = probes.imitation(policy, trace)
        found.imitation_return = float(trials.trace(found.imitation).returns.mean())
    return found


def _strength(response: probes.Response) -> float:
    curves = response.values.values()
    return sum(np.ptp(own, axis=0).max() / (np.abs(own).max() or 1) for own in curves)
