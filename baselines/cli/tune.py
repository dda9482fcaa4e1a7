"""`candid tune`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from baselines.cli import options as o
from baselines.cli.names import methods_help, refuse_typos
from baselines.settings.searches import COST_SEARCHES
from baselines.tuning.options import SearchOptions


@o.with_running_flags
@o.with_benchmark_flags
def tune(
    benchmark: dict[str, Any],
    running: o.Running,
    learner: Annotated[str, Argument(help=methods_help())],
    out: Annotated[Path | None, Option(help="The folder for results. Needed to run.")] = None,
    bins: o.Bins = None,
    runs: Annotated[
        int | None, Option(min=1, help="The budget, in training runs.  [default: 30]")
    ] = None,
    method: Annotated[
        list[str] | None,
        Option(
            help=f"One of {', '.join(COST_SEARCHES)}. Repeat it to compare several at the same "
            "budget; the first gives the incumbent.  [default: guided, and anytime from 200 runs]"
        ),
    ] = None,
    repeats: Annotated[
        int | None,
        Option(
            min=1,
            help="For random and guided: seeds for each configuration.",
            rich_help_panel=o.SEARCH,
        ),
    ] = None,
    budget: Annotated[
        str | None,
        Option(
            help="For ac-band, in place of --runs: quick (20 configurations, 28 runs), standard "
            "(60, 140), thorough (150, 342), or a number of plays.",
            rich_help_panel=o.AC_BAND,
        ),
    ] = None,
    space: Annotated[
        str,
        Option(
            help="paper (for other methods than Q-learners, their own), wide, "
            "or a ConfigSpace, .pcs or irace file.",
            rich_help_panel=o.SEARCH,
        ),
    ] = "paper",
    episodes: Annotated[
        int | None, Option(min=1, help="Each run's length.  [default: the preset's, or 2000]")
    ] = None,
    steps: o.Steps = None,
    preset: Annotated[str, Option(help="Gives the settings that are not searched.")] = "paper",
    include_start: Annotated[
        bool,
        Option(
            "--include-start",
            help="Enter the preset as the first incumbent.",
            rich_help_panel=o.SEARCH,
        ),
    ] = False,
    order: o.Order = None,
    set_: o.Set = None,
    holdout: Annotated[
        float | None,
        Option(
            help="Score on this share of the training instances, kept aside.",
            rich_help_panel=o.SEARCH,
        ),
    ] = None,
    race_to: Annotated[
        float | None,
        Option(
            metavar="RETURN",
            help="Race: stop a set when a run reaches this.",
            rich_help_panel=o.AC_BAND,
        ),
    ] = None,
    fresh_seeds: Annotated[
        int,
        Option(
            min=0,
            help="New seeds that measure the incumbent beside the paper preset.",
            rich_help_panel=o.SEARCH,
        ),
    ] = 3,
    alpha: o.Alpha = None,
    delta: Annotated[
        float, Option(help="Chance of sampling no good setting.", rich_help_panel=o.AC_BAND)
    ] = 0.05,
    k: o.K = None,
    n0: o.N0 = None,
    statistic: Annotated[
        str | None,
        Option(
            help="Ranks for ac-band and random: mean (the default), median or win-frequency.",
            rich_help_panel=o.SEARCH,
        ),
    ] = None,
    seed: Annotated[int, Option(min=0, help="Seeds the search.", rich_help_panel=o.SEARCH)] = 0,
) -> None:
    """Tune a learner's settings, with AC-Band or another search."""
    settings = o.overrides(set_, order, episodes=episodes, steps=steps, holdout=holdout, bins=bins)
    if out is None and not running["dry_run"]:
        raise ValueError("give --out DIR, or --dry-run")
    search = SearchOptions(
        space=space,
        budget=budget and (int(budget) if budget.isdecimal() else budget.casefold()),
        alpha=alpha,
        delta=delta,
        k=k,
        n0=o.first_epoch(n0),
        statistic=statistic,
        race_to=race_to,
        include_start=include_start,
        fresh_seeds=fresh_seeds,
        seed=seed,
        runs=runs,
        method=method or "auto",
        repeats=repeats,
    )
    refuse_typos([learner], benchmark, preset, settings)
    from baselines.api import tuning
    from baselines.cli.monitors import TuningConsole

    with TuningConsole(out) as monitor:
        tuning.tune(
            learner,
            benchmark,
            preset=preset,
            out=out,
            settings=settings,
            monitor=monitor,
            **vars(search),
            **running,
        )
