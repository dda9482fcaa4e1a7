"""What a search with a budget is asked to do."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from baselines.acband.core.budget import Budget
from baselines.spaces.configurations import Space, check_collection, check_space


@dataclass(frozen=True)
class SearchTask:
    space: Space
    instances: Sequence[Any]
    budget: Budget
    seed: int = 0
    default: Any = None
    """A configuration to try first. It wins ties."""
    delta: float = 0.05
    """The chance with which a method's guarantee may fail."""

    def __post_init__(self) -> None:
        check_space(self.space)
        check_collection("instances", self.instances)
        if not len(self.instances):
            raise ValueError("there are no instances")
        if not 0 < self.delta < 1:
            raise ValueError(f"delta is {self.delta!r}; it must be above 0 and below 1")
