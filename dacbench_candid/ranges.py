"""Parameters as users write them: a range as (low, high), and choices as a list."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

from ConfigSpace import ConfigurationSpace


def ranges_as_space(parameters: Mapping[str, Any]) -> ConfigurationSpace:
    """A range is one of integers only if both of its ends are."""
    return ConfigurationSpace({name: _checked(name, given) for name, given in parameters.items()})


def _checked(name: str, given: Any) -> Any:
    if not isinstance(given, tuple):
        return given
    are_numbers = all(isinstance(end, Real) and not isinstance(end, bool) for end in given)
    if not (len(given) == 2 and are_numbers and given[0] < given[1]):
        raise ValueError(
            f"{name} is {given!r}; a range is (low, high) with the lower end first, "
            "and choices go in a list"
        )
    # ConfigSpace goes by the first end alone.
    kind = int if all(isinstance(end, Integral) for end in given) else float
    return tuple(map(kind, given))
