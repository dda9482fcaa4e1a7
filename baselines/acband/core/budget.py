"""A budget of runs or of seconds, and what an outcome costs under it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from baselines.acband.core.outcomes import Outcome

_LEAST_SECONDS = 0.01
"""The least charge for a run without a cap, so that a budget of seconds ends."""


@dataclass(frozen=True)
class Budget:
    """A budget. With a `cutoff` the objective is runtime, and otherwise it is any cost."""

    runs: int | None = None
    seconds: float | None = None
    cutoff: float | None = None
    penalty: float = 1.0
    """A run that reaches the cutoff counts this many times the cutoff; 10 is PAR10."""

    def __post_init__(self) -> None:
        if (self.runs is None) == (self.seconds is None):
            raise ValueError("give the budget as runs (for a cost) or as seconds (for a runtime)")
        if self.runs is not None:
            if self.cutoff is not None:
                raise ValueError("a cutoff goes with a budget of seconds, not of runs")
            if isinstance(self.runs, bool) or not isinstance(self.runs, Integral) or self.runs < 1:
                raise ValueError(f"runs is {self.runs!r}; it must be a whole number of at least 1")
            return
        for name in ("cutoff", "seconds", "penalty") if self.is_timed else ("seconds",):
            value = getattr(self, name)
            if isinstance(value, bool) or not (
                isinstance(value, Real) and 0 < float(value) < math.inf
            ):
                raise ValueError(f"{name} is {value!r}; it must be a finite number above 0")

    @property
    def is_timed(self) -> bool:
        return self.cutoff is not None

    @property
    def unit(self) -> str:
        return "runs" if self.seconds is None else "seconds"

    @property
    def total(self) -> float:
        return self.seconds or self.runs or 0

    @property
    def unsolved(self) -> float:
        """The cost of a crash, and of a timeout."""
        return self.penalty * self.cutoff if self.cutoff else math.inf

    def charge(self, outcome: Outcome, cap: float | None) -> float:
        if self.runs is not None:
            return 1
        seconds = getattr(outcome, "seconds", None)
        if cap is None:
            return max(seconds or 0.0, _LEAST_SECONDS)
        if seconds is None:
            seconds = float(outcome) if isinstance(outcome, float) else cap
        return min(cap, seconds)

    def describe(self) -> dict[str, Any]:
        if self.runs is not None:
            return {"runs": int(self.runs)}
        keys = ("cutoff", "seconds", "penalty") if self.is_timed else ("seconds",)
        return {key: float(getattr(self, key)) for key in keys}
