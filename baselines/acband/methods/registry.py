"""The searches with a budget by name, and which one suits a task."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from ConfigSpace import ConfigurationSpace

from baselines.acband.core.budget import Budget
from baselines.acband.core.budgeted import BudgetedSearch
from baselines.acband.core.task import SearchTask
from baselines.acband.methods.anytime.search import AnytimeSearch
from baselines.acband.methods.coup import Coup
from baselines.acband.methods.guided.runtime import RuntimeSearch, all_can_enter
from baselines.acband.methods.guided.search import RunsSearch
from baselines.acband.methods.hyperband import Hyperband
from baselines.acband.methods.published.budgeted import PublishedRaces
from baselines.acband.methods.random import RandomDraws
from baselines.settings.errors import unknown

TABLE_METHODS = ("car++", "icar")
LEAST_ANYTIME_RUNS = 200
_MOST_MODELLED_PARAMETERS = 300
_RUNS_A_CONFIGURATION_OF_A_TINY_SPACE = 4


def _guided(
    task: SearchTask, *, repeats: int | None = None, minds_timeouts: bool = True
) -> BudgetedSearch:
    return (
        RuntimeSearch(task, minds_timeouts) if task.budget.is_timed else RunsSearch(task, repeats)
    )


METHODS: dict[str, Callable[..., BudgetedSearch]] = {
    "anytime": AnytimeSearch,
    "guided": _guided,
    "ac-band": PublishedRaces,
    "random": RandomDraws,
    "hyperband": Hyperband,
    "coup": Coup,
}
"""Each takes a `SearchTask`, and its own options by keyword."""


def method_name(method: str) -> str:
    name = method.strip().casefold().replace("_", "-").replace("acband", "ac-band")
    if name not in (*METHODS, *TABLE_METHODS, "auto"):
        raise ValueError(unknown("method", method, [*METHODS, *TABLE_METHODS, "auto"]))
    return name


def suitable_method(task: SearchTask, options: Mapping[str, Any]) -> str:
    """The guided search wins on small budgets, and where every configuration can be tried."""
    space = task.space
    budget = task.budget
    if options.keys() & {"alpha", "k", "n0"}:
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


def make_search(name: str, task: SearchTask, **options: Any) -> BudgetedSearch:
    if name in TABLE_METHODS:
        raise ValueError(
            f"{name} replays a recorded table, through configure(); for a live solver use coup"
        )
    if name != "anytime" and _counts_seconds_for_a_quality(task.budget):
        raise ValueError(f"{name} needs a quality's budget in runs; anytime also takes seconds")
    parameters = inspect.signature(METHODS[name]).parameters.values()
    known = [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]
    if foreign := sorted(options.keys() - set(known)):
        raise ValueError(
            f"the method {name} has no option {foreign[0]}; it has: {', '.join(known)}"
        )
    return METHODS[name](task, **options)
