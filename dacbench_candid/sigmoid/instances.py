"""Sigmoid's instances, their file columns, and the sets that DACBench installs."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from importlib import resources

import numpy as np

from dacbench_candid.base.checks import MAX_DIMENSIONS, number, whole_number
from dacbench_candid.instance_files import MAX_ROWS, Column, Schema, parse_number, read_instances

PUBLISHED_DIMENSIONS = (1, 2, 3, 5)


@dataclass(frozen=True)
class SigmoidInstance:
    """Dimension m follows 1 / (1 + exp(−slopes[m] · (t − shifts[m])))."""

    shifts: tuple[float, ...]
    slopes: tuple[float, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "shifts", tuple(number("a shift", v) for v in self.shifts))
        object.__setattr__(self, "slopes", tuple(number("a slope", v) for v in self.slopes))
        if len(self.shifts) != len(self.slopes):
            raise ValueError(f"there are {len(self.shifts)} shifts but {len(self.slopes)} slopes")

    def features(self) -> list[float]:
        return [value for pair in zip(self.shifts, self.slopes, strict=True) for value in pair]


def schema(dimension: int) -> Schema:
    """All shifts, then all slopes."""
    names = [f"{kind}_{m + 1}" for kind in ("shift", "slope") for m in range(dimension)]
    # DACBench's header misleads: its _a and _b columns, from left to right, are in this order.
    columns = tuple(
        Column(name, parse_number, aliases=(f"function_{place // 2}_{'ab'[place % 2]}",))
        for place, name in enumerate(names)
    )
    return Schema(
        columns,
        build=lambda *values: SigmoidInstance(values[:dimension], values[dimension:]),
        cells=lambda instance: (*instance.shifts, *instance.slopes),
        ignored=r"function\d+identifier",
        reserved=r"(shift|slope)\d+|function\d+[ab]",
        surplus=1,  # Some of the sets that DACBench once shipped have a number that it never read.
    )


def published_instances(dimension: int, test: bool) -> dict[int, SigmoidInstance]:
    return dict(_read_published(dimension, test))


@cache
def _read_published(dimension: int, test: bool) -> dict[int, SigmoidInstance]:
    name = f"sigmoid_{dimension}D3M_{'test' if test else 'train'}.csv"
    file = resources.files("dacbench") / "instance_sets" / "function_approximation" / name
    with resources.as_file(file) as path:
        return read_instances(path, schema(dimension))


def generate_instances(
    count: int = 300, seed: int = 0, dimension: int = 5, test: bool = False
) -> dict[int, SigmoidInstance]:
    """Instances whose curves are drawn from those of the published 5D train or test set."""
    published = published_instances(5, test).values()
    curves = np.array([instance.features() for instance in published]).reshape(-1, 2)
    shape = (
        whole_number("count", count, 1, MAX_ROWS),
        whole_number("dimension", dimension, 1, MAX_DIMENSIONS),
    )
    drawn = np.random.RandomState(seed).randint(len(curves), size=shape)
    return {key: SigmoidInstance(*curves[row].T.tolist()) for key, row in enumerate(drawn)}
