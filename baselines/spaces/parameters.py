"""ConfigSpace's parameters from what a file says, with the checks that ConfigSpace lacks."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import ConfigSpace as cs

from baselines.spaces.rules.space import RoundedFloat

_LARGEST_INTEGER = 2**53


def choice_parameter(
    name: str, values: Sequence[str], ordered: bool, default: Any = None, meta: Any = None
) -> Any:
    if len(set(values)) < len(values):
        raise ValueError(f"{name} has a choice twice")
    if default is not None and default not in values:
        raise ValueError(f"the default {default!r} is not among the choices of {name}")
    start = values[0] if default is None else default
    return cs.Categorical(name, list(values), default=start, ordered=ordered, meta=meta)  # type: ignore[call-overload]


def range_parameter(
    name: str,
    ends: tuple[float, float],
    whole: bool,
    log: bool,
    default: float | None = None,
    meta: Any = None,
) -> Any:
    low, high = ends
    if not (math.isfinite(high - low) and low < high):
        raise ValueError(f"the range of {name} must go from a finite number to a higher one")
    if default is not None and not low <= default <= high:
        raise ValueError(f"the default {default:g} is outside the range of {name}")
    if log and low <= 0:
        raise ValueError(f"the range of {name} is logarithmic, so it must lie above 0")
    if not whole:
        kind = RoundedFloat if "digits" in (meta or {}) else cs.UniformFloatHyperparameter
        parameter = kind(name, low, high, default_value=default, log=log, meta=meta)
        if kind is RoundedFloat:
            parameter.default_value = parameter.to_value(
                parameter.to_vector(parameter.default_value)
            )
        return parameter
    numbers = [low, high] if default is None else [low, high, default]
    if any(number != int(number) or abs(number) > _LARGEST_INTEGER for number in numbers):
        raise ValueError(f"{name} is an integer, so it takes whole numbers up to 2^53")
    start = None if default is None else int(default)
    return cs.Integer(name, (int(low), int(high)), default=start, log=log, meta=meta)
