"""What a worker does: make some seeds of one setting in their run folders."""

from __future__ import annotations

import os
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from filelock import Timeout

from baselines.executors import keep_going
from baselines.formats.versions import Content
from baselines.methods.registry import MethodSource, find_method
from baselines.methods.training import Training
from baselines.problems.problem import EpisodeWorkers, Problem
from baselines.runs import CHECKPOINT_SECONDS
from baselines.runs.records import Record, check_imported
from baselines.runs.store import RunFolder, Store, versions
from baselines.settings.config import RunSettings

_PROGRESS_SECONDS = 2.0
# A run holds the global generators and the BLAS's thread count, so a process makes one at a time.
_ONE_AT_A_TIME = threading.RLock()


class StoreUnreachableError(OSError):
    """A worker does not see the run folders."""


class OvertimeError(RuntimeError):
    """A run has passed its time limit."""


@dataclass(frozen=True)
class Task:
    """Plain data, and safe to run twice, even at the same time."""

    root: Path
    settings: RunSettings
    seeds: tuple[int, ...]
    device: str = "cpu"
    checkpoint_seconds: float = CHECKPOINT_SECONDS
    until: int | None = None
    """Pause, with a checkpoint, after the first evaluation at or past this episode or step."""
    weight: float = field(default=1.0, compare=False)
    """What one seed counts for in the progress of several tasks, such as its expected time."""
    learner: MethodSource | None = field(default=None, compare=False)
    """The method, if the caller brought it: a worker could not import one from a notebook."""
    source: Any = None
    """An env, or what makes one, in place of the settings' benchmark."""
    time_limit: float | None = None
    """Seconds a seed, after which the worker's process ends: nothing else stops a hung env."""
    attempt: str = ""
    """Names the command, so that a task that has passed its limit is not tried again by it."""
    workers: EpisodeWorkers | None = field(default=None, compare=False)
    """Play its episodes. A task that has them stays in this process."""

    @property
    def runs(self) -> list[RunFolder]:
        folder = Store(self.root).folder(self.settings)
        return [folder.run(seed) for seed in self.seeds]

    def one_by_one(self) -> list[Task]:
        return [replace(self, seeds=(seed,)) for seed in self.seeds]

    def __call__(self) -> dict[int, Content]:
        """Gives each seed's result, or its progress if it has paused."""
        if not all(run.path.is_dir() for run in self.runs):
            raise StoreUnreachableError(
                f"this worker cannot see {self.root}; workers need a shared file system"
            )
        with _ONE_AT_A_TIME, ExitStack() as locks:
            # Always in the same order, so that two processes cannot wait for each other.
            for run in sorted(self.runs, key=lambda run: run.seed):
                while True:
                    try:
                        locks.callback(run.lock(timeout=1.0).release)
                        break
                    except Timeout:
                        if not keep_going():
                            return {}
            # Only seeds that stopped at the same step can go on together.
            by_step = defaultdict(list)
            for run in self.runs:
                if not run.is_finished():
                    checkpoint = run.read_checkpoint()
                    step = int(checkpoint[0]["counters"][0]) if checkpoint else 0
                    by_step[step].append((run, checkpoint))
            for group in by_step.values():
                with self._time_limited([run for run, _ in group]):
                    self._make(group)
            return {run.seed: run.result() or run.progress() or {} for run in self.runs}

    @contextmanager
    def _time_limited(self, runs: list[RunFolder]) -> Iterator[None]:
        if not self.time_limit:
            yield
            return
        message = f"it passed the time limit of {self.time_limit:g} s"
        if any((run.progress() or {}).get("overtime") == self.attempt for run in runs):
            raise OvertimeError(message)

        def give_up() -> None:
            try:
                if len(runs) == 1:  # Of several, each gets a try on its own.
                    runs[0].write_error(message, overtime=self.attempt)
            finally:
                os._exit(1)

        timer = threading.Timer(self.time_limit * len(runs), give_up)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def _make(self, group: list[tuple[RunFolder, Any]]) -> None:
        settings = self.settings
        runs = [run for run, _ in group]
        seeds = [run.seed for run in runs]
        with Problem.of(settings, self.source) as problem:
            problem.workers = self.workers
            method = find_method(self.learner or settings.learner, problem.rules)
            prepared = Store(self.root).folder(settings).description()
            if self.source is None and ":" in settings.benchmark.name:
                check_imported(Record.read(prepared), settings.benchmark, problem)
            training = method.start(settings, seeds, problem, self.device, prepared)
            for index, (_, checkpoint) in enumerate(group):
                if checkpoint:
                    training.restore(index, *checkpoint)
            group.clear()
            self._drive(training, runs)
            if training.finished:
                for index, run in enumerate(runs):
                    self._finish(training, index, run)

    def _drive(self, training: Training, runs: list[RunFolder]) -> None:
        def show() -> None:
            for run, log in zip(runs, training.logs, strict=True):
                run.write_progress(training.progress, log.curve)

        def must_pause() -> bool:
            return self.until is not None and training.clock >= self.until

        show()
        if must_pause():
            return
        saved = shown = time.monotonic()
        for event in training:
            if training.finished:
                return
            if time.monotonic() - shown >= _PROGRESS_SECONDS:
                show()
                shown = time.monotonic()
            pause = (event.evaluated and must_pause()) or not keep_going()
            if pause or time.monotonic() - saved >= self.checkpoint_seconds:
                for index, run in enumerate(runs):
                    run.write_checkpoint(*training.export(index))
                saved = time.monotonic()
            if pause:
                show()
                return

    def _finish(self, training: Training, index: int, run: RunFolder) -> None:
        if not training.logs[index].failure:
            policy = training.policy(index)
            if self.settings.benchmark.is_live:
                policy.origin["settings"]["benchmark"] = None  # A live env's are unknown.
            policy.save(run.policy_path)
        facts = {"seed": run.seed, "versions": versions(), "device": self.device}
        settings = self.settings.model_dump(mode="json")
        run.write_result(
            {"settings": settings, **facts, **training.summary(index), **vars(training.logs[index])}
        )
