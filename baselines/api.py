"""Training from Python."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from baselines.config import BenchmarkSettings, RunSettings
from baselines.learners import Learner, get_learner
from baselines.presets import make_settings
from baselines.study.executors import InProcess, Local
from baselines.study.planning import Planner, affordable_workers, make_tasks
from baselines.study.running import run_tasks
from baselines.study.store import Store
from baselines.training.benchmarks import name_of
from baselines.training.loop import Trainer
from baselines.training.policy import Policy, load
from baselines.training.problem import EnvSource, Problem
from baselines.training.sizing import largest_stack, make_layout


@dataclass(frozen=True)
class Run:
    seed: int
    policy: Policy | None
    """None if the run diverged; `failure` then says when."""
    curve: list[dict[str, Any]]
    """A row for each evaluation and split, with `episode`, `step`, `split` and `mean_return`."""
    final_returns: dict[str, list[float]]
    failure: str | None

    def final_return(self, split: str = "test") -> float:
        if split not in self.final_returns:
            raise ValueError(self.failure or f"the splits are {list(self.final_returns)}")
        return float(np.mean(self.final_returns[split]))


def train(
    learner: str | type[Learner],
    benchmark: str | Mapping[str, Any] | EnvSource = "piecewise-linear",
    *,
    seeds: int | Iterable[int] = 1,
    preset: str | Path = "paper",
    out: str | Path | None = None,
    workers: int = 1,
    device: str = "cpu",
    **settings: Any,
) -> list[Run]:
    """Train one learner, and give one `Run` a seed.

    Args:
        benchmark: A name, a mapping such as `{"name": "sigmoid", "dim": 3}`, any Gymnasium env
            with discrete actions, or a function that makes one.
        seeds: A count (3 means 0, 1 and 2), or the seeds themselves.
        out: A folder for checkpoints and results; the same call again resumes. It and
            `workers` need a named benchmark, since a live env cannot be stored.
        settings: Hyperparameters, `episodes` or `steps`, `order`, and so on.
    """
    seeds = list(range(seeds) if isinstance(seeds, int) else seeds)
    if not seeds:
        raise ValueError("there are no seeds; give at least one")
    if workers != 1 and out is None:
        raise ValueError("workers hand in their results through a folder; give `out` too")
    if isinstance(benchmark, str | Mapping | BenchmarkSettings):
        run = make_settings(learner, benchmark, preset, **settings)
        if out is not None:
            return _train_stored(run, seeds, Store(out), workers, device)
        problem = Problem(run.benchmark, run.holdout)
    elif out is not None:
        raise ValueError(
            "`out` needs a benchmark's name or module:Class; with a live env, use `policy.save`"
        )
    else:
        problem = Problem(benchmark, settings.get("holdout", 0.0))
        run = make_settings(learner, name_of(problem.env), preset, **settings)
    rule = get_learner(learner)
    size = largest_stack(make_layout(rule, problem, run), problem, run, device)
    runs = []
    for start in range(0, len(seeds), size):
        trainer = Trainer(run, seeds[start : start + size], problem, rule, device)
        for _ in trainer:
            pass
        for index, (seed, log) in enumerate(zip(trainer.seeds, trainer.logs, strict=True)):
            policy = None if log.failure else trainer.policy(index).precise()
            if policy and not isinstance(benchmark, str | Mapping | BenchmarkSettings):
                policy.origin["settings"]["benchmark"] = None  # A live env's settings are unknown.
            runs.append(Run(seed, policy, log.curve, log.final_returns, log.failure))
    return runs


def _train_stored(
    settings: RunSettings, seeds: list[int], store: Store, workers: int, device: str
) -> list[Run]:
    planner = Planner(device)
    job = planner.check(settings, seeds)
    planner.register(store, job)
    with InProcess() if workers == 1 else Local(affordable_workers([job], workers)) as executor:
        tasks = make_tasks(store, [job], executor.workers, device)
        errors = [error for _, error in run_tasks(tasks, executor) if error]
    if errors:
        raise errors[0]
    runs = []
    for folder in map(store.folder(settings).run, job.seeds):
        result = folder.result() or {}
        policy = None if result["failure"] else load(folder.policy_path)
        runs.append(
            Run(folder.seed, policy, result["curve"], result["final_returns"], result["failure"])
        )
    return runs
