"""`candid study`"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from baselines.cli import options as o
from baselines.study import CHECKPOINT_SECONDS


def study(
    files: Annotated[
        list[str],
        Argument(help="TOML files, or shipped studies: figure2, figure3, figure8, figure9, ..."),
    ],
    out: Annotated[Path | None, Option(help="The folder for results. Needed to run.")] = None,
    seeds: Annotated[int | None, Option(min=1, help="A count, instead of the file's.")] = None,
    episodes: Annotated[int | None, Option(help="Instead of the file's run length.")] = None,
    set_: o.Set = None,
    shard: Annotated[str | None, Option(metavar="I/N", help="Run only share I of N.")] = None,
    include_slow: Annotated[
        bool, Option("--include-slow", help="Run a study's gpu_only learners on the CPU too.")
    ] = False,
    workers: o.Workers = None,
    device: o.Device = "cpu",
    scheduler: o.Scheduler = None,
    checkpoint_seconds: o.CheckpointSeconds = CHECKPOINT_SECONDS,
    dry_run: o.DryRun = False,
) -> None:
    """Run grids of learners, benchmarks and seeds. Shared runs are made once."""
    if out is None and not dry_run:
        raise ValueError("give --out DIR, or --dry-run")
    from baselines.cli import jobs
    from baselines.study.grid import read_study, take_shard, wanted_runs
    from baselines.study.planning import Planner
    from baselines.study.store import Store

    overrides = {"episodes": episodes, **o.assignments(set_)}
    studies = [read_study(file, seeds, overrides) for file in files]
    wanted, skipped = wanted_runs(studies, include_slow or device != "cpu")
    planner = Planner(device)
    checked = [planner.check(settings, own_seeds) for settings, own_seeds in wanted]
    mine = take_shard(checked, shard) if shard else checked
    for settings in skipped:
        name = f"{settings.learner} on {settings.benchmark.label}"
        typer.echo(f"Skipping {name}: it needs --device cuda or --include-slow.")
    if out is None or dry_run:
        cells = (cell for each in studies for panel in each.panels for cell in panel)
        labels = {cell.settings.id: cell.label for cell in cells if cell.label}
        jobs.show_plan(Store(out) if out else None, mine, workers, labels)
        return
    store, executor = Store(out), jobs.make_executor(mine, workers, scheduler)
    for job in checked:
        planner.register(store, job)
    for each in studies:
        store.write_figure(each.name, each.figure())
    jobs.run_jobs(store, mine, executor, device, checkpoint_seconds)
