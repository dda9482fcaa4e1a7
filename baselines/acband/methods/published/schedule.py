"""The arithmetic of CSE and AC-Band. No bracket depends on outcomes, so all is known ahead."""

from __future__ import annotations

import bisect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from numbers import Integral
from typing import Any, Literal, NamedTuple

Keep = Callable[[int], int]
"""How many of a query set's x arms survive: at least 1, and fewer than x."""


def winner_stays(size: int) -> int:
    return 1


def reject_one(size: int) -> int:
    return size - 1


def halving(size: int) -> int:
    return -(-size // 2)


KEEP_FUNCTIONS: dict[str, Keep] = {
    "winner-stays": winner_stays,
    "reject-one": reject_one,
    "halving": halving,
}


@dataclass(frozen=True)
class Round:
    arms: int
    sets: int
    set_size: int
    keep: int
    plays: int
    """The number of plays that each query set makes."""


@dataclass(frozen=True)
class Epoch:
    arms: int
    """The incumbent and the new arms."""
    share: float
    """The epoch's share of the budget: the paper's 1/c_e."""
    rounds: tuple[Round, ...]


@dataclass(frozen=True)
class Plan:
    """A play runs all arms of a query set on one instance. Budgets count plays."""

    epochs: tuple[Epoch, ...]
    budget: int
    min_budget: int

    @property
    def rounds(self) -> tuple[Round, ...]:
        return tuple(stage for epoch in self.epochs for stage in epoch.rounds)

    @property
    def configurations(self) -> int:
        return 1 + sum(epoch.arms - 1 for epoch in self.epochs)

    @property
    def plays(self) -> int:
        """Count the plays. As many instances are needed, since none is used twice."""
        return sum(stage.sets * stage.plays for stage in self.rounds)

    @property
    def runs(self) -> int:
        return sum(stage.sets * stage.plays * stage.set_size for stage in self.rounds)

    def summary(self) -> str:
        epochs = "1 epoch" if len(self.epochs) == 1 else f"{len(self.epochs)} epochs"
        plays = "1 play" if self.plays == 1 else f"{self.plays} plays"
        return f"{self.configurations} configurations, {epochs}, {plays}, {self.runs} runs."


class BudgetError(ValueError):
    """Some query set would get no play, and an untested arm could win."""

    def __init__(self, budget: int, least: int) -> None:
        super().__init__(f"the budget is {budget} plays, but this plan needs at least {least}")
        self.least = least


def _check_whole(name: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} is {value!r}; it must be a whole number of at least {least}")


def _bracket(arms: int, k: int, keep: Keep) -> list[tuple[int, int, int, int]]:
    """Each round's arms, sets, set size and survivors of a set. Arms left over get a bye."""
    rounds: list[tuple[int, int, int, int]] = []
    while arms > 1:
        size = min(k, arms)
        kept = keep(size)
        if not (isinstance(kept, Integral) and 1 <= kept < size):
            raise ValueError(f"keep({size}) is {kept!r}; it must be from 1 to {size - 1}")
        rounds.append((arms, arms // size, size, kept))
        arms -= arms // size * (size - kept)
    return rounds


def _plan(epochs: Sequence[tuple[int, Fraction, Keep]], k: int, budget: int | None) -> Plan:
    _check_whole("k", k, 2)
    brackets = [_bracket(arms, k, keep) for arms, _, keep in epochs]
    least = max(
        math.ceil(len(bracket) * bracket[0][1] / share) if bracket else 0
        for (_, share, _), bracket in zip(epochs, brackets, strict=True)
    )
    if budget is None:
        budget = least
    _check_whole("budget", budget, 0)
    if budget < least:
        raise BudgetError(budget, least)
    planned = []
    for (arms, share, _), bracket in zip(epochs, brackets, strict=True):
        plays = math.floor(budget * share)
        rounds = tuple(Round(*stage, plays // (len(bracket) * stage[1])) for stage in bracket)
        planned.append(Epoch(arms, float(share), rounds))
    return Plan(tuple(planned), budget, least)


def cse_plan(arms: int, k: int, keep: Keep, budget: int | None = None) -> Plan:
    """The plan of one CSE run; without a budget, at the least one."""
    _check_whole("the number of arms", arms, 1)
    return _plan([(arms, Fraction(1), keep)], k, budget)


def sample_size(alpha: float, delta: float) -> int:
    """The paper's N: the least number with (1 − α)^N ≤ δ."""
    for name, value in (("alpha", alpha), ("delta", delta)):
        if not 0 < value < 1:
            raise ValueError(f"{name} is {value!r}; it must be above 0 and below 1")
    # The margin keeps an exact power, such as 0.9² = 0.81, from rounding up.
    return max(1, math.ceil(math.log(delta) / math.log1p(-alpha) - 1e-9))


def acband_plan(
    alpha: float = 0.05,
    delta: float = 0.05,
    k: int = 8,
    n0: int | Literal["paper"] | None = None,
    budget: int | None = None,
) -> Plan:
    """AC-Band's plan; without a budget, at the least one. `n0` is 2N, or N + 1 for "paper"."""
    least = sample_size(alpha, delta)
    first = least + 1 if n0 == "paper" else n0
    if first is None:
        first = 2 * least
    if not (isinstance(first, Integral) and least < first <= 2 * least):
        raise ValueError(f"n0 is {n0!r}; it must be from {least + 1} to {2 * least}, or 'paper'")
    _check_whole("k", k, 2)
    count = 1
    while 2**count * (first - least) < first:
        count += 1
    # The paper's C2 + C3 − e·C1; their common base cancels. As in the authors' code, and unlike
    # in the paper, C3 has no ceiling.
    constant = math.log((1 + (k - 1) / count) * (first + 4 * first / (first - least)) * k)
    weights = [Fraction(constant - e * math.log(2)) / 2**e for e in range(1, count + 1)]
    epochs = [
        (-(-first // 2**e) + 1, weight / sum(weights), _epoch_keep(e, k))
        for e, weight in enumerate(weights, start=1)
    ]
    return _plan(epochs, k, budget)


def _epoch_keep(epoch: int, k: int) -> Keep:
    # In integers: the paper's x / 2^ρ slips in floating point.
    return lambda size: max(1, size * epoch // (epoch + k - 1))


USUAL_ALPHA = 0.05
USUAL_K = 8
_MOST_PLAYS = 1_000_000
_SHARE_TO_USE = 0.9


def fit_to_runs(
    runs: int,
    alpha: float | None = None,
    delta: float = 0.05,
    k: int = 8,
    n0: int | Literal["paper"] | None = None,
) -> tuple[float, Plan]:
    """The plan with the most plays that makes at most so many runs, and its α.

    Unless α is given, it is 0.05 or the nearest whose plan fits and uses nine tenths of the runs.
    """
    if alpha is not None:
        alphas = [alpha]
    else:
        usual = sample_size(USUAL_ALPHA, delta)
        sizes = range(-(-n0 // 2), n0) if isinstance(n0, int) else range(1, 2 * usual)
        nearest_first = sorted(sizes, key=lambda size: (size < usual, abs(size - usual)))
        alphas = [USUAL_ALPHA if n == usual else 1 - delta ** (1 / n) for n in nearest_first]
    least = {each: acband_plan(each, delta, k, n0) for each in alphas or [USUAL_ALPHA]}
    fitting = [each for each, plan in least.items() if plan.runs <= runs]
    if not fitting:
        needed = min(plan.runs for plan in least.values())
        remedy = "raise the budget" + ", or leave out alpha" * (alpha is not None)
        raise ValueError(f"this plan of AC-Band needs {needed} runs, and has {runs}; {remedy}")
    plans = {}
    for each in fitting:
        plan_of = partial(acband_plan, each, delta, k, n0)
        budgets = range(least[each].budget, max(_MOST_PLAYS, least[each].budget) + 1)
        count = bisect.bisect_right(budgets, runs, key=lambda plays: plan_of(plays).runs)
        plans[each] = plan_of(budgets[count - 1])
        if plans[each].runs >= _SHARE_TO_USE * runs:
            return each, plans[each]
    return max(plans.items(), key=lambda item: item[1].runs)


class Schedule(NamedTuple):
    """The arguments that fix AC-Band's plan, in the order of `acband_plan`."""

    alpha: float
    delta: float
    k: int
    n0: int | Literal["paper"] | None
    plays: int

    @property
    def shape(self) -> list[Any]:
        """Return the arguments that fix the brackets, which are all but the plays."""
        return [self.alpha, self.delta, self.k, self.n0]

    @property
    def plan(self) -> Plan:
        return acband_plan(*self)


def schedule_for(
    runs: int, alpha: float | None, delta: float, k: int, n0: int | Literal["paper"] | None
) -> Schedule:
    """Return the schedule of the plan that `fit_to_runs` finds."""
    alpha, plan = fit_to_runs(runs, alpha, delta, k, n0)
    return Schedule(alpha, delta, k, n0, plan.budget)
