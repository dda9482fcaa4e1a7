"""`candid study`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from baselines.cli import options as o
from baselines.runs import CHECKPOINT_SECONDS


def study(
    files: Annotated[
        list[str],
        Argument(help="TOML files, or shipped studies: suite, figure2, figure3, ..."),
    ],
    out: Annotated[Path | None, Option(help="The folder for results. Needed to run.")] = None,
    learner: Annotated[
        list[str] | None,
        Option(help="A method or module:Class, to run in place of the study's. Repeatable."),
    ] = None,
    task: Annotated[
        list[str] | None, Option(help="Run only this task, such as leadingones-50. Repeatable.")
    ] = None,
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
    options |= {key: given for key, given in (("learners", learner), ("tasks", task)) if given}
    with TrainingConsole(dry_run, metric) as monitor:
        run_study(*files, settings=overrides, metric=metric, monitor=monitor, **options)
