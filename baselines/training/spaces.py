"""Gymnasium spaces as plain data, so that a saved policy speaks its env's language."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium import spaces

Description = dict[str, Any]


def describe(space: spaces.Space) -> Description:
    if isinstance(space, spaces.Discrete):
        return {"kind": "discrete", "n": [int(space.n)], "start": [int(space.start)]}
    if isinstance(space, spaces.MultiDiscrete):
        counts, start = space.nvec.ravel().tolist(), space.start.ravel().tolist()
        return {"kind": "multi", "n": counts, "start": start, "shape": list(space.shape)}
    if isinstance(space, spaces.MultiBinary):
        return describe(spaces.MultiDiscrete(np.full(space.shape, 2)))
    if isinstance(space, spaces.Dict):
        return {"kind": "dict", "keys": list(space), "parts": list(map(describe, space.values()))}
    if isinstance(space, spaces.Tuple):
        return {"kind": "tuple", "keys": list(range(len(space))), "parts": [*map(describe, space)]}
    if isinstance(space, spaces.Box):
        return {"kind": "box"}
    raise ValueError(f"the space {space} is not supported; it must have a fixed size")


def action_counts(space: Description) -> list[int]:
    """The number of choices in each dimension of a discrete action space."""
    if space["kind"] == "box":
        raise ValueError(
            "this env has continuous (Box) actions, and these learners need discrete ones: "
            "Discrete, MultiDiscrete, or a Dict of those. Discretise them with an ActionWrapper"
        )
    if "parts" in space:
        return [count for part in space["parts"] for count in action_counts(part)]
    return list(space["n"])


def to_action(space: Description, indices: np.ndarray) -> Any:
    """The env's own form of one index a dimension."""
    if space["kind"] == "discrete":
        return int(indices[0]) + space["start"][0]
    if space["kind"] == "multi":
        return (indices + space["start"]).reshape(space["shape"])
    ends = np.cumsum([len(action_counts(part)) for part in space["parts"]])
    values = map(to_action, space["parts"], np.split(indices, ends[:-1]))
    return dict(zip(space["keys"], values, strict=True)) if space["kind"] == "dict" else (*values,)


def to_features(space: Description, observation: Any) -> np.ndarray:
    """An observation as a flat vector; a Discrete one becomes one-hot."""
    if "parts" in space:
        pairs = zip(space["keys"], space["parts"], strict=True)
        return np.concatenate([to_features(part, observation[key]) for key, part in pairs])
    if space["kind"] == "discrete":
        return (np.arange(space["n"][0]) + space["start"][0] == observation).astype(float)
    return np.array(observation, dtype=float).ravel()
