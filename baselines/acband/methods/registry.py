"""The one place that builds a search from its name, for `tune` and `configure` alike."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any, Literal

from ConfigSpace import ConfigurationSpace

from baselines.acband.core.budget import Budget
from baselines.acband.core.search import Search
from baselines.acband.core.task import SearchTask
from baselines.acband.methods.anytime.search import AnytimeSearch
from baselines.acband.methods.coup import Coup
from baselines.acband.methods.guided.runtime import RuntimeSearch, all_can_enter
from baselines.acband.methods.guided.search import RunsSearch
from baselines.acband.methods.hyperband import Hyperband
from baselines.acband.methods.published.budgeted import BudgetedACBand
from baselines.acband.methods.published.schedule import USUAL_K, schedule_for
from baselines.acband.methods.published.searches import TaskOnSeeds, acband_on_seeds
from baselines.acband.methods.published.timed import TimedACBand
from baselines.acband.methods.published.tournament import statistic_name
from baselines.acband.methods.random import RandomDraws
from baselines.settings.searches import TABLE_SEARCHES

LEAST_ANYTIME_RUNS = 200
_MOST_MODELLED_PARAMETERS = 300
_RUNS_A_CONFIGURATION_OF_A_TINY_SPACE = 4


def _guided(task: SearchTask, *, repeats: int | None = None) -> Search:
    return RuntimeSearch(task) if task.budget.is_timed else RunsSearch(task, repeats)


def _ac_band(
    task: SearchTask,
    *,
    alpha: float | None = None,
    k: int = USUAL_K,
    n0: int | Literal["paper"] | None = None,
    statistic: str | None = None,
    plays: int | None = None,
) -> Search:
    """Return AC-Band. Unless `alpha` and `plays` are given, they are fitted to the budget."""
    budget = task.budget
    sure_runs = int(budget.total / (budget.cutoff or 1))
    schedule = schedule_for(sure_runs, alpha, task.delta, k, n0)
    if plays is not None:
        schedule = schedule._replace(plays=plays)
        if budget.is_timed or schedule.plan.runs > sure_runs:
            raise ValueError(f"{plays} plays need a budget of {schedule.plan.runs} runs")
    if budget.is_timed:
        if statistic and statistic_name(statistic) != "win-frequency":
            raise ValueError(f"the statistic is {statistic}; a race needs win-frequency")
        return TimedACBand(task, schedule, may_grow=alpha is None)
    build = acband_on_seeds if isinstance(task, TaskOnSeeds) else BudgetedACBand
    return build(task, schedule, statistic or "mean")


METHODS: dict[str, Callable[..., Search]] = {
    "anytime": AnytimeSearch,
    "guided": _guided,
    "ac-band": _ac_band,
    "random": RandomDraws,
    "hyperband": Hyperband,
    "coup": Coup,
}
"""The builders by name. Each takes a `SearchTask`, and its own options by keyword."""


def suitable_method(task: SearchTask, options: Mapping[str, Any]) -> str:
    """Choose a search. The guided one wins on small budgets, and where all can be tried."""
    space = task.space
    budget = task.budget
    if options.keys() & {"alpha", "k", "n0", "statistic", "plays"}:
        return "ac-band"
    if options:
        return "guided" if "repeats" in options else "anytime"
    if _counts_seconds_for_a_quality(budget):
        return "anytime"
    if not isinstance(space, ConfigurationSpace):
        return "anytime" if budget.is_timed and not all_can_enter(len(space), budget) else "guided"
    if len(space) > _MOST_MODELLED_PARAMETERS:
        return "guided"
    if budget.is_timed:
        return "anytime"
    is_tiny = _RUNS_A_CONFIGURATION_OF_A_TINY_SPACE * space.estimate_size() <= budget.total
    return "guided" if is_tiny or budget.total < LEAST_ANYTIME_RUNS else "anytime"


def _counts_seconds_for_a_quality(budget: Budget) -> bool:
    return budget.runs is None and not budget.is_timed


def options_of(name: str) -> list[str]:
    """Return the names of a search's own options."""
    parameters = inspect.signature(METHODS[name]).parameters.values()
    return [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]


def make_search(name: str, task: SearchTask, **options: Any) -> Search:
    if name in TABLE_SEARCHES:
        raise ValueError(
            f"{name} replays a recorded table, through configure(); for a live solver use coup"
        )
    if name != "anytime" and _counts_seconds_for_a_quality(task.budget):
        raise ValueError(f"{name} needs a quality's budget in runs; anytime also takes seconds")
    known = options_of(name)
    if foreign := sorted(options.keys() - set(known)):
        raise ValueError(
            f"the method {name} has no option {foreign[0]}; it has: {', '.join(known)}"
        )
    return METHODS[name](task, **options)
