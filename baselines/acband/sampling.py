"""Drawing distinct configurations from a ConfigSpace or a list."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from ConfigSpace import Configuration, ConfigurationSpace

Space = ConfigurationSpace | Sequence[Any]
_FRUITLESS_BATCHES = 50


def plain(value: Any) -> Any:
    """A configuration or an instance in JSON's types."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value if value is None or isinstance(value, bool | int | float) else str(value)


def restore(recorded: Any, like: Any) -> Any:
    """The configuration that `plain` recorded, in the form of `like`, another of its space."""
    try:
        if isinstance(like, Configuration):
            return Configuration(like.config_space, recorded)
        if plain(like) != like:
            raise ValueError(f"a {type(like).__name__} cannot be rebuilt from its record")
    except (ValueError, KeyError) as error:
        raise ValueError(f"the journal's configuration {recorded} does not fit: {error}") from None
    return recorded


def sample(space: Space, count: int, seed: int, default: Any = None) -> list[Any]:
    """`count` different configurations, of which `default`, if given, is the first."""
    rng = np.random.default_rng([seed, 0])
    chosen = [] if default is None else [default]
    if isinstance(space, ConfigurationSpace):
        chosen = _from_config_space(space, count, rng, default)
    else:
        for index in rng.choice(len(space), min(len(space), 2 * count), replace=False).tolist():
            if default is None or plain(space[index]) != plain(default):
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
    space = copy.deepcopy(space)  # Seeding must not move the user's generator.
    space.seed(int(rng.integers(2**32)))
    chosen: dict[str, Configuration] = {}
    batch = [] if default is None else [Configuration(space, dict(default))]
    fruitless = 0
    while len(chosen) < count and fruitless < _FRUITLESS_BATCHES:
        before = len(chosen)
        for configuration in batch:
            chosen.setdefault(repr(plain(configuration)), configuration)
        fruitless = 0 if len(chosen) > before else fruitless + 1
        batch = space.sample_configuration(max(2, count))
    return list(chosen.values())
