"""Turning a tournament's trials into training runs, and their results into costs."""

from __future__ import annotations

import errno
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from baselines.acband import Failed, Stopped, Trial
from baselines.acband.tournament import by_play
from baselines.config import RunSettings
from baselines.messages import describe_error
from baselines.study.executors import Executor
from baselines.study.planning import Planner
from baselines.study.running import run_tasks
from baselines.study.store import Store
from baselines.study.tasks import StoreUnreachableError, Task

_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO)


@dataclass
class TrialRunner:
    """A trial's instance is its training seed. No cost ever comes from the test set."""

    store: Store
    executor: Executor
    planner: Planner
    settings_of: Callable[[Any], RunSettings]
    checkpoint_seconds: float
    on_progress: Callable[[float], None]
    """Called with the number of the open trials that are done, in fractions too."""

    def _task(self, trial: Trial) -> Task:
        job = self.planner.check(self.settings_of(trial.config), [trial.instance])
        self.planner.register(self.store, job)
        device = self.planner.device
        return Task(self.store.root, job.settings, job.seeds, device, self.checkpoint_seconds)

    def _run(
        self, tasks: dict[Trial, Task], on_progress: Callable[[float], None] | None = None
    ) -> Iterator[tuple[Trial, Failed | list[dict[str, Any]]]]:
        """Yield each trial with its curve on the tuning split."""
        waiting = dict(tasks)
        for task, error in run_tasks(list(tasks.values()), self.executor, on_progress):
            trial = next(trial for trial, known in waiting.items() if known == task)
            del waiting[trial]
            # A fault of the disk says nothing about the configuration.
            if error and (
                isinstance(error, StoreUnreachableError)
                or getattr(error, "errno", None) in _DISK_FAULTS
            ):
                raise error
            record = task.runs[0].result() or task.runs[0].progress() or {}
            if error or record.get("failure"):
                yield trial, Failed(describe_error(error) if error else record["failure"])
            else:
                split = "validation" if task.settings.holdout else "train"
                yield trial, [row for row in record["curve"] if row["split"] == split]

    def final_scores(self, trials: Sequence[Trial]) -> Iterator[tuple[Trial, Any]]:
        """The cost is minus the greedy policy's final mean return."""
        tasks = {trial: self._task(trial) for trial in trials}
        for trial, curve in self._run(tasks, lambda share: self.on_progress(share * len(tasks))):
            yield trial, curve if isinstance(curve, Failed) else -curve[-1]["mean_return"]

    def races(self, trials: Sequence[Trial], threshold: float) -> Iterator[tuple[Trial, Any]]:
        """A play's runs advance in lockstep, and all stop when one reaches the threshold.

        The cost is the episodes (or steps) that the winner took.
        """
        tasks = {trial: self._task(trial) for trial in trials}
        settings = tasks[trials[0]].settings
        outcomes: dict[Trial, Any] = dict.fromkeys(trials, Stopped())
        plays, clock = by_play(trials), 0
        while plays:
            clock = min(settings.budget, clock + settings.evaluation_interval)
            running = [t for play in plays for t in play if isinstance(outcomes[t], Stopped)]
            for trial, curve in self._run({t: replace(tasks[t], until=clock) for t in running}):
                if isinstance(curve, Failed):
                    outcomes[trial] = curve
                elif any(
                    r[settings.unit] <= clock and r["mean_return"] >= threshold for r in curve
                ):
                    outcomes[trial] = float(clock)
            for play in list(plays):
                if clock == settings.budget or any(isinstance(outcomes[t], float) for t in play):
                    plays.remove(play)
                    yield from ((trial, outcomes[trial]) for trial in play)
            self.on_progress(len(trials) - sum(map(len, plays)) * (1 - clock / settings.budget))
