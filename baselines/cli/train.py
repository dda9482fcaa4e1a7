"""`candid train`"""

from typing import Annotated, Any

from typer import Argument, Option

from baselines.cli import options as o
from baselines.cli.names import methods_help, refuse_typos


@o.with_running_flags
@o.with_benchmark_flags
def train(
    benchmark: dict[str, Any],
    running: o.Running,
    learners: Annotated[list[str], Argument(help=methods_help())],
    out: o.Out,
    preset: o.Preset = "paper",
    episodes: o.Episodes = None,
    steps: o.Steps = None,
    seeds: Annotated[int, Option(min=1, max=100_000, help="A count: 3 means 0, 1 and 2.")] = 1,
    set_: o.Set = None,
    metric: o.Metric = None,
    first_seed: Annotated[
        int, Option(min=0, help="Count the seeds from here.", rich_help_panel=o.TRAINING)
    ] = 0,
    eval_every: o.EvalEvery = None,
    bins: o.Bins = None,
    order: o.Order = None,
    tensorboard: o.Tensorboard = False,
) -> None:
    """Train methods on a benchmark or a program, and compare them."""
    settings = o.overrides(
        set_, order, episodes=episodes, steps=steps, eval_every=eval_every, bins=bins
    )
    refuse_typos(learners, benchmark, preset, settings)
    from baselines.api import training
    from baselines.cli.monitors import TrainingConsole

    with TrainingConsole(running["dry_run"], metric) as monitor:
        training.train(
            learners,
            benchmark,
            seeds=range(first_seed, first_seed + seeds),
            preset=preset,
            out=out,
            metric=metric,
            settings=settings,
            tensorboard=tensorboard,
            monitor=monitor,
            **running,
        )
