"""`candid tune`"""

from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from baselines.cli import options as o
from baselines.runs import CHECKPOINT_SECONDS
from baselines.tuning.options import SearchOptions


@o.with_benchmark_flags
def tune(
    benchmark: dict[str, Any],
    learner: Annotated[str, Argument(help="A learner's name, or module:Class.")],
    out: Annotated[Path | None, Option(help="The folder for results. Needed to run.")] = None,
    bins: o.Bins = None,
    runs: Annotated[
        int | None, Option(min=1, help="The budget, in training runs.  [default: 30]")
    ] = None,
    method: Annotated[
        list[str] | None,
        Option(
            help="guided, ac-band, random, anytime or hyperband. Repeat it to compare several at "
            "the same budget; the first gives the incumbent.  [default: guided, and anytime from "
            "200 runs]"
        ),
    ] = None,
    repeats: Annotated[
        int | None, Option(min=1, help="For random and guided: seeds for each configuration.")
    ] = None,
    budget: Annotated[
        str | None,
        Option(
            help="For ac-band, in place of --runs: quick (20 configurations, 28 runs), standard "
            "(60, 140), thorough (150, 342), or a number of plays."
        ),
    ] = None,
    space: Annotated[
        str,
        Option(
            help="paper (for other methods than Q-learners, their own), wide, "
            "or a ConfigSpace, .pcs or irace file."
        ),
    ] = "paper",
    episodes: Annotated[
        int | None, Option(min=1, help="Each run's length.  [default: the preset's, or 2000]")
    ] = None,
    steps: o.Steps = None,
    preset: Annotated[str, Option(help="Gives the settings that are not searched.")] = "paper",
    include_start: Annotated[
        bool, Option("--include-start", help="Enter the preset as the first incumbent.")
    ] = False,
    order: o.Order = None,
    set_: o.Set = None,
    holdout: Annotated[
        float | None, Option(help="Score on this share of the training instances, kept aside.")
    ] = None,
    race_to: Annotated[
        float | None, Option(metavar="RETURN", help="Race: stop a set when a run reaches this.")
    ] = None,
    fresh_seeds: Annotated[
        int, Option(min=0, help="New seeds that measure the incumbent beside the paper preset.")
    ] = 3,
    alpha: o.Alpha = None,
    delta: Annotated[float, Option(help="Chance of sampling no good setting.")] = 0.05,
    k: o.K = None,
    n0: o.N0 = None,
    statistic: Annotated[
        str | None,
        Option(help="Ranks for ac-band and random: mean (the default), median or win-frequency."),
    ] = None,
    seed: Annotated[int, Option(min=0, help="Seeds the search.")] = 0,
    workers: o.Workers = None,
    device: o.Device = "cpu",
    scheduler: o.Scheduler = None,
    checkpoint_seconds: o.CheckpointSeconds = CHECKPOINT_SECONDS,
    time_limit: o.TimeLimit = None,
    dry_run: o.DryRun = False,
    accept_changes: o.AcceptChanges = False,
) -> None:
    """Tune a learner's settings, with AC-Band or another search."""
    flags = dict(locals())
    overrides = o.run_overrides(flags)
    if out is None and not dry_run:
        raise ValueError("give --out DIR, or --dry-run")
    search = {field.name: flags[field.name] for field in fields(SearchOptions)}
    search["budget"] = budget and (int(budget) if budget.isdecimal() else budget.casefold())
    search["method"] = method or "auto"
    search["n0"] = o.first_epoch(n0)
    SearchOptions(**search)  # Refuses a contradiction before the slow imports.
    from baselines.cli.mistakes import refuse_mistakes

    refuse_mistakes([learner], benchmark, preset, overrides)
    from baselines.api import tuning
    from baselines.cli.monitors import TuningConsole

    with TuningConsole(out) as monitor:
        how = {"preset": preset, "settings": overrides, "monitor": monitor, **o.running(flags)}
        tuning.tune(learner, benchmark, **search, **how)
