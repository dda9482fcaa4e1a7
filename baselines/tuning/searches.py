"""The searches that `tune` runs. The registry builds them, as it does for `configure`."""

from __future__ import annotations

from typing import Any

from ConfigSpace import ConfigurationSpace

from baselines.acband import acband_plan
from baselines.acband.core.budget import Budget
from baselines.acband.core.search import Search
from baselines.acband.core.task import SearchTask
from baselines.acband.methods.published.schedule import USUAL_K, Schedule, schedule_for
from baselines.acband.methods.published.searches import TaskOnSeeds
from baselines.acband.methods.registry import make_search, options_of, suitable_method
from baselines.tuning.options import BUDGETS, DEFAULT_RUNS, SearchOptions

# Reports use the seeds 0, 1, 2, …; these ranges keep clear of them and of each other.
TUNING_SEEDS = range(1_000_000, 2_000_000)
FRESH_SEEDS = range(2_000_000, 3_000_000)
AC_BAND = "AC-Band"
RANDOM = "random search"
_TITLES = {"ac-band": AC_BAND, "random": RANDOM, "hyperband": "Hyperband"}


def tuning_task(options: SearchOptions, space: ConfigurationSpace, start: Any) -> TaskOnSeeds:
    """Return the task that all searches share. `start` is a first incumbent, or None."""
    if schedule := _asked_schedule(options):
        runs = schedule.plan.runs
    else:
        runs = DEFAULT_RUNS if options.runs is None else options.runs
    return TaskOnSeeds(space, TUNING_SEEDS, Budget(runs), options.seed, start, options.delta)


def make_searches(options: SearchOptions, task: SearchTask) -> dict[str, Search]:
    """Return the searches by their titles."""
    statistic = options.statistic if options.race_to is None else "win-frequency"
    given = {"alpha": options.alpha, "k": options.k, "n0": options.n0, "statistic": statistic}
    if schedule := _asked_schedule(options):
        given |= {"alpha": schedule.alpha, "plays": schedule.plays}
    takes_repeats = ("random",) if "random" in options.methods else ("auto", "guided")
    searches: dict[str, Search] = {}
    for asked in options.methods:
        repeats = {"repeats": options.repeats} if options.repeats and asked in takes_repeats else {}
        name = suitable_method(task, repeats) if asked == "auto" else asked
        own = {key: given[key] for key in options_of(name) if given.get(key) is not None}
        searches[_TITLES.get(name, name)] = make_search(name, task, **own, **repeats)
    return searches


def _asked_schedule(options: SearchOptions) -> Schedule | None:
    """Return AC-Band's schedule, if `budget` or `alpha` stands in for a number of runs."""
    if options.runs is not None or (options.budget is None and options.alpha is None):
        return None
    shape = options.delta, USUAL_K if options.k is None else options.k, options.n0
    alpha, plays = BUDGETS.get(str(options.budget), BUDGETS["standard"])
    if options.alpha is not None:
        alpha = options.alpha
    if isinstance(options.budget, int):
        plays = options.budget
    elif options.budget is None:
        plays = max(BUDGETS["quick"][1], acband_plan(alpha, *shape).min_budget)
        return schedule_for(acband_plan(alpha, *shape, plays).runs, alpha, *shape)
    return Schedule(alpha, *shape, plays)
