"""`candid train`"""

from typing import Annotated, Any

from typer import Argument, Option

from baselines.cli import options as o
from baselines.runs import CHECKPOINT_SECONDS


@o.with_benchmark_flags
def train(
    benchmark: dict[str, Any],
    learners: Annotated[
        list[str],
        Argument(
            help="static, schedule, linear, ppo, random, default; the Q-learners ddqn, iql, saql, "
            "simsdqn, vdn, qmix, saql-vdn, saql-messages and sadn; one of the benchmark's rules, "
            "also as RULE-tuned; or module:Class."
        ),
    ],
    out: o.Out,
    bins: o.Bins = None,
    episodes: Annotated[int | None, Option(min=1, help="[default: the preset's, or 10000]")] = None,
    steps: o.Steps = None,
    eval_every: Annotated[int | None, Option(min=1, help="[default: 100 episodes]")] = None,
    seeds: Annotated[int, Option(min=1, max=100_000, help="A count: 3 means 0, 1 and 2.")] = 1,
    first_seed: Annotated[int, Option(min=0, help="Count the seeds from here.")] = 0,
    preset: o.Preset = "paper",
    order: o.Order = None,
    set_: o.Set = None,
    metric: o.Metric = None,
    workers: o.Workers = None,
    device: o.Device = "cpu",
    scheduler: o.Scheduler = None,
    checkpoint_seconds: o.CheckpointSeconds = CHECKPOINT_SECONDS,
    time_limit: o.TimeLimit = None,
    dry_run: o.DryRun = False,
    accept_changes: o.AcceptChanges = False,
) -> None:
    """Train methods on a benchmark or a program, and compare them."""
    flags = dict(locals())
    overrides = o.run_overrides(flags)
    from baselines.cli.mistakes import refuse_mistakes

    refuse_mistakes(learners, benchmark, preset, overrides)
    from baselines.api import training
    from baselines.cli.monitors import TrainingConsole

    with TrainingConsole(dry_run, metric) as monitor:
        options = {"preset": preset, "metric": metric, "monitor": monitor, **o.running(flags)}
        wanted = range(first_seed, first_seed + seeds)
        training.train(learners, benchmark, seeds=wanted, settings=overrides, **options)
