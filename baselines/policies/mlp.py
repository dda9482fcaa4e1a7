"""The greedy policy of the standard network with ReLU units. It needs numpy alone."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from baselines.formats.versions import Arrays, Content
from baselines.layout import Layout
from baselines.policies.base import Policy, check_width, scaled_features
from baselines.problems import spaces
from baselines.problems.problem import Problem

_VALUES_AT_ONCE = 2**18
_LEAST_ROWS = 320


@dataclass
class QPolicy(Policy):
    kind = "mlp"

    layout: Layout
    layers: Sequence[np.ndarray]
    """Each [head, ·, ·], in the shapes of `layout.shapes`."""
    centre: np.ndarray
    gain: np.ndarray
    observation_space: spaces.Description
    action_space: spaces.Description
    origin: dict[str, Any] = field(default_factory=dict)
    squash: bool = False

    @np.errstate(under="ignore")
    def act_batch(self, features: np.ndarray, steps: np.ndarray | None = None) -> np.ndarray:
        check_width(features, self.layout.n_features)
        size = max(_LEAST_ROWS, _VALUES_AT_ONCE // max(*self.layout.outputs, *self.layout.hidden))
        blocks = [self._choose(features[i : i + size]) for i in range(0, len(features), size)]
        return self.layout.to_env_order(np.concatenate(blocks))

    def _choose(self, features: np.ndarray) -> np.ndarray:
        layout = self.layout
        n = self.layout.n_features
        first, *middle, last = self.layers
        inputs = np.ones((len(features), layout.n_inputs), first.dtype)
        inputs[:, :n] = scaled_features(features, self.centre, self.gain, self.squash)
        choices = np.empty((len(features), layout.n_heads), np.int64)
        for head, outputs in enumerate(layout.outputs):
            hidden = relu(inputs @ first[head])
            for layer in middle:
                hidden = relu(hidden @ layer[head, :-1] + layer[head, -1])
            choices[:, head] = _argmax(hidden, last[head, :outputs])
            if head < layout.n_prefix:
                column = n + head
                inputs[:, column] = (choices[:, head] - self.centre[column]) * self.gain[column]
        return layout.split_joint(choices[:, 0]) if layout.heads == "joint" else choices

    def precise(self) -> QPolicy:
        """A float64 copy. In float32, a near tie could fall differently in a batch and alone."""
        return dataclasses.replace(self, layers=[layer.astype(float) for layer in self.layers])

    def _content(self) -> tuple[Arrays, Content]:
        arrays = {f"layer_{i}": layer.astype(np.float32) for i, layer in enumerate(self.layers)}
        facts = {"layout": dataclasses.asdict(self.layout), "squash": self.squash}
        return {**arrays, "centre": self.centre, "gain": self.gain}, facts


def greedy_policy(
    problem: Problem,
    layers: Sequence[np.ndarray],
    centre: np.ndarray | float = 0.0,
    gain: np.ndarray | float = 1.0,
) -> QPolicy:
    """Return the policy that takes the best choice of a ReLU network in each dimension.

    Its file needs no code of yours, and it can be evaluated, explained and exported.

    Args:
        layers: Two or more matrices [inputs + 1, outputs], each with its bias as the last row.
            The last one gives the values of the first dimension's choices, then the second's,
            and so on. The policy keeps them in single precision.
        centre: Subtracted from the observation.
        gain: Multiplies what is left.
    """
    counts = problem.n_actions
    hidden = tuple(np.shape(layer)[-1] for layer in layers[:-1])
    sizes = [problem.n_features, *hidden, sum(counts)]
    needed = [(inputs + 1, outputs) for inputs, outputs in itertools.pairwise(sizes)]
    shapes = [np.shape(layer) for layer in layers]
    if not hidden:
        raise ValueError("greedy_policy needs a hidden layer too; give two or more matrices")
    if shapes != needed:
        raise ValueError(f"the layers have the shapes {shapes}; this problem needs {needed}")
    *trunk, last = (np.array(layer, np.float32) for layer in layers)
    layout = Layout("independent", problem.n_features, counts, tuple(range(len(counts))), hidden)
    heads = np.zeros((len(counts), max(counts), len(last)), np.float32)
    for head, own in zip(heads, np.split(last.T, np.cumsum(counts)[:-1]), strict=True):
        head[: len(own)] = own
    stacked = [*(np.stack([layer] * len(counts)) for layer in trunk), heads]
    # The input after the features is the constant 1.
    centres = np.append(np.broadcast_to(centre, problem.n_features), 0.0)
    gains = np.append(np.broadcast_to(gain, problem.n_features), 1.0)
    return QPolicy(layout, stacked, centres, gains, problem.observation_space, problem.action_space)


def _argmax(hidden: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Find the best actions block by block, so that the values stay in the cache."""
    rows = np.arange(len(hidden))
    size = max(1, _VALUES_AT_ONCE // len(hidden))
    places = []
    maxima = []
    for first in range(0, len(last), size):
        block = last[first : first + size]
        values = hidden @ block[:, :-1].T
        values += block[:, -1].copy()
        best = values.argmax(-1)
        if len(last) <= size:
            return best
        places.append(first + best)
        maxima.append(values[rows, best])
    return np.array(places)[np.argmax(maxima, 0), rows]


def relu(values: np.ndarray) -> np.ndarray:
    # Against a row of zeros numpy uses SIMD; against a scalar it does not.
    return np.maximum(values, np.zeros(values.shape[-1], values.dtype), out=values)
