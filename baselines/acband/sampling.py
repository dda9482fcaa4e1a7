"""Drawing distinct configurations from a ConfigSpace or a list, and writing them down."""

from __future__ import annotations

import copy
import hashlib
import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from ConfigSpace import Configuration, ConfigurationSpace

Space = ConfigurationSpace | Sequence[Any]
_FRUITLESS_BATCHES = 50


def check_collection(name: str, value: Any) -> None:
    if isinstance(value, str | bytes | os.PathLike):
        how = "read_space(path)" if name == "space" else "read_instance_list(path)"
        raise ValueError(f"{name} is the text {value!r}; give a list, or read the file with {how}")


def plain(value: Any) -> Any:
    """A configuration or an instance in JSON's types, the same in every process."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, np.generic | np.ndarray):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=repr)
    if value is None or isinstance(value, bool | int | float | str):
        return value
    return re.sub(r" at 0x[0-9a-fA-F]+", "", str(value))


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(plain(value), sort_keys=True).encode()).hexdigest()[:16]


def describe_space(space: Space) -> Any:
    """For a journal. It rests on nothing that an upgrade of ConfigSpace would reword."""
    if not isinstance(space, ConfigurationSpace):
        return (
            repr(space)
            if isinstance(space, range)
            else f"{len(space)} items, {digest(list(space))}"
        )
    facts = ("lower", "upper", "log", "choices", "sequence", "weights", "mu", "sigma", "value")
    parameters = {
        name: {key: plain(getattr(hp, key)) for key in facts if getattr(hp, key, None) is not None}
        for name, hp in space.items()
    }
    rules = {"conditions": len(space.conditions), "forbidden": len(space.forbidden_clauses)}
    saved = space.to_serialized_dict()
    words = re.findall(
        r'[:\[,] ?("[^"]*"(?!:)|[-\d.]+)',
        json.dumps(plain([saved["conditions"], saved["forbiddens"]])),
    )
    return {"parameters": parameters, **rules, "rules": digest(sorted(words))}


def choices_of(parameter: Any) -> list[Any]:
    """Of a categorical or an ordinal parameter; none, of any other."""
    return list(getattr(parameter, "choices", getattr(parameter, "sequence", ())))


def key_of(configuration: Configuration) -> str:
    """Equal for equal configurations; it tells apart objects that are written down alike."""
    return repr(
        [
            (name, plain(value) if plain(value) == value else id(value))
            for name, value in configuration.items()
        ]
    )


def restore(recorded: Any, like: Any) -> Any:
    """The configuration that `plain` recorded, in the form of `like`, another of its space."""
    try:
        if isinstance(like, Configuration):
            space = like.config_space
            options = {n: choices_of(space[n]) for n in recorded}
            values = {
                n: next((c for c in options[n] if plain(c) == v), v) for n, v in recorded.items()
            }
            return Configuration(space, values)
        if plain(like) != like:
            raise ValueError(f"a {type(like).__name__} cannot be rebuilt from its record")
    except (ValueError, KeyError) as error:
        raise ValueError(f"the journal's configuration {recorded} does not fit: {error}") from None
    return recorded


def sample(space: Space, count: int, seed: int, default: Any = None) -> list[Any]:
    """`count` different configurations, of which `default`, if given, is the first."""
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


def is_same(one: Any, other: Any) -> bool:
    return one is other or (plain(one) == plain(other) and " at 0x" not in str(one))


def _from_config_space(
    space: ConfigurationSpace, count: int, rng: np.random.Generator, default: Any
) -> list[Configuration]:
    space = own_copy(space)
    space.seed(int(rng.integers(2**32)))
    chosen: dict[str, Configuration] = {}
    batch = [] if default is None else [Configuration(space, dict(default))]
    fruitless = 0
    while len(chosen) < count and fruitless < _FRUITLESS_BATCHES:
        before = len(chosen)
        for configuration in batch:
            chosen.setdefault(key_of(configuration), configuration)
        fruitless = 0 if len(chosen) > before else fruitless + 1
        batch = space.sample_configuration(max(2, count))
    return list(chosen.values())


def own_copy(space: ConfigurationSpace) -> ConfigurationSpace:
    """To seed without moving the user's generator. The choices stay the user's own objects."""
    copied = copy.copy(space)
    copied.random = np.random.RandomState(0)
    return copied
