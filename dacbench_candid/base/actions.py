"""ConfigSpace action spaces, and reading the forms in which an action can arrive."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from ConfigSpace import (
    CategoricalHyperparameter,
    ConfigurationSpace,
    UniformIntegerHyperparameter,
)


def indexed_space(n_actions: Sequence[int]) -> ConfigurationSpace:
    """Make an integer hyperparameter for each dimension. The name marks the space as generated."""
    space = ConfigurationSpace(name=_generated_name(n_actions))
    # ConfigSpace sorts by name: unpadded, "dim_10" would precede "dim_2".
    width = len(str(len(n_actions) - 1))
    space.add(
        UniformIntegerHyperparameter(f"dim_{m:0{width}d}", 0, count - 1)
        for m, count in enumerate(n_actions)
    )
    return space


def is_generated(space: ConfigurationSpace) -> bool:
    """Tell whether `indexed_space` made this space and nobody has changed it since."""
    return space.name == _generated_name([len(values) for values in choices(space).values()])


def _generated_name(n_actions: Sequence[int]) -> str:
    return "candid-" + "x".join(map(str, n_actions))


def choices(space: ConfigurationSpace) -> dict[str, Sequence[Any]]:
    """Return each dimension's values, in the order of their action indices."""
    if space.conditions or space.forbidden_clauses:
        rule = [*space.conditions, *space.forbidden_clauses][0]
        raise ValueError(
            f"config_space has the rule {rule}; conditions and forbidden clauses are not "
            "supported, since every dimension is chosen freely at every step"
        )
    result: dict[str, Sequence[Any]] = {}
    for name, parameter in space.items():
        if isinstance(parameter, CategoricalHyperparameter):
            result[name] = list(parameter.choices)
        elif isinstance(parameter, UniformIntegerHyperparameter):
            result[name] = range(int(parameter.lower), int(parameter.upper) + 1)
        else:
            raise ValueError(
                f"config_space has the {type(parameter).__name__} {name!r}; "
                "only uniform integer and categorical hyperparameters are allowed"
            )
    return result


def read_index(name: str, value: Any, count: int) -> int:
    if isinstance(value, np.ndarray | np.generic) and value.size == 1:
        value = value.item()
    if not (isinstance(value, int | float) and 0 <= value < count and value == int(value)):
        raise ValueError(
            f"the action for {name} is {value!r}; it must be a whole number from 0 to {count - 1}"
        )
    return int(value)


def read_action(action: Any, values: Mapping[str, Sequence[Any]]) -> np.ndarray:
    """Action indices from a sequence of indices, one index for all, or named values."""
    if isinstance(action, Mapping):
        if set(action) != set(values):
            raise ValueError(f"the action names {list(action)}; it must name {list(values)}")
        for name, allowed in values.items():
            if action[name] not in allowed:
                raise ValueError(
                    f"the action for {name} is {action[name]!r}; it must be in {allowed}"
                )
        return np.array([allowed.index(action[name]) for name, allowed in values.items()])
    array = np.asarray(action)
    if array.shape not in ((), (len(values),)):
        raise ValueError(
            f"the action {action!r} has shape {array.shape}; it must have {len(values)} entries"
        )
    # DACBench's static baseline passes one float, whatever the dimension.
    indices = array.tolist() if array.ndim else [array.item()] * len(values)
    return np.array(
        [
            read_index(name, index, len(allowed))
            for index, (name, allowed) in zip(indices, values.items(), strict=True)
        ]
    )
