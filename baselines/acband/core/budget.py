"""A budget of runs or of seconds, and what an outcome costs under it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from baselines.acband.core.outcomes import Failed, Outcome, Stopped, as_outcome


@dataclass(frozen=True)
class Budget:
    """With `runs` the objective is any cost. With `seconds` it is runtime, and runs have caps."""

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
        if self.cutoff is None:
            raise ValueError(
                "a budget of seconds needs a cutoff: the longest that one run may take"
            )
        for name in ("cutoff", "seconds", "penalty"):
            value = getattr(self, name)
            if isinstance(value, bool) or not (
                isinstance(value, Real) and 0 < float(value) < math.inf
            ):
                raise ValueError(f"{name} is {value!r}; it must be a finite number above 0")

    @property
    def is_timed(self) -> bool:
        return self.seconds is not None

    @property
    def unit(self) -> str:
        return "seconds" if self.is_timed else "runs"

    @property
    def total(self) -> float:
        return self.seconds or self.runs or 0

    @property
    def unsolved(self) -> float:
        """The cost of a crash, and of a timeout."""
        return self.penalty * self.cutoff if self.cutoff else math.inf

    def outcome(self, cost: Any, cap: float | None) -> Outcome:
        if cap is not None and isinstance(cost, Real) and float(cost) >= cap:
            return Stopped()
        outcome = as_outcome(cost)
        if cap is not None and isinstance(outcome, float) and outcome < 0:
            return Failed(f"the runtime is {outcome}", seconds=0.0)
        return outcome

    def most_charged(self, cap: float | None) -> float:
        return 1 if cap is None else cap

    def charge(self, outcome: Outcome, cap: float | None) -> float:
        if cap is None:
            return 1
        known = outcome if isinstance(outcome, float) else getattr(outcome, "seconds", None)
        return cap if known is None else min(cap, float(known))

    def describe(self) -> dict[str, Any]:
        if not self.is_timed:
            return {"runs": int(self.total)}
        return {key: float(getattr(self, key)) for key in ("cutoff", "seconds", "penalty")}
