"""`candid train`"""

from typing import Annotated

from typer import Argument, Option

from baselines.cli import options as o
from baselines.study import CHECKPOINT_SECONDS


def train(
    learners: Annotated[
        list[str], Argument(help="ddqn, iql, saql, simsdqn, vdn, qmix, saql-vdn or module:Class.")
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
    episodes: Annotated[int | None, Option(help="[default: the preset's, or 10000]")] = None,
    steps: o.Steps = None,
    eval_every: Annotated[int | None, Option(help="[default: 100 episodes]")] = None,
    seeds: Annotated[int, Option(min=1, max=100_000, help="A count: 3 means 0, 1 and 2.")] = 1,
    first_seed: Annotated[int, Option(min=0, help="Count the seeds from here.")] = 0,
    preset: o.Preset = "paper",
    order: o.Order = None,
    set_: o.Set = None,
    workers: o.Workers = None,
    device: o.Device = "cpu",
    scheduler: o.Scheduler = None,
    checkpoint_seconds: o.CheckpointSeconds = CHECKPOINT_SECONDS,
    dry_run: o.DryRun = False,
) -> None:
    """Train learners on a benchmark, and draw their curves."""
    chosen, overrides = o.benchmark_settings(locals()), o.run_overrides(locals())
    from baselines.cli import jobs
    from baselines.presets import make_settings
    from baselines.study.planning import Planner
    from baselines.study.store import Store

    store, planner = Store(out), Planner(device)
    runs = [make_settings(learner, chosen, preset, **overrides) for learner in learners]
    checked = [
        planner.check(run, range(first_seed, first_seed + seeds))
        for run in {run.id: run for run in runs}.values()
    ]
    for run in runs:
        store.refuse_other_settings(run)
    if dry_run:
        jobs.show_plan(store, checked, workers)
        return
    executor = jobs.make_executor(checked, workers, scheduler)
    for job in checked:
        planner.register(store, job)
    jobs.run_jobs(store, checked, executor, device, checkpoint_seconds)
