"""Checking runs before any starts, and cutting them into tasks."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from baselines import memory
from baselines.formats import fingerprints
from baselines.methods.base import EnvProfile, Method, check_device_name
from baselines.methods.registry import MethodSource, find_method
from baselines.methods.settings import Request, StoredSettings
from baselines.problems import inspection
from baselines.problems.actions import with_integer_ranges
from baselines.problems.player import EnvError
from baselines.problems.problem import Problem
from baselines.runs import CHECKPOINT_SECONDS, records, trust
from baselines.runs.provenance import Provenance
from baselines.runs.store import Store
from baselines.runs.tasks import Task
from baselines.settings.config import RunSettings
from baselines.settings.errors import describe_error, unknown
from baselines.settings.metrics import split_direction
from dacbench_candid.external import ProgramError

_SECONDS_WORTH_SPREADING = 0.01


@dataclass(frozen=True)
class Job:
    """A checked setting with its seeds."""

    settings: RunSettings
    seeds: tuple[int, ...]
    stack: int
    memory: int
    seconds: float
    """A rough guess at one seed's time on one core of this machine."""
    learner: Method
    source: Any = None
    is_spreadable: bool = False
    """Whether one seed's episodes are worth playing on several workers."""
    runs_alone: bool = False
    """Whether its program must not run beside a copy of itself."""

    @property
    def has_users_code(self) -> bool:
        return ":" in self.settings.learner or records.is_users(self.settings.benchmark)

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
    runs_alone: bool = False
    references: dict[str, dict[str, float]] = field(default_factory=dict)


class Planner:
    """A context manager that holds one env at a time.

    Args:
        source: An env, or what makes one, in place of the settings' benchmark.
        here: Whether the runs will be made on this machine, with its device and its memory.
        provenance: Checks each benchmark against a folder's record, before any other episode.
    """

    def __init__(
        self,
        device: str = "cpu",
        source: Any = None,
        here: bool = True,
        provenance: Provenance | None = None,
    ) -> None:
        check_device_name(device)
        self.device = device
        self._source = source
        self._here = here
        self._provenance = provenance
        self._open: tuple[str, Problem] | None = None
        self._facts: dict[str, _Facts] = {}
        self._requests: dict[str, list[Any]] = {}
        self._prepared: dict[str, dict[str, Any]] = {}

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

    def benchmark_fingerprint(self, settings: RunSettings) -> fingerprints.Fingerprint:
        """Return the benchmark's digests, once it has passed the folder's guard."""
        self._inspect(settings)
        return (
            self._provenance.benchmark_fingerprint(settings.benchmark) if self._provenance else {}
        )

    def steps_of(self, settings: RunSettings) -> float:
        """A run's length in steps; an estimate, where episodes are uneven."""
        return settings.steps or settings.budget * self._inspect(settings).episode_length

    def _inspect(self, settings: RunSettings) -> _Facts:
        if (key := self._key(settings)) not in self._facts:
            problem = self.problem(settings)
            facts = _Facts()
            problem.actions.check_bounded()
            if self._provenance:
                limit = settings.max_episode_steps
                self._provenance.check_benchmark(settings.benchmark, problem, limit)
            try:
                inspection.check_pitfalls(problem)
                facts = _Facts(
                    *inspection.length_and_step_seconds(problem, settings.max_episode_steps)
                )
                facts.runs_alone = inspection.copies_disturb_each_other(problem)
            except (EnvError, ProgramError) as error:
                raise EnvError(f"{settings.benchmark.label}: {error}") from None
            except Exception as error:  # It may be rare, and other settings' runs must go ahead.
                cause = describe_error(error)
                warnings.warn(
                    f"{settings.benchmark.label} raised in random play: {cause}", stacklevel=2
                )
            self._facts[key] = facts
        return self._facts[key]

    def resolve(self, request: Request, begun: Iterable[StoredSettings] = ()) -> RunSettings:
        """Return the settings that a request stands for, in a folder that has begun these."""
        wanted = request.settings()
        if not wanted.bins:
            wanted = wanted.replace(bins=self._implied_bins(request, wanted))
        if wanted.bins:
            wanted = wanted.replace(
                bins=with_integer_ranges(self.problem(wanted).actions, wanted.bins)
            )
        settings = request.resumed(wanted, begun)
        self._requests.setdefault(settings.id, []).append(request.record)
        return settings

    def _implied_bins(self, request: Request, settings: RunSettings) -> Any:
        if rule := request.method.implied_bins(request.preset):
            return {each.name: dict(rule) for each in self.problem(settings).actions.ranges}
        given = request.all_overrides.get("bins")
        # An unbounded parameter has no true range to search, so the Q-learners' bins hold for all.
        return given if given and self.problem(settings).actions.unbounded else {}

    def check(
        self, settings: RunSettings, seeds: Iterable[int], learner: MethodSource | None = None
    ) -> Job:
        """Raises ValueError for a run that could not start."""
        seeds = tuple(dict.fromkeys(seeds))
        if not seeds or min(seeds) < 0:
            raise ValueError(f"the seeds are {list(seeds)}; give at least one, and none below 0")
        problem = self.problem(settings)
        method = find_method(learner or settings.learner, problem.rules)
        if problem.actions.formulas and not method.plays_formulas:
            raise ValueError(
                f"{method.name} cannot learn the formula {next(iter(problem.actions.formulas))}, "
                "whose weights last for a whole run; use static, linear or a tuned rule"
            )
        if method.needs_bins:
            _ = problem.n_actions
        facts = self._inspect(settings)
        profile = EnvProfile(facts.episode_length, facts.step_seconds, self.device, self._here)
        cost = method.configured(settings).check(settings, problem, profile)
        is_slow = facts.episode_length * facts.step_seconds > _SECONDS_WORTH_SPREADING
        can_spread = (
            method.spreads_episodes and problem.make_env is not None and problem.dynamics is None
        )
        return Job(
            settings,
            seeds,
            cost.stack,
            cost.memory,
            cost.seconds,
            method,
            self._source,
            can_spread and is_slow,
            facts.runs_alone,
        )

    def check_metric(self, runs: Iterable[RunSettings], metric: str) -> None:
        """Raise ValueError unless at least one of the benchmarks logs the metric."""
        known = {"return"}
        metric = split_direction(metric)[0]
        for settings in {self._key(run): run for run in runs}.values():
            figures = inspection.final_figures(self.problem(settings), settings.max_episode_steps)
            known.update(figures or ())
            if figures is None or metric.casefold().removeprefix("mean_") in map(
                str.casefold, known
            ):
                return
        raise ValueError(unknown("metric", metric, known))

    def register(self, store: Store, job: Job, with_references: bool = True) -> None:
        """Make the job's folders. From here on, a report counts its seeds as planned."""
        settings = job.settings
        folder = store.folder(settings)
        known = folder.description() if folder.is_described() else None
        facts = dict(known or self._description(job, with_references))
        if self._provenance and not known:
            facts |= self._provenance.adopt(folder, settings.benchmark, job.learner)
        requests = [*facts.get("requests", []), *self._requests.get(settings.id, [])]
        facts["requests"] = [each for i, each in enumerate(requests) if each not in requests[:i]]
        if facts != known:
            facts.pop("settings", None)
            store.describe(settings, **facts)
        folder.plan_seeds(job.seeds)

    def _description(self, job: Job, with_references: bool) -> dict[str, Any]:
        settings = job.settings
        problem = self.problem(settings)
        facts = self._inspect(settings)
        splits = problem.run_splits(settings)
        if with_references:
            for split in splits:
                if split not in facts.references:
                    facts.references[split] = problem.references(split, settings.max_episode_steps)
        key = f"{self._key(settings)} {type(job.learner)} {settings.order}"
        if key not in self._prepared:
            self._prepared[key] = job.learner.prepare(settings, problem)
        is_named_code = ":" in settings.benchmark.name or settings.benchmark.command
        return {
            "references": {split: facts.references.get(split, {}) for split in splits},
            "instance_ids": {split: problem.instance_ids(split) for split in splits},
            "dimensions": problem.dimension_names(),
            "method_defaults": job.learner.own_defaults(),
            "cost": problem.cost,
            "rung": job.learner.rung.value,
            "signature": trust.signature(settings.benchmark) if is_named_code else None,
            **self._prepared[key],
        }


def begun_in(store: Store) -> list[StoredSettings]:
    """List the settings that a folder holds."""
    return [StoredSettings.read(folder.description()) for folder in store if folder.is_described()]


def unfinished(store: Store, job: Job) -> list[int]:
    folder = store.folder(job.settings)
    return [seed for seed in job.seeds if not folder.run(seed).is_finished()]


def affordable_workers(jobs: Sequence[Job], wanted: int) -> int:
    """Count the wanted workers that fit in memory together."""
    largest = max((job.memory * min(job.stack, len(job.seeds)) for job in jobs), default=0)
    return max(1, min(wanted, memory.available() // (memory.WORKER_BYTES + largest)))


def make_tasks(
    store: Store,
    jobs: Sequence[Job],
    workers: int,
    device: str = "cpu",
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
) -> list[Task]:
    """Stack the unfinished seeds so that all workers stay busy. The longest come first."""
    left = [unfinished(store, job) for job in jobs]
    share = sum(job.seconds * len(seeds) for job, seeds in zip(jobs, left, strict=True)) / workers
    tasks = []
    for job, seeds in zip(jobs, left, strict=True):
        size = max(1, min(job.stack, int(share / job.seconds + 1e-9)))
        if seeds:
            for part in np.array_split(seeds, math.ceil(len(seeds) / size)):
                tasks.append(job.task(store, part.tolist(), device, checkpoint_seconds))
    return sorted(tasks, key=lambda task: -task.weight * len(task.seeds))
