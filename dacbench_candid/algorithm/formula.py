"""A parameter that is a rule for each element: each constraint, variable or individual.

In a space it is its weights, as real parameters `NAME.bias` and `NAME.INPUT`.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from ConfigSpace import ConfigurationSpace, Float

BIAS = "bias"


@dataclass(frozen=True)
class Formula:
    """A bias plus a weight for each input, clipped to `within`. The weights last for a run.

    Args:
        inputs: The inputs' names. Each should be of order one, since a weight lies in `within` too.
        within: (low, high). Where that leaves out 0, an input's weight may be up to its width.
        start: The weights to begin with, by input or `bias`. The others begin at zero.
    """

    inputs: Sequence[str]
    within: tuple[float, float]
    start: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if isinstance(self.inputs, str):
            raise ValueError(
                f"a formula's inputs are a list of names, not the text {self.inputs!r}"
            )
        terms = [BIAS, *self.inputs]
        if len(set(terms)) < len(terms) or not all(str(term).isidentifier() for term in terms):
            raise ValueError(
                f"a formula's inputs are {list(self.inputs)}; each needs a name of its own, other "
                f"than {BIAS}, that could be a Python argument's"
            )
        if not (len(self.within) == 2 and -math.inf < self.within[0] < self.within[1] < math.inf):
            raise ValueError(f"within is {self.within}; it must be (low, high), both finite")
        for term, weight in self.start.items():
            if term not in terms:
                raise ValueError(f"start names {term!r}; the formula has {', '.join(terms)}")
            low, high = self._range_of(term)
            if not low <= weight <= high:
                raise ValueError(f"{term} starts at {weight}; it must be from {low} to {high}")

    def _range_of(self, term: str) -> tuple[float, float]:
        low, high = map(float, self.within)
        return (low, high) if term == BIAS or low < 0 < high else (low - high, high - low)

    def weights(self, name: str) -> list[Any]:
        """Return the weights as ConfigSpace's parameters."""
        parameters: list[Any] = []
        for term in (BIAS, *self.inputs):
            low, high = self._range_of(term)
            start = min(max(float(self.start.get(term, 0)), low), high)
            meta = {"formula": name, "place": len(parameters)}
            parameters.append(Float(f"{name}.{term}", (low, high), default=start, meta=meta))
        return parameters


def formula_of(parameter: Any) -> str | None:
    """Return the name of the formula that one of ConfigSpace's parameters is a weight of."""
    return (getattr(parameter, "meta", None) or {}).get("formula")


def formulas_in(space: ConfigurationSpace) -> dict[str, Formula]:
    terms: dict[str, list[Any]] = {}
    for parameter in space.values():
        if name := formula_of(parameter):
            terms.setdefault(name, []).append(parameter)
    found = {}
    for name, parameters in terms.items():
        bias, *others = sorted(parameters, key=lambda parameter: parameter.meta["place"])
        inputs = [parameter.name.removeprefix(f"{name}.") for parameter in others]
        found[name] = Formula(inputs, (bias.lower, bias.upper))
    return found


@dataclass(frozen=True)
class Weighted:
    """A formula with its weights: what an algorithm gets for that parameter."""

    bias: float
    weights: Mapping[str, float]
    """The weight of each input, by its name."""
    within: tuple[float, float]

    def __call__(self, **inputs: Any) -> Any:
        """Apply the formula to numbers, or to each element of arrays of one length."""
        if inputs.keys() != self.weights.keys():
            raise ValueError(f"the formula takes {list(self.weights)}, and got {list(inputs)}")
        total: Any = self.bias
        for name, weight in self.weights.items():
            total = total + weight * np.asarray(inputs[name], float)
        if not np.isfinite(total).all():
            broken = [name for name, values in inputs.items() if not np.isfinite(values).all()]
            raise ValueError(f"the formula's inputs {broken} are not all finite")
        return np.minimum(np.maximum(total, self.within[0]), self.within[1])
