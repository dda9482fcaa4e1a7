"""`candid tune`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from baselines.cli import options as o
from baselines.cli.console import progress_bar, show_results, show_table
from baselines.study import CHECKPOINT_SECONDS

if TYPE_CHECKING:
    from baselines.study.tuning import Outcome, Tuning


def tune(
    learner: Annotated[str, Argument(help="A learner's name, or module:Class.")],
    out: Annotated[Path | None, Option(help="The folder for results. Needed to run.")] = None,
    benchmark: o.Benchmark = None,
    dim: o.Dim = None,
    n_actions: o.NActions = None,
    importance_decay: o.Decay = None,
    importances: o.Importances = None,
    size: o.Size = None,
    option: o.BenchmarkOption = None,
    instances: o.Instances = None,
    test_instances: o.TestInstances = None,
    budget: Annotated[
        str, Option(help="quick (28 runs), standard (140), thorough (342), or a number of plays.")
    ] = "quick",
    space: Annotated[
        str, Option(help="paper, wide, or a ConfigSpace JSON or YAML file.")
    ] = "paper",
    episodes: Annotated[int | None, Option(help="Each run's length.  [default: 2000]")] = None,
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
        bool, Option("--compare-random", help="Also run random search with as many runs.")
    ] = False,
    fresh_seeds: Annotated[int, Option(min=0, help="Seeds that re-measure the incumbent.")] = 3,
    alpha: Annotated[
        float | None, Option(help="Share of good settings.  [default: by budget]")
    ] = None,
    delta: Annotated[float, Option(help="Chance of sampling no good setting.")] = 0.05,
    k: Annotated[int, Option(help="The largest query set.")] = 8,
    n0: Annotated[str | None, Option(help="A number, or paper for N + 1.  [default: 2N]")] = None,
    statistic: Annotated[str | None, Option(help="mean, median or win-frequency.")] = None,
    seed: Annotated[int, Option(min=0, help="Seeds the search.")] = 0,
    workers: o.Workers = None,
    device: o.Device = "cpu",
    scheduler: o.Scheduler = None,
    checkpoint_seconds: o.CheckpointSeconds = CHECKPOINT_SECONDS,
    dry_run: o.DryRun = False,
) -> None:
    """Tune a learner's hyperparameters with AC-Band."""
    chosen, overrides = o.benchmark_settings(locals()), o.run_overrides(locals())
    if out is None and not dry_run:
        raise ValueError("give --out DIR, or --dry-run")
    from baselines.cli import jobs
    from baselines.presets import RUN_KEYS, load_preset, make_settings
    from baselines.study.tuning import DEFAULT_EPISODES, Search, Tuning

    loaded = load_preset(preset, learner, chosen.name)
    if not {"episodes", "steps"} & {*overrides, *loaded}:
        overrides["episodes"] = DEFAULT_EPISODES
    search = Search(
        space=space,
        budget=int(budget) if budget.isdecimal() else budget.casefold(),
        alpha=alpha,
        delta=delta,
        k=k,
        n0="paper" if n0 == "paper" else o.numbers("--n0", n0),
        statistic=statistic,
        race_to=race_to,
        include_start=include_start,
        compare_random=compare_random,
        fresh_seeds=fresh_seeds,
        seed=seed,
    )
    tuning = Tuning(make_settings(learner, chosen, preset, **overrides), search, device)
    _show_plan(tuning)
    jobs.show_estimate(tuning.search_runs + tuning.fresh_runs, tuning.seconds, workers)
    if out is None or dry_run:
        return
    with (
        jobs.make_executor(tuning.jobs, workers, scheduler) as executor,
        progress_bar("Tuning") as bar,
    ):
        outcome = tuning.run(out, executor, bar, checkpoint_seconds)
    # The preset's own run length is carried on, not the shortened one of the search.
    _finish(tuning, outcome, out, {key: loaded[key] for key in RUN_KEYS if key in loaded})


def _show_plan(tuning: "Tuning") -> None:
    plan, start = tuning.plan, tuning.start
    rows: list[list[object]] = [["epoch", "arms", "sets", "set size", "keep", "plays a set"]]
    for number, epoch in enumerate(plan.epochs, start=1):
        rows += [[number, *vars(stage).values()] for stage in epoch.rounds]
    show_table(
        f"AC-Band: {plan.configurations} configurations, {plan.runs} runs of {start.budget:,} "
        f"{start.unit}s, {plan.budget} plays (least budget {plan.min_budget}); one row a round",
        rows,
    )


def _finish(tuning: "Tuning", outcome: "Outcome", out: Path, carried: dict[str, Any]) -> None:
    from baselines.report import tables
    from baselines.report.curves import write_figures
    from baselines.report.results import read_results
    from baselines.report.tournament import draw_tournament, runs_table

    result = outcome.results["AC-Band"]
    tables.write_csv(out / "runs.csv", runs_table(outcome.results))
    if result.incumbent is None:
        typer.echo(
            f"All runs failed, so there is no incumbent. First: {result.history[0][1]}", err=True
        )
        raise typer.Exit(1)
    draw_tournament(result, out / "tournament.png", racing=tuning.search.race_to is not None)
    tuning.write_settings(out / "incumbent.toml", result.incumbent, carried)
    show_table("Incumbent", [["setting", "value"], *map(list, result.incumbent.items())])
    if result.failures:
        typer.echo(f"{result.failures} runs failed and were ranked last; runs.csv says why.")
    if tuning.search.race_to is not None and not any(
        isinstance(c, float) for _, c in result.history
    ):
        typer.echo(
            "Warning: no run reached the race's return, so the incumbent is arbitrary.", err=True
        )
    if outcome.finalists:
        results = read_results([out])
        tables.write_tables(results, out)
        write_figures(results, out)
        typer.echo("Re-measured on fresh seeds:")
        show_results(results)
    typer.echo(
        f"Train with it: candid train {tuning.start.learner} --preset {out / 'incumbent.toml'} ..."
    )
