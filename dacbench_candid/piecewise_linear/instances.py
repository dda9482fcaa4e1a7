"""Piecewise Linear's instances, their file columns and the paper's generator."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dacbench_candid.base.checks import number, whole_number
from dacbench_candid.instance_files import MAX_ROWS, Column, Schema, parse_number, parse_truth

X_END = 9

_DIRECTIONS = {"increasing": True, "up": True, "decreasing": False, "down": False}


@dataclass(frozen=True)
class PiecewiseLinearInstance:
    """The polyline (0, 0), (x, y), (9, 1) if increasing, else (0, 1), (x, y), (9, 0)."""

    x: float
    y: float
    increasing: bool

    def __post_init__(self) -> None:
        if np.ndim(self.increasing) or self.increasing not in (True, False):
            raise ValueError(f"increasing is {self.increasing!r}; it must be True or False")
        object.__setattr__(self, "x", number("x", self.x, 0, X_END))
        object.__setattr__(self, "y", number("y", self.y, 0, 1))
        object.__setattr__(self, "increasing", bool(self.increasing))

    def features(self) -> tuple[float, float, bool]:
        return self.x, self.y, self.increasing


def _parse_direction(text: str) -> bool:
    if text.casefold() in _DIRECTIONS:
        return _DIRECTIONS[text.casefold()]
    try:
        return parse_truth(text)
    except ValueError:
        raise ValueError("True or False (or 1/0, yes/no, increasing/decreasing)") from None


SCHEMA = Schema(
    columns=(
        Column("x", parse_number),
        Column("y", parse_number),
        Column("increasing", _parse_direction, aliases=("direction",)),
    ),
    build=PiecewiseLinearInstance,
    cells=PiecewiseLinearInstance.features,
)


def generate_instances(count: int = 300, seed: int = 0) -> dict[int, PiecewiseLinearInstance]:
    """Random instances. Seeds 0 and 1 give the paper's train and test sets bit for bit."""
    # The legacy generator and the order of the draws are what reproduce the paper's files.
    rng = np.random.RandomState(whole_number("seed", seed, 0, 2**32 - 1))
    directions = np.array([True, False])
    return {
        key: PiecewiseLinearInstance(rng.random() * X_END, rng.random(), rng.choice(directions))
        for key in range(whole_number("count", count, 1, MAX_ROWS))
    }
