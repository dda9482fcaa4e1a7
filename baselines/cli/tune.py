"""`candid tune`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from baselines.cli import options as o
from baselines.runs import CHECKPOINT_SECONDS


@o.with_benchmark_flags
def tune(
    benchmark: dict[str, Any],
    learner: Annotated[str, Argument(help="A learner's name, or module:Class.")],
    out: Annotated[Path | None, Option(help="The folder for results. Needed to run.")] = None,
    bins: o.Bins = None,
    runs: Annotated[
        int | None, Option(min=1, help="The budget, in training runs.  [default: 30]")
    ] = None,
    method: o.SearchMethod = None,
    budget: Annotated[
        str | None,
        Option(
            help="The published schedule instead: quick (20 configurations, 28 runs), standard "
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
        int | None, Option(help="Each run's length.  [default: the preset's, or 2000]")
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
    compare_random: Annotated[
        bool, Option("--compare-random", help="Also run random search with as many runs. No race.")
    ] = False,
    fresh_seeds: Annotated[
        int, Option(min=0, help="New seeds that measure the incumbent beside the paper preset.")
    ] = 3,
    alpha: Annotated[
        float | None, Option(help="Share of good settings.  [default: by budget]")
    ] = None,
    delta: Annotated[float, Option(help="Chance of sampling no good setting.")] = 0.05,
    k: Annotated[int | None, Option(help="The most that play together.  [default: 8]")] = None,
    n0: Annotated[str | None, Option(help="A number, or paper for N + 1.  [default: 2N]")] = None,
    statistic: Annotated[str | None, Option(help="mean, median or win-frequency.")] = None,
    seed: Annotated[int, Option(min=0, help="Seeds the search.")] = 0,
    workers: o.Workers = None,
    device: o.Device = "cpu",
    scheduler: o.Scheduler = None,
    checkpoint_seconds: o.CheckpointSeconds = CHECKPOINT_SECONDS,
    time_limit: o.TimeLimit = None,
    dry_run: o.DryRun = False,
) -> None:
    """Tune a learner's settings. --budget, --alpha, --k, --n0, --statistic and --race-to each
    ask for AC-Band's published schedule in place of the guided search."""
    flags = dict(locals())
    overrides = o.run_overrides(flags)
    if out is None and not dry_run:
        raise ValueError("give --out DIR, or --dry-run")
    from baselines.api import tuning
    from baselines.cli.monitors import TuningConsole

    names = ("runs", "space", "alpha", "delta", "k", "statistic", "race_to", "seed", "preset")
    search = {
        name: flags[name] for name in (*names, "include_start", "compare_random", "fresh_seeds")
    }
    search["budget"] = budget and (int(budget) if budget.isdecimal() else budget.casefold())
    search["method"] = method or "auto"
    search["n0"] = "paper" if n0 == "paper" else o.numbers("--n0", n0)
    with TuningConsole(out) as monitor:
        tuning.tune(
            learner, benchmark, settings=overrides, monitor=monitor, **search, **o.running(flags)
        )
