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
from baselines.problems.making import fingerprint_of
from baselines.problems.player import EnvError
from baselines.problems.problem import Problem
from baselines.runs import CHECKPOINT_SECONDS, provenance, trust
from baselines.runs.provenance import Provenance
from baselines.runs.store import Store
from baselines.runs.tasks import Task
from baselines.settings.config import RunSettings
from baselines.settings.errors import describe_error, differences, unknown
from baselines.settings.metrics import split_direction
from dacbench_candid.external import ProgramError

_AUTO_BINS = {"levels": [5]}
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
        lasting: Whether they will be kept, and so need a fingerprint.
    """

    def __init__(
        self, device: str = "cpu", source: Any = None, here: bool = True, lasting: bool = False
    ) -> None:
        check_device_name(device)
        self.device = device
        self._source = source
        self._here = here
        self._lasting = lasting
        self._fingerprints: dict[str, fingerprints.Fingerprint] = {}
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
                self._open = key, self._new_problem(settings)
            except (ValueError, OSError, ModuleNotFoundError):
                raise
            except Exception as error:
                if self._source is not None:
                    raise
                cause = describe_error(error)
                raise ValueError(f"cannot start {settings.benchmark.label}: {cause}") from error
        return self._open[1]

    def _new_problem(self, settings: RunSettings) -> Problem:
        name = settings.benchmark.model_dump_json()
        if name in self._fingerprints or not self._lasting:
            return Problem.of(settings, self._source)
        found = fingerprint_of(settings.benchmark)
        problem = Problem.of(settings, self._source)
        if ":" in settings.benchmark.name and "the set of instances" not in found:
            sets = (problem.instances(split).values() for split in problem.splits)
            instances = [instance for each in sets for instance in each]
            found["the set of instances"] = fingerprints.of_instances(instances)
        self._fingerprints[name] = found
        return problem

    def benchmark_fingerprint(self, settings: RunSettings) -> fingerprints.Fingerprint:
        """Of a benchmark that has been checked."""
        return self._fingerprints.get(settings.benchmark.model_dump_json(), {})

    def steps_of(self, settings: RunSettings) -> float:
        """A run's length in steps; an estimate, where episodes are uneven."""
        return settings.steps or settings.budget * self._inspect(settings).episode_length

    def _inspect(self, settings: RunSettings) -> _Facts:
        if (key := self._key(settings)) not in self._facts:
            problem = self.problem(settings)
            facts = _Facts()
            problem.actions.check_bounded()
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

    def settle(self, request: Request, begun: Iterable[StoredSettings] = ()) -> RunSettings:
        """The settings that a request stands for, in a folder that has begun these."""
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
        if request.method.needs_bins and request.preset == "auto":
            return {each.name: _AUTO_BINS for each in self.problem(settings).actions.ranges}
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
        """At least one of the benchmarks must log it."""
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

    def refuse_edited_learner(self, store: Store, job: Job) -> None:
        """An id leaves out a learner's defaults, so it does not show that one has been changed."""
        if store.is_described(job.settings):
            stored = store.folder(job.settings).description().get("learner_defaults", {})
            now = job.learner.own_defaults()
            unset = stored.keys() & now.keys() - job.settings.learner_settings.keys()
            if changed := differences({k: stored[k] for k in unset}, {k: now[k] for k in unset}):
                raise ValueError(
                    f"{store.root} holds {job.settings.learner} with other defaults; restore "
                    "them, or use a new folder:\n  " + "\n  ".join(changed)
                )

    def check_provenance(self, known: Provenance, job: Job) -> None:
        settings = job.settings
        self.refuse_edited_learner(known.store, job)
        if ":" in settings.benchmark.name and known.store.is_described(settings):
            known.check_earlier_digest(settings, self.problem(settings))
        known.check_benchmark(settings.benchmark, self.benchmark_fingerprint(settings))
        known.check_method(settings, job.learner.fingerprint())

    def register(self, store: Store, job: Job, with_references: bool = True) -> None:
        """Make the job's folders. From here on, a report counts its seeds as planned."""
        settings = job.settings
        self.refuse_edited_learner(store, job)
        known = store.folder(settings).description() if store.is_described(settings) else None
        facts = dict(known or self._description(job, with_references))
        requests = [*facts.get("requests", []), *self._requests.get(settings.id, [])]
        facts["requests"] = [each for i, each in enumerate(requests) if each not in requests[:i]]
        if facts != known:
            facts.pop("settings", None)
            store.describe(settings, **facts)
        store.folder(settings).plan_seeds(job.seeds)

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
            "learner_defaults": job.learner.own_defaults(),
            provenance.BENCHMARK: self.benchmark_fingerprint(settings),
            provenance.METHOD: job.learner.fingerprint() if self._lasting else {},
            "cost": problem.cost,
            "rung": job.learner.rung.value,
            "signature": trust.signature(settings.benchmark) if is_named_code else None,
            **self._prepared[key],
        }


def begun_in(store: Store) -> list[StoredSettings]:
    descriptions = (folder.description() for folder in store if folder.is_described())
    return [
        StoredSettings(RunSettings.model_validate(d["settings"]), d.get("requests", ()))
        for d in descriptions
    ]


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
        if seeds:
            for part in np.array_split(seeds, math.ceil(len(seeds) / size)):
                tasks.append(job.task(store, part.tolist(), device, checkpoint_seconds))
    return sorted(tasks, key=lambda task: -task.weight * len(task.seeds))
