"""The configurations of a ConfigSpace or a list: completing, comparing and describing them."""

from __future__ import annotations

import copy
import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from ConfigSpace import Configuration, ConfigurationSpace, ForbiddenValueError

from baselines.formats.plain import digest, plain
from baselines.spaces.rules.space import RuledSpace, deactivate, is_forbidden

Space = ConfigurationSpace | Sequence[Any]


def check_collection(name: str, value: Any) -> None:
    if isinstance(value, str | bytes | os.PathLike):
        how = "read_space(path)" if name == "space" else "read_instance_list(path)"
        raise ValueError(f"{name} is the text {value!r}; give a list, or read the file with {how}")


def check_space(space: Space) -> None:
    check_collection("space", space)
    if not len(space):
        raise ValueError("the space is empty")
    if isinstance(space, Mapping) and not isinstance(space, ConfigurationSpace):
        raise ValueError("the space is a mapping; give a list, or a ConfigurationSpace made of it")


def describe_space(space: Space) -> Any:
    """Describe a space for a journal, in terms that no upgrade of ConfigSpace would change."""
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
    if isinstance(space, RuledSpace) and space.rules:
        return {"parameters": parameters, **rules, "rules": digest(sorted(map(repr, space.rules)))}
    saved = space.to_serialized_dict()
    words = re.findall(
        r'[:\[,] ?("[^"]*"(?!:)|[-\d.]+)',
        json.dumps(plain([saved["conditions"], saved["forbiddens"]])),
    )
    return {"parameters": parameters, **rules, "rules": digest(sorted(words))}


def choices_of(parameter: Any) -> list[Any]:
    """Return the choices of a categorical or an ordinal parameter. Any other has none."""
    return list(getattr(parameter, "choices", getattr(parameter, "sequence", ())))


def keep_choices_as_given(space: ConfigurationSpace) -> ConfigurationSpace:
    """ConfigSpace keeps choices in one array, which turns 10 beside 2.5 into 10.0."""
    for parameter in space.values():
        choices = choices_of(parameter)
        if len({type(choice) for choice in choices}) > 1:
            transformer: Any = parameter._transformer
            transformer.seq = choices
    return space


def complete(space: ConfigurationSpace, values: Mapping[str, Any]) -> Configuration:
    """These values, with the defaults for the others, and without those that are inactive."""
    filled = {name: values.get(name, parameter.default_value) for name, parameter in space.items()}
    for name, value in filled.items():
        if not space[name].legal_value(value):
            raise ValueError(f"{name}={value} is not a value of {space[name]}")
    vector = np.array([[space[name].to_vector(value)] for name, value in filled.items()], float)
    if is_forbidden(space, deactivate(space, vector))[0]:
        raise ForbiddenValueError(f"the space's rules forbid {plain(filled)}")
    active = (name for name, entry in zip(filled, vector[:, 0], strict=True) if entry == entry)
    return Configuration(space, {name: filled[name] for name in active})


def key_of(configuration: Configuration) -> bytes:
    """Equal for equal configurations; it tells apart objects that are written down alike."""
    vector = configuration.get_array().copy()
    for place, parameter in enumerate(configuration.config_space.values()):
        # Several entries stand for one integer, or for one rounded number.
        if vector[place] == vector[place] and hasattr(parameter, "lower"):
            vector[place] = configuration[parameter.name]
    return np.nan_to_num(vector, nan=np.inf).tobytes()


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


def is_same(one: Any, other: Any) -> bool:
    return one is other or (plain(one) == plain(other) and " at 0x" not in str(one))


def own_copy(space: ConfigurationSpace) -> ConfigurationSpace:
    """Return a copy with its own generator. The choices stay the user's own objects."""
    copied = keep_choices_as_given(copy.copy(space))
    copied.random = np.random.RandomState(0)
    return copied
