"""`train` and `run_study`."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from baselines.api.context import (
    Benchmark,
    RunContext,
    open_context,
    single_env_settings,
    split_benchmark,
)
from baselines.methods.registry import MethodSource
from baselines.methods.settings import Request, StoredSettings, method_on, settings_for
from baselines.policies.loading import load
from baselines.problems.making import rules_of
from baselines.reporting.results import Results
from baselines.reporting.runs import Run, Runs
from baselines.reporting.sources import read_folder, read_results
from baselines.reporting.tensorboard import following
from baselines.reporting.writing import write_report
from baselines.runs import CHECKPOINT_SECONDS
from baselines.runs.monitor import Callback, Monitor
from baselines.runs.planning import Job, begun_in
from baselines.runs.running import Resources, run_jobs
from baselines.runs.store import Store
from baselines.settings.config import RunSettings
from baselines.study.grid import Study, read_study, take_shard, wanted_runs


@dataclass(frozen=True)
class RunPlan:
    """What `train` or a study is about to do."""

    store: Store | None
    jobs: Sequence[Job]
    resources: Resources
    studies: Sequence[Study] = ()
    skipped: Sequence[RunSettings] = ()
    others: Sequence[Job] = ()
    """The jobs of other shards: registered here, and run elsewhere."""


@np.errstate(under="ignore")
def train(
    learner: MethodSource | Sequence[MethodSource],
    benchmark: Benchmark = "piecewise-linear",
    *,
    seeds: int | Iterable[int] = 1,
    preset: str | Path = "paper",
    out: str | Path | None = None,
    workers: int | None = 1,
    device: str = "cpu",
    scheduler: str | None = None,
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
    time_limit: float | None = None,
    metric: str | None = None,
    callback: Callback | None = None,
    tensorboard: bool = False,
    settings: Mapping[str, Any] | None = None,
    dry_run: bool = False,
    accept_changes: bool = False,
    monitor: Monitor | None = None,
    **more_settings: Any,
) -> Runs:
    """Train a method, or each of a list, and give one `Run` a method and seed.

    Args:
        learner: A method's name, `module:Class` or a class: a Q-learner, `static`, `schedule`,
            `linear`, `ppo`, `random`, `default`, or one of the benchmark's rules.
        benchmark: A name, a mapping such as `{"name": "sigmoid", "dim": 3}`, a DACBench benchmark,
            any Gymnasium env, or a function that makes one.
        seeds: A count (3 means 0, 1 and 2), or the seeds themselves.
        preset: `paper`, `tuned`, `auto`, or a settings file.
        out: A folder for checkpoints, results, curves and tables; the same call again resumes.
        workers: Processes; None for one a core. With 1, training runs in this one.
        scheduler: The address of a Dask scheduler to run on.
        time_limit: Seconds after which a run is stopped.
        metric: A key of the env's `info` for the tables and figures to show. Add `:min` or
            `:max` to say which is better.
        callback: Gets each new row of a curve, in this process, while training goes on.
        tensorboard: Write TensorBoard's event files to `out`/tensorboard while training goes on.
        settings: As `more_settings`, for those that share a name with an argument.
        dry_run: Check everything, and run nothing.
        accept_changes: Go on in `out` although your code, program or instances have changed.
        more_settings: Hyperparameters, `episodes` or `steps`, `bins`, the learner's own, ...
    """
    resources = Resources(workers, device, scheduler, checkpoint_seconds, time_limit)
    seeds = list(range(seeds) if isinstance(seeds, int) else seeds)
    if not seeds:
        raise ValueError("there are no seeds; give at least one")
    chosen, source = split_benchmark(benchmark, out)
    learners = (
        list(learner)
        if isinstance(learner, Iterable) and not isinstance(learner, str | type)
        else [learner]
    )
    methods = [method_on(each, chosen if source is None else source) for each in learners]
    values = {**(settings or {}), **more_settings}
    if any("n_envs" in method.common_keys for method in methods):
        values = {**single_env_settings(source), **values}
    requests = [
        Request(m, chosen, preset, settings_for(m, values, methods), values) for m in methods
    ]
    with open_context(
        out,
        resources,
        source=source,
        monitor=monitor,
        callback=callback,
        dry_run=dry_run,
        accept_changes=accept_changes,
    ) as context:
        context.check_preview(chosen)
        store = context.store
        planner = context.planner
        begun = begun_in(store)
        runs = [planner.resolve(request, begun) for request in _level_budgets(requests, begun)]
        wanted = {run.id: (run, seeds, m) for run, m in zip(runs, methods, strict=True)}
        jobs = _check(context, list(wanted.values()))
        for job in jobs:
            store.refuse_other_settings(job.settings, accept_changes)
        plan = RunPlan(store if out is not None else None, jobs, context.resources)
        _carry_out(plan, context, metric, tensorboard)
        rules = rules_of(chosen if source is None else source)
        return Runs(run for job in jobs if not dry_run for run in _read_runs(store, job, rules))


def _level_budgets(requests: Sequence[Request], begun: Sequence[StoredSettings]) -> list[Request]:
    """Give a reference, such as `static`, no more than the shortest of the learners beside it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They come again when the requests are resolved.
        runs = [request.resumed(request.settings(), begun) for request in requests]
    learning = [
        run for run, r in zip(runs, requests, strict=True) if not r.method.rung.is_reference
    ]

    def levelled(request: Request, run: RunSettings) -> Request:
        budget = min(
            (each.budget for each in learning if each.unit == run.unit), default=run.budget
        )
        if budget == run.budget or not request.method.rung.is_reference:
            return request
        return replace(request, overrides={**request.overrides, f"{run.unit}s": budget})

    return [levelled(*pair) for pair in zip(requests, runs, strict=True)]


def _read_runs(store: Store, job: Job, rules: Mapping[str, Any]) -> Iterator[Run]:
    folder = store.folder(job.settings)
    record = read_folder(folder)
    for seed in job.seeds:
        run = folder.run(seed)
        result = run.result() or {}
        policy = None
        if not result["failure"]:
            policy = load(run.policy_path, getattr(job.learner, "learner", None))
            policy.bind(rules)
        yield Run(
            seed=seed,
            policy=policy,
            curve=result["curve"],
            final_returns=result["final_returns"],
            failure=result["failure"],
            learner=job.settings.learner,
            engine=result["engine"],
            record=record,
        )


@np.errstate(under="ignore")
def run_study(
    *files: str | Path,
    out: str | Path | None = None,
    learners: str | type | Sequence[str | type] = (),
    tasks: str | Sequence[str] = (),
    seeds: int | None = None,
    shard: str | None = None,
    include_slow: bool = False,
    workers: int | None = 1,
    device: str = "cpu",
    scheduler: str | None = None,
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
    time_limit: float | None = None,
    metric: str | None = None,
    callback: Callback | None = None,
    tensorboard: bool = False,
    settings: Mapping[str, Any] | None = None,
    dry_run: bool = False,
    accept_changes: bool = False,
    monitor: Monitor | None = None,
    **more_settings: Any,
) -> Results | None:
    """Run study files, or shipped studies by name. The other arguments are as for `train`.

    Args:
        learners: Methods to run in place of the files' own: names, `module:Class` or classes.
        tasks: The only tasks to run, such as "LeadingOnes 50".
        seeds: A count, instead of the files' own.
        shard: "i/n", to run only that share.
        include_slow: Also run, on the CPU, the learners that a study marks `gpu_only`.
    """
    resources = Resources(workers, device, scheduler, checkpoint_seconds, time_limit)
    if out is None and not dry_run:
        raise ValueError("give --out DIR, or --dry-run")
    overrides = {**(settings or {}), **more_settings}
    with open_context(
        out,
        resources,
        monitor=monitor,
        callback=callback,
        dry_run=dry_run,
        accept_changes=accept_changes,
    ) as context:
        store = context.store
        planner = context.planner
        resolve = partial(planner.resolve, begun=begun_in(store))
        studies = [read_study(file, seeds, overrides, resolve, learners, tasks) for file in files]
        wanted, skipped = wanted_runs(studies, include_slow or device != "cpu")
        jobs = _check(context, wanted)
        mine = take_shard(jobs, shard) if shard else jobs
        plan = RunPlan(store, mine, context.resources, studies, skipped, jobs if shard else ())
        return _carry_out(plan, context, metric, tensorboard)


def _check(context: RunContext, wanted: Sequence[Any]) -> list[Job]:
    context.monitor.stage("Checking")
    jobs = []
    for arguments in wanted:
        context.check_preview(arguments[0].benchmark)
        jobs.append(context.planner.check(*arguments))
        context.monitor.progress(len(jobs) / len(wanted))
    return jobs


def _carry_out(
    plan: RunPlan, context: RunContext, metric: str | None, tensorboard: bool
) -> Results | None:
    """Register and run; and report, if the plan has a folder that lasts."""
    store = context.store
    planner = context.planner
    monitor = context.monitor
    registered = plan.others or plan.jobs
    for job in registered:
        context.provenance.check_method(job.settings, job.learner)
    if metric:
        planner.check_metric([job.settings for job in registered], metric)
    with _logging(plan, monitor, tensorboard):
        monitor.planned(plan)
        if context.dry_run:
            return None
        context.provenance.write()
        errors = _run(plan, context)
    results = read_results([store.root]) if plan.store else None
    if results:
        write_report(results, store.root, metric=metric)
    monitor.concluded(results, errors)
    return results


def _logging(plan: RunPlan, monitor: Monitor, tensorboard: bool) -> AbstractContextManager[None]:
    if not tensorboard:
        return nullcontext()
    if plan.store is None:
        raise ValueError("TensorBoard's files need a folder; give `out` too")
    return following(monitor, plan.store.root / "tensorboard")


def _run(plan: RunPlan, context: RunContext) -> list[BaseException]:
    """Register the plan's jobs, and make their runs. Gives the errors of those that did not end."""
    store = context.store
    planner = context.planner
    monitor = context.monitor
    registered = plan.others or plan.jobs
    with plan.resources.executor(plan.jobs) as executor:
        monitor.stage("Preparing")
        for done, job in enumerate(registered, start=1):
            planner.register(store, job)
            monitor.progress(done / len(registered))
        planner.close()
        for study in plan.studies:
            store.write_figure(study.name, study.figure())
        monitor.stage("Training")
        return run_jobs(store, plan.jobs, plan.resources, executor, monitor)
