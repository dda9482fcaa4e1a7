"""`candid study`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from baselines.cli import options as o


@o.with_running_flags
def study(
    running: o.Running,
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
    tensorboard: o.Tensorboard = False,
) -> None:
    """Run grids of learners, benchmarks and seeds. Shared runs are made once."""
    from baselines.api.training import run_study
    from baselines.cli.monitors import TrainingConsole

    with TrainingConsole(running["dry_run"], metric) as monitor:
        run_study(
            *files,
            out=out,
            learners=learner or (),
            tasks=task or (),
            seeds=seeds,
            shard=shard,
            include_slow=include_slow,
            metric=metric,
            settings={"episodes": episodes, **o.assignments(set_)},
            tensorboard=tensorboard,
            monitor=monitor,
            **running,
        )
