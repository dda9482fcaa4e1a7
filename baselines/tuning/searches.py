"""The configurators that `tune` runs, from its options."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ConfigSpace import ConfigurationSpace

from baselines.acband import ACBand, RandomSearch, acband_plan, configurator
from baselines.acband.core import old_journals
from baselines.acband.core.search import Search
from baselines.acband.methods.published.schedule import fit_to_runs
from baselines.acband.methods.sampling import sample
from baselines.formats.plain import plain
from baselines.tuning.options import BUDGETS, DEFAULT_RUNS, SearchOptions

# Reports use the seeds 0, 1, 2, …; these ranges keep clear of them and of each other.
TUNING_SEEDS = range(1_000_000, 2_000_000)
FRESH_SEEDS = range(2_000_000, 3_000_000)
AC_BAND = "AC-Band"
RANDOM = "random search"
_TITLES = {"ac-band": AC_BAND, "hyperband": "Hyperband"}
USUAL_K = 8


def make_searches(
    options: SearchOptions, space: ConfigurationSpace, start: Any, recorded: Mapping[str, Any]
) -> tuple[dict[str, Search], int]:
    """By their titles; and the runs that each may make. `start` is a first incumbent, or None."""
    runs = DEFAULT_RUNS if options.runs is None else options.runs
    if "ac-band" in options.methods and options.runs is None:
        runs = _schedule(options, runs)[1] if options.budget or options.alpha else runs
    searches: dict[str, Search] = {}
    for name in options.methods:
        if name == "random":
            searches[RANDOM] = _random(options, space, start, runs)
        elif name == "ac-band" and "schedule" not in recorded:
            searches[AC_BAND] = _ac_band(options, space, start, runs)
        else:
            own = old_journals.recorded_options(recorded) if name == "ac-band" else {}
            if name in ("auto", "guided") and "random" not in options.methods:
                own = {"repeats": options.repeats}
            task: dict[str, Any] = {"seed": options.seed, "default": start, "delta": options.delta}
            search = configurator(space, TUNING_SEEDS, runs=runs, method=name, **task, **own)
            searches[_TITLES.get(search.method, search.method)] = search
    return searches, runs


def _schedule(options: SearchOptions, runs: int) -> tuple[tuple[Any, ...], int]:
    """AC-Band's (α, δ, k, n0, plays), and the runs that they make."""
    shape = options.delta, USUAL_K if options.k is None else options.k, options.n0
    if options.budget is not None:
        alpha, plays = BUDGETS.get(str(options.budget), BUDGETS["standard"])
        alpha = alpha if options.alpha is None else options.alpha
        plan = acband_plan(
            alpha, *shape, options.budget if isinstance(options.budget, int) else plays
        )
    elif options.alpha is not None and options.runs is None:
        alpha = options.alpha
        plays = max(BUDGETS["quick"][1], acband_plan(alpha, *shape).min_budget)
        _, plan = fit_to_runs(acband_plan(alpha, *shape, plays).runs, alpha, *shape)
    else:
        alpha, plan = fit_to_runs(runs, options.alpha, *shape)
    return (alpha, *shape, plan.budget), plan.runs


def _ac_band(options: SearchOptions, space: ConfigurationSpace, start: Any, runs: int) -> ACBand:
    schedule, _ = _schedule(options, runs)
    statistic = options.statistic or ("mean" if options.race_to is None else "win-frequency")
    # The start may lie outside the space, so the arms are drawn here and passed as a list.
    arms = plain(sample(space, acband_plan(*schedule).configurations, options.seed))
    tournament = ACBand(arms, TUNING_SEEDS, *schedule, statistic, options.seed, start)  # type: ignore[call-arg]
    tournament.space = space
    return tournament


def _random(
    options: SearchOptions, space: ConfigurationSpace, start: Any, runs: int
) -> RandomSearch:
    """By the median over the seeds, as in the CANDID paper."""
    repeats = options.repeats or 1
    if runs < 2 * repeats:
        raise ValueError(
            f"two configurations on {repeats} seeds need {2 * repeats} runs, not {runs}"
        )
    seed = options.seed + 1  # So that it draws other configurations than a search beside it.
    arms = plain(sample(space, runs // repeats, seed))
    statistic = options.statistic or "median"
    search = RandomSearch(arms, TUNING_SEEDS, runs, repeats, seed, start, statistic)
    search.space = space
    return search
