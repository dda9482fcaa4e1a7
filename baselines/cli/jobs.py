"""Running checked jobs behind a progress bar, for `train` and `study`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import typer

from baselines.cli.console import duration, progress_bar, show_results, show_table
from baselines.messages import describe_error
from baselines.report import tables
from baselines.report.curves import write_figures
from baselines.report.results import FINISHED, read_results
from baselines.study.executors import Dask, Executor, Local, local_workers
from baselines.study.planning import Job, affordable_workers, make_tasks, unfinished
from baselines.study.running import run_tasks
from baselines.study.store import Store


def make_executor(jobs: Sequence[Job], workers: int | None, scheduler: str | None) -> Executor:
    if scheduler:
        return Dask(scheduler, workers)
    wanted = local_workers(workers)
    fitting = affordable_workers(jobs, wanted)
    if fitting < wanted:
        typer.echo(f"Using {fitting} of {wanted} workers, which is what fits in memory.", err=True)
    return Local(fitting)


def show_plan(
    store: Store | None,
    jobs: Sequence[Job],
    workers: int | None,
    labels: Mapping[str, str] | None = None,
) -> None:
    """`labels`, by the settings' id, tell a learner's variants apart."""
    rows: list[list[object]] = [["learner", "benchmark", "id", "seeds", "to run", "CPU time"]]
    runs, seconds = 0, 0.0
    for job in jobs:
        left = len(unfinished(store, job) if store else job.seeds)
        settings = job.settings
        names = [
            (labels or {}).get(settings.id, settings.learner),
            settings.benchmark.label,
            settings.id,
        ]
        rows.append([*names, len(job.seeds), left, duration(left * job.seconds)])
        runs, seconds = runs + left, seconds + left * job.seconds
    show_table("Plan", rows)
    show_estimate(runs, seconds, workers)


def show_estimate(runs: int, seconds: float, workers: int | None) -> None:
    count = max(1, min(runs, local_workers(workers)))
    typer.echo(
        f"{runs} runs to make; estimated time {duration(seconds / count)} on {count} workers."
    )


def run_jobs(
    store: Store, jobs: Sequence[Job], executor: Executor, device: str, checkpoint_seconds: float
) -> None:
    """Train, write the curves and tables, and exit with 1 if any of these runs failed."""
    tasks = make_tasks(store, jobs, executor.workers, device, checkpoint_seconds)
    with executor, progress_bar("Training") as update:
        for task, error in run_tasks(tasks, executor, update):
            if error:
                name = f"{task.settings.learner}, seed {task.seeds[0]}"
                typer.echo(f"Failed: {name}: {describe_error(error)}", err=True)
    results = read_results([store.root])
    tables.write_csv(store.root / "curves.csv", tables.curves(results))
    tables.write_tables(results, store.root)
    write_figures(results, store.root)
    show_results(results)
    typer.echo(f"Curves, figures and tables are in {store.root}; policies are under runs/.")
    states = [results.series[job.settings.id].states[seed] for job in jobs for seed in job.seeds]
    if any(state != FINISHED for state in states):
        raise typer.Exit(1)
