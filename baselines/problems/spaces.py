"""Gymnasium spaces as plain data, so that a saved policy speaks its env's language."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

Description = dict[str, Any]
"""A space whose "kind" is discrete, multi, box, dict, tuple, or bins (a Box cut into choices)."""


def describe(space: spaces.Space) -> Description:
    if isinstance(space, spaces.Discrete):
        return {"kind": "discrete", "n": [int(space.n)], "start": [int(space.start)]}
    if isinstance(space, spaces.MultiBinary):
        return describe(spaces.MultiDiscrete(np.full(space.shape, 2), dtype=np.int8))
    if isinstance(space, spaces.Dict):
        return {"kind": "dict", "keys": list(space), "parts": list(map(describe, space.values()))}
    if isinstance(space, spaces.Tuple):
        return {"kind": "tuple", "keys": list(range(len(space))), "parts": [*map(describe, space)]}
    if not isinstance(space, spaces.MultiDiscrete | spaces.Box):
        raise ValueError(f"the space {space} is not supported; it must have a fixed size")
    form = {"shape": list(space.shape), "dtype": str(space.dtype)}
    if isinstance(space, spaces.Box):
        return {"kind": "box", **form}
    counts = space.nvec.ravel().tolist()
    start = space.start.ravel().tolist()
    return {"kind": "multi", "n": counts, "start": start, **form}


def count_features(space: Description) -> int:
    """The length of `to_features`' result, if observations are as the space declares."""
    if "parts" in space:
        return sum(map(count_features, space["parts"]))
    return space["n"][0] if space["kind"] == "discrete" else math.prod(space["shape"])


def bin_value(rule: dict[str, Any], digits: np.ndarray) -> float:
    """A listed value, or the centre of the interval that each level's choice narrows down."""
    if "values" in rule:
        return rule["values"][digits[0]]
    index = 0
    for digit, count in zip(digits.tolist(), rule["levels"], strict=True):
        index = index * count + digit
    share = (index + 0.5) / math.prod(rule["levels"])
    low = rule["low"]
    high = rule["high"]
    return low * (high / low) ** share if rule["log"] else low + share * (high - low)


def count_dimensions(space: Description) -> int:
    if "parts" in space:
        return sum(map(count_dimensions, space["parts"]))
    return len(space["n"]) if "n" in space else math.prod(space["shape"])


def to_action(space: Description, entries: np.ndarray) -> Any:
    """The env's own form of an action: a range's value, and a choice's index."""
    kind = space["kind"]
    if kind == "discrete":
        return int(entries[0]) + space["start"][0]
    if kind == "multi":
        return (
            (entries + space["start"]).reshape(space["shape"]).astype(space.get("dtype", "int64"))
        )
    if kind == "box":
        return entries.astype(space["dtype"]).reshape(space["shape"])
    if kind == "bins":
        return _binned_action(space, entries)
    values = []
    start = 0
    for part in space["parts"]:
        end = start + count_dimensions(part)
        values.append(to_action(part, entries[start:end]))
        start = end
    return dict(zip(space["keys"], values, strict=True)) if kind == "dict" else (*values,)


def plain_actions(space: Description) -> Callable[[list[float]], dict[str, Any]] | None:
    """A quicker `to_action`, into Python's numbers, if the space is a dict of single ones."""
    parts = space["parts"] if space["kind"] == "dict" else []
    reals = [p["kind"] == "box" and p["dtype"] == "float64" and not p["shape"] for p in parts]
    indices = [p["kind"] == "discrete" and not p["start"][0] for p in parts]
    if not parts or sum(reals) + sum(indices) < len(parts):
        return None
    keys = space["keys"]
    whole = list(itertools.compress(keys, indices))

    def convert(entries: list[float]) -> dict[str, Any]:
        action: dict[str, Any] = dict(zip(keys, entries, strict=True))
        for key in whole:
            action[key] = int(action[key])
        return action

    return convert


def _binned_action(space: Description, entries: np.ndarray) -> Any:
    values = []
    start = 0
    for rule in space["rules"]:
        end = start + (len(rule["levels"]) if rule and "levels" in rule else 1)
        values.append(bin_value(rule, entries[start:end].astype(int)) if rule else entries[start])
        start = end
    if "offset" in space:  # An integer range that the env takes as an index.
        return int(np.rint(values[0]) - space["offset"])
    is_whole = np.dtype(space["dtype"]).kind != "f"
    return np.array(np.rint(values) if is_whole else values, space["dtype"]).reshape(space["shape"])


def feature_names(space: Description, count: int) -> list[str]:
    return space.get("names") or [f"x{place}" for place in range(count)]


def to_features(space: Description, observation: Any) -> np.ndarray:
    """An observation as a flat vector; a Discrete one becomes one-hot."""
    if "parts" in space:
        pairs = zip(space["keys"], space["parts"], strict=True)
        return np.concatenate([to_features(part, observation[key]) for key, part in pairs])
    if space["kind"] == "discrete":
        return (np.arange(space["n"][0]) + space["start"][0] == observation).astype(float)
    if type(observation) is dict and "names" in space:
        if missing := [name for name in space["names"] if name not in observation]:
            raise ValueError(f"the observation lacks {missing}; it has {list(observation)}")
        return np.array([observation[name] for name in space["names"]], float)
    return np.array(observation, dtype=float).ravel()
