"""Checking runs before any starts, and cutting them into tasks."""

from __future__ import annotations

import contextlib
import math
import time
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from baselines.engines import choose_engine
from baselines.engines.kernels import single_core
from baselines.learners import Learner, get_learner
from baselines.learners.settings import own_defaults
from baselines.policies.layout import Layout
from baselines.problems import inspection
from baselines.problems.envs import envs_class
from baselines.problems.player import EnvError
from baselines.problems.problem import Problem
from baselines.runs import CHECKPOINT_SECONDS
from baselines.runs.store import Store
from baselines.runs.tasks import Task
from baselines.settings.config import RunSettings
from baselines.settings.messages import describe_error, differences, unknown
from baselines.training import memory, sizing
from baselines.training.automatic import automatic_order
from baselines.training.references import METHODS

# Measured: a step takes about twice its products' time, plus acting.
_TIME_PER_PRODUCT_TIME = {"stacked": 2.0, "autograd": 12.0}
_SECONDS_TO_ACT = {"stacked": 1.2e-4, "autograd": 8e-4}


@dataclass(frozen=True)
class Job:
    """A checked setting with its seeds."""

    settings: RunSettings
    seeds: tuple[int, ...]
    stack: int
    memory: int
    seconds: float
    """A rough guess at one seed's time on one core of this machine."""
    learner: type[Learner] | None = None
    source: Any = None

    def task(
        self, store: Store, seeds: Iterable[int], device: str, checkpoint_seconds: float
    ) -> Task:
        own: dict[str, Any] = {
            "weight": self.seconds,
            "learner": self.learner,
            "source": self.source,
        }
        return Task(store.root, self.settings, tuple(seeds), device, checkpoint_seconds, **own)


@dataclass
class _Facts:
    """What is known of a benchmark, and outlasts its env."""

    episode_length: float = 100.0
    step_seconds: float = 0.0
    order: tuple[int, ...] | None = None
    references: dict[str, dict[str, float]] = field(default_factory=dict)


class Planner:
    """A context manager that holds one env at a time.

    Args:
        source: An env, or what makes one, in place of the settings' benchmark.
        here: Whether the runs will be made on this machine, with its device and its memory.
    """

    def __init__(self, device: str = "cpu", source: Any = None, here: bool = True) -> None:
        sizing.check_device(device, here)
        self.device, self._source, self._here = device, source, here
        self._open: tuple[str, Problem] | None = None
        self._facts: dict[str, _Facts] = {}
        self._flops = _product_rate()

    def __enter__(self) -> Planner:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._open:
            self._open[1].close()
        self._open = None

    @staticmethod
    def _key(settings: RunSettings) -> str:
        return settings.model_dump_json(
            include={"benchmark", "holdout", "bins", "max_episode_steps"}
        )

    def problem(self, settings: RunSettings) -> Problem:
        key = self._key(settings)
        if not self._open or self._open[0] != key:
            self.close()
            try:
                self._open = key, Problem.of(settings, self._source)
            except (ValueError, OSError, ModuleNotFoundError):
                raise
            except Exception as error:
                if self._source is not None:
                    raise
                cause = describe_error(error)
                raise ValueError(f"cannot start {settings.benchmark.label}: {cause}") from error
        return self._open[1]

    def _inspect(self, settings: RunSettings) -> _Facts:
        if (key := self._key(settings)) not in self._facts:
            problem, facts = self.problem(settings), _Facts()
            _ = problem.n_actions
            try:
                inspection.warn_of_pitfalls(problem)
                started = time.perf_counter()
                facts.episode_length = inspection.episode_length(
                    problem, settings.max_episode_steps
                )
                facts.step_seconds = (
                    (time.perf_counter() - started) / inspection.EPISODES / facts.episode_length
                )
            except EnvError as error:
                raise EnvError(f"{settings.benchmark.label}: {error}") from None
            except Exception as error:  # It may be rare, and other settings' runs must go ahead.
                cause = describe_error(error)
                warnings.warn(
                    f"{settings.benchmark.label} raised in random play: {cause}", stacklevel=2
                )
            self._facts[key] = facts
        return self._facts[key]

    def check(
        self,
        settings: RunSettings,
        seeds: Iterable[int],
        learner: str | type[Learner] | None = None,
    ) -> Job:
        """Raises ValueError for a run that could not start."""
        seeds = tuple(dict.fromkeys(seeds))
        if not seeds or min(seeds) < 0:
            raise ValueError(f"the seeds are {list(seeds)}; give at least one, and none below 0")
        facts, hyper = self._inspect(settings), settings.hyperparameters
        steps = settings.steps or settings.budget * facts.episode_length
        brought = learner if isinstance(learner, type) else None, self._source
        if settings.learner in METHODS:
            seconds = 1 + (settings.learner == "static") * steps * (facts.step_seconds + 1e-5)
            return Job(settings, seeds, 1, 0, seconds, *brought)
        rule, problem = (
            get_learner(learner or settings.learner, settings.learner_settings),
            self.problem(settings),
        )
        layout = sizing.make_layout(rule, problem, settings)
        sizing.check_memory(layout, settings, self.device, self._here)
        engine = choose_engine(rule, layout, settings)
        envs_class(problem, settings)
        if hyper.hide_previous_action and not layout.hidden_features:
            warnings.warn(
                "hide_previous_action has no effect: the env describes no entry of its "
                "observation as an action",
                stacklevel=2,
            )
        if steps < hyper.learning_starts and (settings.steps or problem.horizon):
            warnings.warn(
                f"the run ends after {steps:.0f} steps, before learning starts at step "
                f"{hyper.learning_starts}",
                stacklevel=2,
            )
        stack = (
            sizing.largest_stack(layout, problem, settings, self.device)
            if engine.stacks_seeds
            else 1
        )
        # Batched dynamics step n envs in very roughly √n times the time of one.
        env_seconds = facts.step_seconds / (hyper.n_envs**0.5 if problem.cheap else 1)
        seconds = steps * (env_seconds + self._step_seconds(layout, settings, engine.name))
        return Job(
            settings, seeds, stack, sizing.memory_needed(layout, settings), seconds, *brought
        )

    def _step_seconds(self, layout: Layout, settings: RunSettings, engine: str) -> float:
        hyper, flops = settings.hyperparameters, sizing.update_flops(layout, settings)
        if layout.heads == "joint":  # Its last layer is multiplied once, not five times.
            flops -= 8 * hyper.batch_size * layout.hidden[-1] * layout.outputs[0]
        flops *= (1 if hyper.gamma else 0.6) / hyper.update_every
        return (
            _SECONDS_TO_ACT[engine] / hyper.n_envs
            + _TIME_PER_PRODUCT_TIME[engine] * flops / self._flops
        )

    def check_metric(self, runs: Iterable[RunSettings], metric: str) -> None:
        """At least one of the benchmarks must log it."""
        known = {"return"}
        for settings in {self._key(run): run for run in runs}.values():
            figures = inspection.final_figures(self.problem(settings), settings.max_episode_steps)
            known.update(figures or ())
            if figures is None or metric.casefold().removeprefix("mean_") in map(
                str.casefold, known
            ):
                return
        raise ValueError(unknown("metric", metric, known))

    def refuse_edited_learner(self, store: Store, job: Job) -> None:
        """An id leaves out a learner's defaults, so it does not show that one has been changed."""
        if store.is_described(job.settings):
            stored = store.folder(job.settings).description().get("learner_defaults", {})
            now = own_defaults(job.learner or job.settings.learner)
            unset = stored.keys() & now.keys() - job.settings.learner_settings.keys()
            if changed := differences({k: stored[k] for k in unset}, {k: now[k] for k in unset}):
                raise ValueError(
                    f"{store.root} holds {job.settings.learner} with other defaults; restore "
                    "them, or use a new folder:\n  " + "\n  ".join(changed)
                )

    def register(self, store: Store, job: Job, with_references: bool = True) -> None:
        """Make the job's folders. From here on, a report counts its seeds as planned."""
        settings = job.settings
        self.refuse_edited_learner(store, job)
        if not store.is_described(settings):
            problem, facts = self.problem(settings), self._inspect(settings)
            splits = problem.run_splits(settings)
            for split in splits if with_references else ():
                if split not in facts.references:
                    facts.references[split] = problem.references(split, settings.max_episode_steps)
            if settings.order == "auto" and not facts.order:
                with contextlib.suppress(Exception):  # The run will meet it again, and report it.
                    facts.order = automatic_order(problem, settings)
            store.describe(
                settings,
                references={split: facts.references.get(split, {}) for split in splits},
                instance_ids={split: problem.instance_ids(split) for split in splits},
                dimensions=problem.dimension_names(),
                learner_defaults=own_defaults(job.learner or settings.learner),
                order=facts.order if settings.order == "auto" else None,
            )
        store.folder(settings).plan_seeds(job.seeds)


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
    return [seed for seed in job.seeds if not folder.run(seed).is_finished()]


def affordable_workers(jobs: Sequence[Job], wanted: int) -> int:
    """As many of the wanted workers as fit in memory together."""
    largest = max((job.memory * min(job.stack, len(job.seeds)) for job in jobs), default=0)
    return max(1, min(wanted, memory.available() // (memory.WORKER_BYTES + largest)))


def make_tasks(
    store: Store,
    jobs: Sequence[Job],
    workers: int,
    device: str = "cpu",
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
) -> list[Task]:
    """Stacks of the unfinished seeds, small enough to keep all workers busy, longest first."""
    left = [unfinished(store, job) for job in jobs]
    share = sum(job.seconds * len(seeds) for job, seeds in zip(jobs, left, strict=True)) / workers
    tasks = []
    for job, seeds in zip(jobs, left, strict=True):
        size = max(1, min(job.stack, int(share / job.seconds + 1e-9)))
        for part in np.array_split(seeds, math.ceil(len(seeds) / size)) if seeds else ():
            tasks.append(job.task(store, part.tolist(), device, checkpoint_seconds))
    return sorted(tasks, key=lambda task: -task.weight * len(task.seeds))
