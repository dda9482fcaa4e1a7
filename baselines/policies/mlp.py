"""The greedy policy of the standard network with ReLU units. It needs numpy alone."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from baselines.formats.versions import Arrays, Content
from baselines.layout import Layout
from baselines.policies.base import Policy, check_width, scaled_features
from baselines.problems import spaces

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


def _argmax(hidden: np.ndarray, last: np.ndarray) -> np.ndarray:
    """In blocks of actions, whose values stay in the cache."""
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
