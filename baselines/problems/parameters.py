"""An env's parameters as plain data: their names, their values, and their place in an action.

An *action* is a row of numbers with one entry a *dimension*. The entry of a range is its value,
and that of a choice is its index. A parameter is one dimension, or one for each level of its bins.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from baselines.problems.spaces import Description, bin_value

_MOST_LABELLED_BINS = 1_000


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Literal["real", "integer", "ordered", "unordered"]
    low: float = 0
    high: float = 0
    """The upper bound; for a choice, its last index."""
    log: bool = False
    offset: float = 0
    """An integer's value less its entry."""
    labels: Sequence[Any] = ()
    """The choices, as text where they are not numbers."""
    default: float | None = None
    """The entry of the default, if the benchmark has declared one."""
    bins: Mapping[str, Any] | None = None
    formula: str | None = None
    """The formula that it is a weight of."""
    place: int = 0
    """The place among that formula's terms. The bias is the first."""

    @property
    def is_choice(self) -> bool:
        return self.kind in ("ordered", "unordered")

    @property
    def term(self) -> str:
        """A weight's input."""
        return self.name.removeprefix(f"{self.formula}.")

    @property
    def count(self) -> int:
        """The number of a discrete parameter's values."""
        return round(self.high - self.low) + 1

    @property
    def dimensions(self) -> list[Parameter]:
        if self.bins is None:
            return [self]
        levels = self.bins.get("levels") or [len(self.bins["values"])]
        if len(levels) > 1:
            return [choice(f"{self.name}/{k}", range(n)) for k, n in enumerate(levels, start=1)]
        if levels[0] > _MOST_LABELLED_BINS:
            return [choice(self.name, range(levels[0]))]
        values = self.values(np.arange(levels[0])[:, None]).tolist()
        return [replace(choice(self.name, values), kind="ordered")]

    def values(self, entries: np.ndarray) -> np.ndarray:
        """Return the values of entries [row, dimension]. A choice stays its index."""
        if self.bins is None:
            return entries[:, 0] + self.offset
        values = np.array([bin_value(dict(self.bins), row) for row in entries.astype(int)])
        return values if self.kind == "real" else np.rint(values)

    def shown(self, value: float) -> Any:
        """A value as its user knows it."""
        if self.is_choice:
            return self.labels[int(value)] if self.labels else int(value)
        return float(value) if self.kind == "real" else int(value)

    def entry_of(self, value: Any) -> float:
        """A number beyond a range is brought back to its end."""
        if not self.is_choice:
            if not math.isfinite(value):
                raise ValueError(f"the value of {self.name} is {value}")
            inside = min(max(value, self.low), self.high)
            return inside if self.kind == "real" else round(inside) - self.offset
        options = list(self.labels or range(self.count))
        if label_of(value) not in options:
            raise ValueError(f"the value of {self.name} is {value!r}; it must be in {options}")
        return options.index(label_of(value))

    def random_entries(self, shares: np.ndarray) -> np.ndarray:
        """Turn uniform numbers in [0, 1) into entries."""
        high = self.high + (self.kind != "real")
        if self.log:
            values = self.low * (high / self.low) ** shares
        else:
            values = self.low + shares * (high - self.low)
        return values if self.kind == "real" else np.minimum(values // 1, self.high) - self.offset


def label_of(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or isinstance(value, bool | int | float | str):
        return value
    return getattr(value, "__name__", None) or str(value).partition(" at 0x")[0]


def choice(name: str, labels: Sequence[Any], ordered: bool = False) -> Parameter:
    """Numbers in rising or falling order, and any two choices, are ordered too."""
    if isinstance(labels, range):
        return Parameter(name, "ordered", 0, len(labels) - 1)
    labels = tuple(map(label_of, labels))
    are_numbers = all(isinstance(label, int | float) for label in labels)
    in_order = are_numbers and list(labels) in (sorted(labels), sorted(labels, reverse=True))
    kind: Any = "ordered" if ordered or in_order or len(labels) <= 2 else "unordered"
    return Parameter(name, kind, 0, len(labels) - 1, labels=labels)


def parameters_of(space: Description) -> list[Parameter]:
    """Policies of earlier releases hold no names, so theirs are numbered."""
    if "parameters" in space:
        return [Parameter(**fields) for fields in space["parameters"]]
    found = list(_unnamed(space, ""))
    width = len(str(len(found) - 1))
    is_named = len({each.name for each in found}) == len(found) and all(p.name for p in found)
    return (
        found if is_named else [replace(p, name=f"dim_{m:0{width}d}") for m, p in enumerate(found)]
    )


def _unnamed(space: Description, name: str) -> Iterator[Parameter]:
    if "parts" in space:
        for key, part in zip(space["keys"], space["parts"], strict=True):
            yield from _unnamed(part, key if isinstance(key, str) else "")
    elif space["kind"] == "bins":
        kind: Any = "real" if np.dtype(space["dtype"]).kind == "f" else "integer"
        yield from (Parameter(name, kind, bins=rule) for rule in space["rules"])
    else:
        yield from (choice(name, range(count)) for count in space["n"])


def dimensions_of(space: Description) -> list[Parameter]:
    return [dimension for parameter in parameters_of(space) for dimension in parameter.dimensions]


def formulas_of(parameters: Sequence[Parameter]) -> dict[str, list[Parameter]]:
    """Return the formulas by name: each one's bias, and then the weights of its inputs."""
    found: dict[str, list[Parameter]] = {}
    for parameter in sorted(parameters, key=lambda each: each.place):
        if parameter.formula:
            found.setdefault(parameter.formula, []).append(parameter)
    return found


def columns_of(parameters: Sequence[Parameter]) -> list[slice]:
    """Return each parameter's place in an action."""
    ends = np.cumsum([len(parameter.dimensions) for parameter in parameters]).tolist()
    return [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]


def values_by_name(space: Description, actions: np.ndarray) -> dict[str, np.ndarray]:
    """Split actions [row, dimension] into each range's values and each choice's indices."""
    parameters = parameters_of(space)
    return {
        parameter.name: parameter.values(actions[:, columns])
        for parameter, columns in zip(parameters, columns_of(parameters), strict=True)
    }
