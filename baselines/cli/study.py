"""`candid study`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from baselines.cli import options as o
from baselines.runs import CHECKPOINT_SECONDS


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
    metric: o.Metric = None,
    workers: o.Workers = None,
    device: o.Device = "cpu",
    scheduler: o.Scheduler = None,
    checkpoint_seconds: o.CheckpointSeconds = CHECKPOINT_SECONDS,
    time_limit: o.TimeLimit = None,
    dry_run: o.DryRun = False,
    accept_changes: o.AcceptChanges = False,
) -> None:
    """Run grids of learners, benchmarks and seeds. Shared runs are made once."""
    flags = dict(locals())
    from baselines.api.training import run_study
    from baselines.cli.monitors import TrainingConsole

    overrides = {"episodes": episodes, **o.assignments(set_)}
    options = {"seeds": seeds, "shard": shard, "include_slow": include_slow, **o.running(flags)}
    with TrainingConsole(dry_run, metric) as monitor:
        run_study(*files, settings=overrides, metric=metric, monitor=monitor, **options)
