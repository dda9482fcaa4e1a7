"""The outcomes of runs, and ranking a query set by them."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Literal

STATISTICS = ("mean", "median", "win-frequency")
REACHED_THE_CUTOFF = "it reached the cutoff"


@dataclass(frozen=True)
class Failed:
    """A run that crashed, or whose cost is not a finite number."""

    reason: str = "failed"
    accident: bool = field(default=False, compare=False, repr=False)
    """Whether this says nothing about the configuration, so that it should be tried again."""
    seconds: float | None = field(default=None, compare=False, repr=False)
    """How long it ran, if that is known."""

    @property
    def is_timeout(self) -> bool:
        """Whether a run for a quality was stopped at the cutoff, before it gave one."""
        return self.reason.startswith(REACHED_THE_CUTOFF)


@dataclass(frozen=True)
class Stopped:
    """A run that a race cut short; its cost is unknown, but above any finisher's."""


class Reported(float):
    """A cost, with what else the program's run showed."""

    answer: str | None = None
    """SAT or UNSAT. Configurations that disagree on an instance cannot all be sound."""
    overhead: float | None = None
    """The seconds on the clock beyond the runtime that it reported, if it reported one."""

    seconds: float | None = None
    """How long it ran, where the cost is something else. Such a cost holds whatever the cap."""
    failure: Failed | None = None
    """The crash that this cost was set for."""

    @classmethod
    def of(
        cls,
        cost: float,
        answer: str | None = None,
        overhead: float | None = None,
        seconds: float | None = None,
    ) -> Reported:
        reported = cls(cost)
        reported.answer = answer
        reported.overhead = overhead
        reported.seconds = seconds
        return reported


Outcome = float | Failed | Stopped


def status_of(outcome: Outcome, is_capped: bool) -> Literal["ok", "timeout", "failure"]:
    """Classify a run. One without a cap is `Stopped` if its program rejects the configuration."""
    if isinstance(outcome, Stopped):
        return "timeout" if is_capped else "failure"
    failure = outcome if isinstance(outcome, Failed) else getattr(outcome, "failure", None)
    if failure is None:
        return "ok"
    return "timeout" if failure.is_timeout else "failure"


def as_outcome(value: object) -> Outcome:
    if isinstance(value, Failed | Stopped | Reported):
        return value
    if isinstance(value, BaseException):
        return Failed(f"{type(value).__name__}: {value}", accident=True)
    try:
        cost = float(value)  # type: ignore[arg-type]
    except OverflowError:
        return Failed("the cost is too large for a float")
    except (TypeError, ValueError):
        return Failed(f"the cost is {value!r}, not a number", accident=True)
    return cost if math.isfinite(cost) else Failed(f"the cost is {cost}")


def capped_outcome(cost: object, cap: float | None) -> Outcome:
    """Under a cap, a plain number is a runtime."""
    if cap is None or (isinstance(cost, Reported) and cost.seconds is not None):
        return as_outcome(cost)
    if isinstance(cost, Real) and float(cost) >= cap:
        return Stopped()
    outcome = as_outcome(cost)
    if isinstance(outcome, float) and outcome < 0:
        return Failed(f"the runtime is {outcome}", seconds=0.0)
    return outcome


def time_to_beat(cost: float) -> float:
    """Return the time that the caps of a finished run's rivals are measured by."""
    return max(cost, getattr(cost, "seconds", None) or 0.0)


def mean(values: Sequence[float]) -> float:
    """Return the mean. It is infinite for no values, and finite for any finite ones."""
    try:
        return statistics.fmean(values) if values else math.inf
    except OverflowError:
        return sum(value / len(values) for value in values)


def win_frequencies(plays: Sequence[Sequence[Outcome]]) -> list[float]:
    """Count wins in outcomes [play][arm]. Joint winners share one; if none finishes, all tie."""
    wins: list[list[float]] = [[] for _ in plays[0]]
    for play in plays:
        costs = [outcome for outcome in play if isinstance(outcome, float)]
        best = min(costs) if costs else Stopped()
        winners = [arm for arm, outcome in enumerate(play) if outcome == best]
        for arm in winners:
            wins[arm].append(1 / len(winners))
    # Rounded, so that three thirds tie with one whole win.
    return [round(math.fsum(shares) / len(plays), 12) for shares in wins]


def merits(plays: Sequence[Sequence[Outcome]], statistic: str) -> list[tuple[int, float, float]]:
    """Each arm's (failures, statistic, mean cost); lower is better in all three."""
    arms = list(zip(*plays, strict=True))
    costs = [[outcome for outcome in arm if isinstance(outcome, float)] for arm in arms]
    means = list(map(mean, costs))
    if statistic == "win-frequency":
        values = [-frequency for frequency in win_frequencies(plays)]
        if any(Stopped() in arm for arm in arms):
            # The costs of an arm's wins say how easy those instances were, not how good it is.
            means = [0.0] * len(arms)
    elif statistic == "median":
        values = [statistics.median(known) if known else math.inf for known in costs]
    else:
        values = means
    failures = [sum(isinstance(outcome, Failed) for outcome in arm) for arm in arms]
    return list(zip(failures, values, means, strict=True))


def ranked(
    arms: Sequence[int], plays: Sequence[Sequence[Outcome]], statistic: str, ties: Sequence[tuple]
) -> list[int]:
    """Sort arms by their `merits`, best first. Among equals, the lower `ties` entry leads."""
    known = merits(plays, statistic) if plays else [(0, 0.0, 0.0)] * len(arms)
    keys = dict(zip(arms, zip(known, ties, strict=True), strict=True))
    return sorted(arms, key=keys.__getitem__)
