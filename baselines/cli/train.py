"""`candid train`"""

from typing import Annotated

from typer import Argument, Option

from baselines.cli import options as o
from baselines.runs import CHECKPOINT_SECONDS


def train(
    learners: Annotated[
        list[str],
        Argument(
            help="ddqn, iql, saql, simsdqn, vdn, qmix, saql-vdn, saql-messages, sadn, "
            "static, random or module:Class."
        ),
    ],
    out: o.Out,
    benchmark: o.Benchmark = None,
    dim: o.Dim = None,
    n_actions: o.NActions = None,
    importance_decay: o.Decay = None,
    importances: o.Importances = None,
    size: o.Size = None,
    option: o.BenchmarkOption = None,
    instances: o.Instances = None,
    test_instances: o.TestInstances = None,
    bins: o.Bins = None,
    episodes: Annotated[int | None, Option(help="[default: the preset's, or 10000]")] = None,
    steps: o.Steps = None,
    eval_every: Annotated[int | None, Option(help="[default: 100 episodes]")] = None,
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
) -> None:
    """Train learners on a benchmark, and draw their curves."""
    flags = dict(locals())
    chosen, overrides = o.benchmark_settings(flags), o.run_overrides(flags)
    from baselines.api import training
    from baselines.cli.monitors import TrainingConsole

    with TrainingConsole(dry_run, metric) as monitor:
        options = {"preset": preset, "metric": metric, "monitor": monitor, **o.running(flags)}
        wanted = range(first_seed, first_seed + seeds)
        training.train(learners, chosen, seeds=wanted, settings=overrides, **options)
