"""Equations as text, with the digits that it takes for them to be what is played."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from baselines.problems.parameters import Parameter, formulas_of

_FEWEST_DIGITS = 4
_ERROR = 2e-4
"""The most by which rounding may move a value, as a share of its range."""
_NEGLIGIBLE = 1e-12


def rounded(value: float, tolerance: float) -> str:
    for digits in range(_FEWEST_DIGITS, 18):
        text = f"{value:.{digits}g}"
        if abs(float(text) - value) <= tolerance:
            break
    return text


def in_range(value: float, span: float, size: float = 1.0) -> str:
    """Write a value, or a weight of inputs up to that size, whose result has a range of `span`."""
    return rounded(value, _ERROR * span / size)


def exact(value: Any) -> str:
    """Write a value with all the digits that it has."""
    return rounded(value, 0) if isinstance(value, float) else str(value)


def among(value: Any, choices: Sequence[Any]) -> str:
    """Write one of several choices, with the digits that it takes to tell it from the others."""
    if not isinstance(value, float):
        return str(value)
    gaps = [abs(value - each) for each in choices if isinstance(each, float) and each != value]
    return rounded(value, min(gaps, default=0) / 100)


def linear_sum(constant: str, terms: Sequence[tuple[str, str]]) -> str:
    """Write a sum, from each term's weight and name."""
    text = "" if float(constant) == 0 and terms else constant
    for weight, name in terms:
        if text:
            text += f" - {weight[1:]}*{name}" if weight[0] == "-" else f" + {weight}*{name}"
        else:
            text = f"{weight}*{name}"
    return text


def formula_weights(terms: Sequence[Parameter], values: Mapping[str, Any]) -> np.ndarray:
    """Return the bias and the weights. A dropped term's weight is exactly 0."""
    weights = np.array([values[term.name] for term in terms], float)
    return np.where(np.abs(weights) < _NEGLIGIBLE * (terms[0].high - terms[0].low), 0, weights)


def formula_lines(parameters: Sequence[Parameter], values: Mapping[str, Any]) -> list[str]:
    """An equation for each formula, with its largest terms first."""
    lines = []
    for name, terms in formulas_of(parameters).items():
        weights = formula_weights(terms, values)
        texts = [in_range(weight, terms[0].high - terms[0].low) for weight in weights]
        places = [i for i in np.argsort(-np.abs(weights), kind="stable") if i and weights[i]]
        right = linear_sum(texts[0], [(texts[i], terms[i].term) for i in places])
        limits = f"[{exact(terms[0].low)}, {exact(terms[0].high)}]"
        lines.append(f"{name} = {right}    (for each element, within {limits})")
    return lines
