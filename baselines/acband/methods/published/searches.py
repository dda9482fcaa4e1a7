"""AC-Band, CSE and random search: three plans for one kind of tournament."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal

from baselines.acband.core.budgeted import sampling_guarantee
from baselines.acband.core.task import SearchTask
from baselines.acband.methods.published import schedule
from baselines.acband.methods.published.schedule import BudgetError, Keep, Plan, Schedule
from baselines.acband.methods.published.tournament import Tournament, check_instances
from baselines.acband.methods.sampling import sample
from baselines.formats.plain import plain
from baselines.spaces.configurations import Space, check_collection


def _plan_for(make: Callable[[int], Plan], budget: int | None, instances: Sequence[Any]) -> Plan:
    check_collection("instances", instances)
    try:
        return make(len(instances) if budget is None else budget)
    except BudgetError as error:
        if budget is not None:
            raise
        raise ValueError(
            f"this plan needs at least {error.least} instances, and has {len(instances)}"
        ) from None


class ACBand(Tournament):
    """AC-Band: CSE epoch by epoch, among the incumbent and ever fewer new configurations.

    Arms rank by their failures, then by the statistic, the mean cost, being the incumbent, and a
    seeded key. Too small a budget, or too few instances or configurations, is refused with the
    number needed.

    Where the paper and the authors' code differ, this follows the code: a keep function counts the
    survivors, and the term ln k / ln(1 + (k − 1)/E) in the E epochs' budgets is not rounded up.

    Args:
        space: A `ConfigurationSpace`, or a list of configurations.
        instances: Each play takes one, and none is used twice.
        alpha: The share of all configurations that are good enough.
        delta: The accepted chance that no good one is *sampled*. It does not bound the chance
            that a good one is returned.
        k: The largest query set.
        n0: From N + 1 ("paper") to 2N, where N is the least number with (1 − α)^N ≤ δ. The
            default, 2N, gives a single winner-stays tournament. The authors' choice ends in a
            duel with one newcomer on very few instances.
        budget: In plays; by default, the number of instances.
        statistic: "mean", "median" or "win-frequency".
        default: A configuration to start from. It wins ties.
    """

    def __init__(
        self,
        space: Space,
        instances: Sequence[Any],
        alpha: float = 0.05,
        delta: float = 0.05,
        k: int = 8,
        n0: int | Literal["paper"] | None = None,
        budget: int | None = None,
        statistic: str = "mean",
        seed: int = 0,
        default: Any = None,
    ) -> None:
        plan = _plan_for(lambda b: schedule.acband_plan(alpha, delta, k, n0, b), budget, instances)
        configurations = sample(space, plan.configurations, seed, default)
        super().__init__(plan, configurations, instances, statistic, seed, True, space)
        self._guarantee = sampling_guarantee(alpha, delta)

    def summary(self) -> str:
        return f"AC-Band: {self.plan.summary()} {self._guarantee}"


class TaskOnSeeds(SearchTask):
    """A task whose instances are only seeds. There are plenty, so AC-Band uses none twice."""


def acband_on_seeds(task: SearchTask, chosen: Schedule, statistic: str) -> ACBand:
    """Return AC-Band exactly as published, with a fresh seed for each play."""
    check_instances(chosen.plan, task.instances)
    # The default may lie outside the space, so the arms are drawn here and passed as a list.
    arms = plain(sample(task.space, chosen.plan.configurations, task.seed))
    tournament = ACBand(arms, task.instances, *chosen, statistic, task.seed, task.default)
    tournament.space = task.space
    return tournament


class CSE(Tournament):
    """Combinatorial successive elimination among the given arms.

    `keep` is "winner-stays", "reject-one", "halving", or a function from a query set's size to
    the number of its arms that survive.
    """

    def __init__(
        self,
        arms: Sequence[Any],
        instances: Sequence[Any],
        k: int = 8,
        keep: Keep | str = "winner-stays",
        budget: int | None = None,
        statistic: str = "mean",
        seed: int = 0,
    ) -> None:
        function = schedule.KEEP_FUNCTIONS.get(keep) if isinstance(keep, str) else keep
        if function is None:
            raise ValueError(f"keep is {keep!r}; allowed: {list(schedule.KEEP_FUNCTIONS)}")
        plan = _plan_for(lambda b: schedule.cse_plan(len(arms), k, function, b), budget, instances)
        super().__init__(plan, arms, instances, statistic, seed)


class RandomSearch(CSE):
    """A search among `runs // repeats` random configurations, on the same `repeats` instances."""

    def __init__(
        self,
        space: Space,
        instances: Sequence[Any],
        runs: int,
        repeats: int = 1,
        seed: int = 0,
        default: Any = None,
        statistic: str = "mean",
    ) -> None:
        if not 1 <= repeats <= runs:
            raise ValueError(f"repeats is {repeats}; it must be from 1 to runs, {runs}")
        arms = sample(space, runs // repeats, seed, default)
        super().__init__(
            arms, instances, k=max(2, len(arms)), budget=repeats, statistic=statistic, seed=seed
        )
        self.space = space

    def summary(self) -> str:
        count = len(self.configurations)
        return (
            f"Random search: {count} configurations × {self.plan.budget}, by the {self.statistic}."
        )
