"""Checks of settings, whose errors name the value and what is allowed."""

from __future__ import annotations

import difflib
import math
from collections.abc import Collection, Iterable
from numbers import Real
from typing import Any

import numpy as np

MAX_DIMENSIONS = 1_000
MAX_ACTIONS = 1_000_000


def _is_finite_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def whole_number(name: str, value: Any, least: int, most: float = math.inf) -> int:
    if not (_is_finite_number(value) and value == int(value) and least <= value <= most):
        allowed = f"from {least} to {most:,}" if most < math.inf else f"of at least {least}"
        raise ValueError(f"{name} is {value!r}; it must be a whole number {allowed}")
    return int(value)


def number(name: str, value: Any, least: float = -math.inf, most: float = math.inf) -> float:
    if not (_is_finite_number(value) and least <= value <= most):
        allowed = f" from {least} to {most}" if least > -math.inf else ""
        raise ValueError(f"{name} is {value!r}; it must be a finite number{allowed}")
    return float(value)


def positive_number(name: str, value: Any, most: float = math.inf) -> float:
    if not (_is_finite_number(value) and 0 < value <= most):
        limit = f" and at most {most}" if most < math.inf else ""
        raise ValueError(f"{name} is {value!r}; it must be a finite number above 0{limit}")
    return float(value)


def truth(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} is {value!r}; it must be true or false")
    return bool(value)


def word(name: str, value: Any, allowed: Iterable[str]) -> str:
    """The allowed word that the value is, in any letter case."""
    for known in allowed:
        if isinstance(value, str) and value.strip().casefold() == known.casefold():
            return known
    raise ValueError(f"{name} is {value!r}; it must be one of {', '.join(allowed)}")


def action_counts(dimension: Any, n_actions: Any, default_dimension: int = 5) -> tuple[int, ...]:
    """The number of choices in each dimension. A list of counts sets the dimension."""
    if dimension is not None:
        dimension = whole_number("dimension", dimension, 1, MAX_DIMENSIONS)
    if np.ndim(n_actions) == 0:
        n_actions = [n_actions] * (dimension or default_dimension)
    whole_number("the length of n_actions", len(n_actions), 1, MAX_DIMENSIONS)
    if dimension not in (None, len(n_actions)):
        raise ValueError(
            f"dimension is {dimension}, but n_actions {list(n_actions)} has {len(n_actions)} "
            "entries; give one count a dimension, or leave dimension out"
        )
    return tuple(whole_number("n_actions", count, 2, MAX_ACTIONS) for count in n_actions)


def known_options(owner: str, given: Iterable[str], known: Collection[str]) -> None:
    for key in given:
        if key not in known:
            near = difflib.get_close_matches(key, sorted(known), n=1)
            hint = f"did you mean {near[0]!r}?" if near else f"it has {', '.join(sorted(known))}"
            raise ValueError(f"{owner} has no option {key!r}; {hint}")
