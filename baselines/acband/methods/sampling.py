"""Drawing distinct configurations from a ConfigSpace or a list."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from ConfigSpace import Configuration, ConfigurationSpace

from baselines.spaces.configurations import Space, check_collection, is_same, key_of, own_copy

_FRUITLESS_BATCHES = 50


def sample(space: Space, count: int, seed: int, default: Any = None) -> list[Any]:
    """Draw `count` different configurations. The `default`, if given, is the first."""
    check_collection("space", space)
    rng = np.random.default_rng([seed, 0])
    chosen = [] if default is None else [default]
    if isinstance(space, ConfigurationSpace):
        chosen = _from_config_space(space, count, rng, default)
    else:
        for index in rng.choice(len(space), min(len(space), 2 * count), replace=False).tolist():
            if default is None or not is_same(space[index], default):
                chosen.append(space[index])
    if len(chosen) < count:
        raise ValueError(
            f"this plan needs {count} different configurations, and the space gave {len(chosen)}; "
            "widen it, or raise alpha or delta"
        )
    return chosen[:count]


def _from_config_space(
    space: ConfigurationSpace, count: int, rng: np.random.Generator, default: Any
) -> list[Configuration]:
    space = own_copy(space)
    space.seed(int(rng.integers(2**32)))
    first = [] if default is None else [Configuration(space, dict(default))]
    return first + sample_new(space, count - len(first), first, batch_size=max(2, count))


def sample_new(
    space: ConfigurationSpace, count: int, taken: Sequence[Configuration], batch_size: int
) -> list[Configuration]:
    """Draw up to `count` different ones that are not taken, with the space's own generator."""
    known = set(map(key_of, taken))
    found: list[Configuration] = []
    fruitless = 0
    while len(found) < count and fruitless < _FRUITLESS_BATCHES:
        fresh = only_new(space.sample_configuration(batch_size), known)
        found += fresh
        fruitless = 0 if fresh else fruitless + 1
    return found[:count]


def only_new(configurations: Sequence[Configuration], known: set[bytes]) -> list[Configuration]:
    """Return the configurations that are not `known`, and add their keys to it."""
    fresh = []
    for configuration in configurations:
        if (key := key_of(configuration)) not in known:
            known.add(key)
            fresh.append(configuration)
    return fresh
