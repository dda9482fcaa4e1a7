"""Each kind of policy as a graph, from the observation to the parameters' values."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from baselines.policies import units
from baselines.policies.base import SQUASH_FROM, Policy
from baselines.policies.export.graph import Graph, Vector
from baselines.policies.fixed import ConstantPolicy
from baselines.policies.linear import LinearPolicy, SchedulePolicy
from baselines.policies.messages import MessagePolicy
from baselines.policies.mlp import QPolicy
from baselines.policies.network import NetworkPolicy
from baselines.problems import spaces
from baselines.problems.parameters import Parameter, columns_of, parameters_of

_MOST_TABULATED = 10_000
_REASONS = {
    "random": "it draws its actions",
    "rule": "it is Python code, and only a C header can hold its constants",
    "module": "its network is not the standard one, with ReLU units",
}


def check_kind(policy: Policy) -> None:
    if policy.kind not in _ACTIONS:
        raise ValueError(
            f"a policy of the kind {policy.kind} cannot be exported: "
            f"{_REASONS.get(policy.kind, 'it is not known')}; the kinds {', '.join(_ACTIONS)} can"
        )


def observation_names(policy: Any) -> list[str]:
    if hasattr(policy, "layout"):
        count = policy.layout.n_features
    elif hasattr(policy, "n_features"):
        count = policy.n_features
    elif hasattr(policy, "standardiser"):
        count = len(policy.standardiser.centre) - 1
    else:  # It ignores them. A policy of the first release does not record their number.
        space = policy.observation_space
        count = spaces.count_features(space) if space.keys() - {"kind"} else 0
    return spaces.feature_names(policy.observation_space, count)


def sorted_parameters(policy: Policy) -> list[Parameter]:
    return sorted(parameters_of(policy.action_space), key=lambda parameter: parameter.name)


def values(policy: Policy, graph: Graph) -> Vector:
    """Return the parameters' values, in the order of `sorted_parameters`."""
    action = _ACTIONS[policy.kind](policy, graph)
    parameters = parameters_of(policy.action_space)
    by_name = {
        parameter.name: _value(parameter, action[columns])
        for parameter, columns in zip(parameters, columns_of(parameters), strict=True)
    }
    return graph.joined([by_name[name] for name in sorted(by_name)])


def _value(parameter: Parameter, entries: Sequence[Vector]) -> Vector:
    if parameter.bins is None:
        return entries[0] + parameter.offset if parameter.offset else entries[0]
    counts = [dimension.count for dimension in parameter.dimensions]
    index = entries[0]
    for digit, count in zip(entries[1:], counts[1:], strict=True):
        index = index * count + digit
    if math.prod(counts) <= _MOST_TABULATED or "values" in parameter.bins:
        return index.graph.look_up(parameter.values(np.array(list(np.ndindex(*counts)))), index)
    low = parameter.bins["low"]
    high = parameter.bins["high"]
    share = (index + 0.5) * (1 / math.prod(counts))
    if parameter.bins["log"]:
        value = (share * math.log(high / low)).apply("Exp") * low
    else:
        value = share * (high - low) + low
    return value if parameter.kind == "real" else (value + 0.5).apply("Floor")


def _constant(policy: ConstantPolicy, graph: Graph) -> list[Vector]:
    return [graph.step * 0 + entry for entry in policy.indices]


def _standardised(standardiser: units.Standardiser, graph: Graph) -> Vector:
    inputs = graph.joined([graph.step, graph.observation])
    return ((inputs - standardiser.centre) * standardiser.gain).clip(-units.CLIP, units.CLIP)


def _linear(policy: LinearPolicy, graph: Graph) -> list[Vector]:
    inputs = _standardised(policy.standardiser, graph)
    return _decoded(policy.coding, inputs @ policy.weights[:, 1:].T + policy.weights[:, 0])


def _schedule(policy: SchedulePolicy, graph: Graph) -> list[Vector]:
    at_knots = (policy.weights[:, :1] + policy.weights[:, 1:] @ policy.basis).T
    widths = np.diff(policy.knots)
    passed = (graph.step - policy.knots[:-1]).clip(0, widths)
    slopes = np.diff(at_knots, axis=0) / widths[:, None]
    return _decoded(policy.coding, passed @ slopes + at_knots[0])


def _network(policy: NetworkPolicy, graph: Graph) -> list[Vector]:
    hidden = _standardised(policy.standardiser, graph)
    *inner, last = policy.layers
    for layer in inner:
        hidden = (hidden @ layer[:-1] + layer[-1]).apply("Tanh")
    return _decoded(policy.coding, hidden @ last[:-1] + last[-1])


def _decoded(coding: units.Coding, outputs: Vector) -> list[Vector]:
    """Decode the outputs in the graph, as `Coding.actions` does in numpy."""
    outputs = outputs.clip(0, 1)
    entries = []
    for m, (dimension, own) in enumerate(zip(coding.dimensions, coding.outputs, strict=True)):
        if dimension.kind == "unordered":
            count = dimension.count
            shares = (outputs[own] + units.LEAST_SHARE) @ np.triu(np.ones((count, count)))
            value = shares.combine("Less", _dither(outputs.graph, m) * shares[-1]) @ np.ones(
                (count, 1)
            )
        else:
            value = outputs[own] * coding.span[m] + coding.start[m]
            value = value.apply("Exp") if dimension.log else value
            if dimension.kind != "real":
                value = (value + _dither(outputs.graph, m)).apply("Floor")
        entries.append(value.clip(dimension.low, dimension.high) - dimension.offset)
    return entries


def _dither(graph: Graph, dimension: int) -> Vector:
    phase = units.DITHER_START + units.DITHER_A_DIMENSION * dimension
    turns = graph.step * units.DITHER_A_STEP + phase
    return turns - turns.apply("Floor")


def _squashed(vector: Vector) -> Vector:
    def arcsinh(size: Vector) -> Vector:  # Few runtimes have it in double precision.
        return (size + (size * size + 1).apply("Sqrt")).apply("Log")

    scaled = vector * (1 / SQUASH_FROM)
    above = scaled.combine("Max", 0)
    below = (scaled * -1).combine("Max", 0)
    return (arcsinh(above) - arcsinh(below)) * SQUASH_FROM


def _q_network(policy: QPolicy, graph: Graph) -> list[Vector]:
    layout = policy.layout
    n = policy.layout.n_features
    first, *middle, last = policy.precise().layers
    inputs = (graph.observation - policy.centre[:n]) * policy.gain[:n]
    inputs = _squashed(inputs) if policy.squash else inputs
    choices = []
    for head, outputs in enumerate(layout.outputs):
        hidden = (inputs @ first[head, : inputs.size] + first[head, -1]).combine("Max", 0)
        for layer in middle:
            hidden = (hidden @ layer[head, :-1] + layer[head, -1]).combine("Max", 0)
        choices.append(
            graph.argmax(hidden @ last[head, :outputs, :-1].T + last[head, :outputs, -1])
        )
        if head < layout.n_prefix:
            chosen = (choices[-1] - policy.centre[n + head]) * policy.gain[n + head]
            inputs = graph.joined([inputs, chosen])
    if layout.heads == "joint":
        choices = _digits(choices[0], layout.counts)
    return [choices[layout.order.index(m)] for m in range(len(choices))]


def _messages(policy: MessagePolicy, graph: Graph) -> list[Vector]:
    inputs = policy.inputs
    layers = policy.layers
    state = graph.joined([graph.step, graph.observation])
    low, high = inputs.ends
    seen = graph.joined([state[place] for place in inputs.places.tolist()]).clip(low, high)
    above = (seen - low + inputs.resolution[0]).apply("Log")
    below = (seen * -1 + high + inputs.resolution[1]).apply("Log")
    views = (graph.joined([seen, above, below]) - inputs.centre) * inputs.gain
    encoded = [_relu_network(views, own) for own in zip(*layers.encoder, strict=True)]
    heard: Any = 0
    choices = []
    for head, messages in enumerate(layers.messages):
        own = layers.hidden[head], layers.output[head]
        choices.append(graph.argmax(_relu_network(encoded[head % len(encoded)] + heard, own)))
        if head + 1 < len(layers.messages):
            distance = choices[-1] - np.arange(len(messages))
            heard = (distance * distance).combine("Less", 0.5) @ messages + heard
    return choices


def _relu_network(inputs: Vector, layers: Sequence[np.ndarray]) -> Vector:
    for layer in layers[:-1]:
        inputs = (inputs @ layer[:-1] + layer[-1]).combine("Max", 0)
    return inputs @ layers[-1][:-1] + layers[-1][-1]


def _digits(index: Vector, counts: Sequence[int]) -> list[Vector]:
    digits: list[Vector] = []
    for count in reversed(counts):
        rest = ((index + 0.5) * (1 / count)).apply("Floor")
        digits.insert(0, index - rest * count)
        index = rest
    return digits


_ACTIONS: dict[str, Callable[[Any, Graph], list[Vector]]] = {
    "constant": _constant,
    "schedule": _schedule,
    "linear": _linear,
    "network": _network,
    "mlp": _q_network,
    "messages": _messages,
}
"""Each gives an action's entries."""
