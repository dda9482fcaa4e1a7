"""A trained, greedy policy. It needs numpy alone, and its file holds no code."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from baselines.files import read_arrays, write_arrays
from baselines.training import spaces
from baselines.training.layout import Layout

POLICY_FILE = "policy.safetensors"
_VALUES_AT_ONCE = 2**18
_LEAST_ROWS = 128


@dataclass
class Policy:
    layout: Layout
    layers: Sequence[np.ndarray]
    """Each [head, ·, ·], in the shapes of `layout.shapes`."""
    centre: np.ndarray
    gain: np.ndarray
    observation_space: spaces.Description
    action_space: spaces.Description
    origin: dict[str, Any] = field(default_factory=dict)
    """The settings and the seed of the run that made it."""

    def act(self, observation: Any) -> Any:
        """The greedy action for one observation, in the form that the env takes."""
        features = spaces.to_features(self.observation_space, observation)
        return spaces.to_action(self.action_space, self.act_batch(features[None])[0])

    def act_batch(self, features: np.ndarray) -> np.ndarray:
        """Action indices [row, dimension] for flat observations [row, feature]."""
        if features.shape[1] != self.layout.n_features:
            raise ValueError(
                f"the observation has {features.shape[1]} entries; "
                f"this policy was trained on {self.layout.n_features}"
            )
        size = max(_LEAST_ROWS, _VALUES_AT_ONCE // max(*self.layout.outputs, *self.layout.hidden))
        blocks = [self._choose(features[i : i + size]) for i in range(0, len(features), size)]
        return self.layout.to_env_order(np.concatenate(blocks))

    def _choose(self, features: np.ndarray) -> np.ndarray:
        layout, n = self.layout, self.layout.n_features
        first, *middle, last = self.layers
        inputs = np.ones((len(features), layout.n_inputs), first.dtype)
        inputs[:, :n] = (features - self.centre[:n]) * self.gain[:n]
        choices = np.empty((len(features), layout.n_heads), np.int64)
        for head, outputs in enumerate(layout.outputs):
            hidden = _relu(inputs @ first[head])
            for layer in middle:
                hidden = _relu(hidden @ layer[head, :-1] + layer[head, -1])
            values = hidden @ last[head, :outputs, :-1].T
            values += last[head, :outputs, -1].copy()
            choices[:, head] = values.argmax(-1)
            if head < layout.n_prefix:
                column = n + head
                inputs[:, column] = (choices[:, head] - self.centre[column]) * self.gain[column]
        return layout.split_joint(choices[:, 0]) if layout.heads == "joint" else choices

    def precise(self) -> Policy:
        """A float64 copy. In float32, a near tie could fall differently in a batch and alone."""
        return dataclasses.replace(self, layers=[layer.astype(float) for layer in self.layers])

    def save(self, path: str | Path) -> None:
        arrays = {f"layer_{i}": layer.astype(np.float32) for i, layer in enumerate(self.layers)}
        facts = {
            "layout": dataclasses.asdict(self.layout),
            "observation_space": self.observation_space,
            "action_space": self.action_space,
            "origin": self.origin,
        }
        write_arrays(Path(path), {**arrays, "centre": self.centre, "gain": self.gain}, facts)


def _relu(values: np.ndarray) -> np.ndarray:
    # Against a row of zeros numpy uses SIMD; against a scalar it does not.
    return np.maximum(values, np.zeros(values.shape[-1], values.dtype), out=values)


def load(path: str | Path) -> Policy:
    """The policy in a file, or in a folder that holds exactly one."""
    path = Path(path)
    found = sorted(path.rglob(POLICY_FILE)) if path.is_dir() else [path] * path.is_file()
    if not found:
        raise FileNotFoundError(f"there is no policy at {path}")
    if len(found) > 1:
        raise ValueError(f"{path} holds {len(found)} policies; name one, such as {found[0]}")
    arrays, facts = read_arrays(found[0])
    if "layout" not in facts:
        raise ValueError(f"{found[0]} is not a policy; look for {POLICY_FILE}")
    fields: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value
        for key, value in facts["layout"].items()
    }
    layout = Layout(**fields)
    return Policy(
        layout,
        [arrays[f"layer_{i}"] for i in range(len(layout.shapes))],
        arrays["centre"],
        arrays["gain"],
        facts["observation_space"],
        facts["action_space"],
        facts["origin"],
    ).precise()
