"""Checking runs before any starts, and cutting them into tasks."""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import psutil

from baselines.config import RunSettings
from baselines.learners import get_learner
from baselines.study import CHECKPOINT_SECONDS
from baselines.study.store import Store
from baselines.study.tasks import Task
from baselines.training import sizing
from baselines.training.kernels import single_core
from baselines.training.problem import Problem

# Measured: a step takes about twice its products' time, plus acting.
_TIME_PER_PRODUCT_TIME = 2.0
_SECONDS_TO_ACT = 1.2e-4
_SAMPLE_EPISODES = 3


@dataclass(frozen=True)
class Job:
    """A checked setting with its seeds."""

    settings: RunSettings
    seeds: tuple[int, ...]
    stack: int
    memory: int
    seconds: float
    """A rough guess at one seed's time on one core of this machine."""


class Planner:
    """Shares one env, and its oracles, among the settings of a benchmark."""

    def __init__(self, device: str = "cpu") -> None:
        sizing.check_device(device)
        self.device = device
        self._problems: dict[str, Problem] = {}
        self._references: dict[tuple[int, str], dict[str, float]] = {}
        self._lengths: dict[int, float] = {}
        self._flops = _product_rate()

    def problem(self, settings: RunSettings) -> Problem:
        key = settings.benchmark.model_dump_json() + str(settings.holdout)
        if key not in self._problems:
            self._problems[key] = Problem(settings.benchmark, settings.holdout)
        return self._problems[key]

    def check(self, settings: RunSettings, seeds: Iterable[int]) -> Job:
        """Raises ValueError for a run that could not start."""
        seeds = tuple(dict.fromkeys(seeds))
        if not seeds or min(seeds) < 0:
            raise ValueError(f"the seeds are {list(seeds)}; give at least one, and none below 0")
        learner, problem = get_learner(settings.learner), self.problem(settings)
        layout = sizing.make_layout(learner, problem, settings)
        sizing.check_memory(layout, settings, self.device)
        hyper = settings.hyperparameters
        if hyper.hide_previous_action and not layout.hidden_features:
            warnings.warn(
                "hide_previous_action has no effect: the env describes no entry of its "
                "observation as an action",
                stacklevel=2,
            )
        steps = settings.steps or settings.budget * self._episode_length(problem, settings)
        if steps < hyper.learning_starts and (settings.steps or problem.horizon):
            warnings.warn(
                f"the run ends after {steps:.0f} steps, before learning starts at step "
                f"{hyper.learning_starts}",
                stacklevel=2,
            )
        flops = sizing.update_flops(layout, settings)
        if layout.heads == "joint":  # Its last layer is multiplied once, not five times.
            flops -= 8 * hyper.batch_size * layout.hidden[-1] * layout.outputs[0]
        flops *= (1 if hyper.gamma else 0.6) / hyper.update_every
        per_step = _SECONDS_TO_ACT + _TIME_PER_PRODUCT_TIME * flops / self._flops
        stack = sizing.largest_stack(layout, problem, settings, self.device)
        return Job(settings, seeds, stack, sizing.memory_needed(layout, settings), steps * per_step)

    def _episode_length(self, problem: Problem, settings: RunSettings) -> float:
        """The horizon, or else the mean length of a few random episodes."""
        if problem.horizon is None and id(problem) not in self._lengths:
            rng, steps = np.random.default_rng(0), 0
            for episode in range(_SAMPLE_EPISODES):
                problem.reset(problem.env, "train", episode, seed=episode)
                for _ in range(min(settings.max_episode_steps, 2_000)):
                    steps += 1
                    if any(problem.step(problem.env, rng.integers(problem.n_actions))[2:]):
                        break
            self._lengths[id(problem)] = steps / _SAMPLE_EPISODES
        return problem.horizon or self._lengths[id(problem)]

    def register(self, store: Store, job: Job) -> None:
        """Make the job's folders. From here on, a report counts its seeds as planned."""
        settings, problem = job.settings, self.problem(job.settings)
        if not store.is_described(settings):
            splits = [s for s in problem.splits if s != "test" or settings.use_test_set]
            for split in splits:
                if (id(problem), split) not in self._references:
                    self._references[id(problem), split] = problem.references(split)
            store.describe(
                settings,
                references={split: self._references[id(problem), split] for split in splits},
                instance_ids={split: problem.instance_ids(split) for split in splits},
            )
        for seed in job.seeds:
            store.folder(settings).run(seed).path.mkdir(exist_ok=True)


def _product_rate() -> float:
    """One core's float32 operations a second."""
    matrix, best = np.ones((384, 384), np.float32), math.inf
    with single_core():
        for _ in range(4):
            started = time.perf_counter()
            matrix @ matrix
            best = min(best, time.perf_counter() - started)
    return 2 * len(matrix) ** 3 / best


def unfinished(store: Store, job: Job) -> list[int]:
    folder = store.folder(job.settings)
    return [seed for seed in job.seeds if folder.run(seed).result() is None]


def affordable_workers(jobs: Sequence[Job], wanted: int) -> int:
    """As many of the wanted workers as fit in memory together."""
    largest = max((job.memory * job.stack for job in jobs), default=1)
    return max(1, min(wanted, psutil.virtual_memory().available // largest))


def make_tasks(
    store: Store,
    jobs: Sequence[Job],
    workers: int,
    device: str = "cpu",
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
) -> list[Task]:
    """Stacks of the unfinished seeds, small enough to keep all workers busy, longest first."""
    left: Mapping[int, list[int]] = {i: unfinished(store, job) for i, job in enumerate(jobs)}
    share = sum(job.seconds * len(left[i]) for i, job in enumerate(jobs)) / workers
    tasks = []
    for i, job in enumerate(jobs):
        size = max(1, min(job.stack, int(share / job.seconds + 1e-9)))
        for part in np.array_split(left[i], math.ceil(len(left[i]) / size)) if left[i] else ():
            seeds = tuple(part.tolist())
            tasks.append(
                Task(
                    store.root, job.settings, seeds, device, checkpoint_seconds, weight=job.seconds
                )
            )
    return sorted(tasks, key=lambda task: -task.weight * len(task.seeds))
