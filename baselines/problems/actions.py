"""An env's parameters by name, and the choices that `bins` makes of the continuous ones."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from baselines.problems.spaces import Description, action_counts, describe
from baselines.settings.bins import ALL
from baselines.settings.messages import unknown


@dataclass(frozen=True)
class Actions:
    """A discrete action space."""

    description: Description
    names: tuple[str, ...]
    """Of each dimension. A parameter with levels has one a level."""

    @property
    def counts(self) -> tuple[int, ...]:
        return tuple(action_counts(self.description))


def _size(space: Any) -> int:
    if parts := getattr(space, "spaces", None):
        return sum(
            _size(part) for part in (parts.values() if isinstance(parts, Mapping) else parts)
        )
    return math.prod(space.shape)


def _keyed_names(space: Any, stem: str = "") -> list[str]:
    if isinstance(space, spaces.Dict):
        return [n for key, part in space.items() for n in _keyed_names(part, f"{stem}.{key}")]
    stem, size = stem.removeprefix("."), _size(space)
    return [stem] if stem and size == 1 else [f"{stem or 'dim'}_{m}" for m in range(size)]


def discretise(env: Any, bins: Mapping[str, Mapping[str, Any]]) -> Actions:
    space = env.action_space
    describe(space)
    config = getattr(env.unwrapped, "config", None)
    declared = config.get("config_space", {}) if isinstance(config, Mapping) else {}
    _check_rules(declared)
    names = _keyed_names(space)
    if len(declared) == len(names) and not isinstance(space, spaces.Dict):
        names = [given or name for given, name in zip(declared, names, strict=True)]
    continuous: list[str] = []
    dimensions: list[str] = []

    def convert(part: Any, own: Iterator[str]) -> Description:
        description = describe(part)
        if "parts" in description:
            return {**description, "parts": [convert(part[k], own) for k in description["keys"]]}
        if description["kind"] != "box":
            dimensions.extend(next(own) for _ in description["n"])
            return description
        rules: list[dict[str, Any]] = []
        counts: list[int] = []
        for low, high in zip(part.low.ravel(), part.high.ravel(), strict=True):
            continuous.append(name := next(own))
            log = bool(getattr(declared.get(name), "log", False))
            rules.append(rule := _bounded(name, bins.get(name, bins.get(ALL)), low, high, log))
            counts += (levels := rule.get("levels") or [len(rule["values"])])
            dimensions.extend(
                [name] if len(levels) == 1 else [f"{name}/{k + 1}" for k in range(len(levels))]
            )
        return {**description, "kind": "bins", "n": counts, "rules": rules}

    for name in bins.keys() - {ALL, *names}:
        raise ValueError("bins: " + unknown("parameter", name, names))
    description = convert(space, iter(names))
    for name in bins.keys() - {ALL, *continuous}:
        raise ValueError(f"bins names {name}, which is discrete already")
    return Actions(description, tuple(dimensions))


def _bounded(
    name: str, rule: Mapping[str, Any] | None, low: Any, high: Any, log: bool
) -> dict[str, Any]:
    """The rule with the parameter's own bounds and scale, unless it brings others."""
    if rule is None:
        raise ValueError(
            f"the parameter {name} is continuous, and these learners choose among values. Give "
            f"--bins (in Python, bins=): 5 for five values, 5x3 for three levels from coarse to "
            f"fine, or {name}=0.1,0.5 for values of your own"
        )
    if "values" not in rule:
        rule = {"low": float(low), "high": float(high), "log": log, **rule}
    ends = np.array(rule.get("values") or [rule["low"], rule["high"]])
    if not np.isfinite(ends).all():
        raise ValueError(f"the parameter {name} is unbounded; give bounds, as --bins {name}=5@0:1")
    if rule.get("log") and rule["low"] <= 0:
        raise ValueError(f"a log scale for {name} needs bounds above 0, as {name}=5@0.01:1:log")
    # In the Box's own precision, in which 0.1 is not quite 0.1.
    cast = ends.astype(low.dtype) if low.dtype.kind == "f" else ends
    if cast.min() < low or cast.max() > high:
        raise ValueError(
            f"bins takes {name} from {ends.min():g} to {ends.max():g}, but the env allows only "
            f"{low:g} to {high:g}"
        )
    return dict(rule)


def _check_rules(space: Any) -> None:
    for clause in getattr(space, "forbidden_clauses", ()):
        raise ValueError(
            f"the config_space has the rule {clause}, and the learners would break it: they "
            "choose every dimension freely. Merge those parameters into one categorical"
        )
    for condition in getattr(space, "conditions", ())[:1]:
        warnings.warn(
            f"the config_space has the condition {condition}, but the env gets a value for "
            "every parameter at every step, and must itself ignore those that are inactive",
            stacklevel=2,
        )
