"""Turning a search's trials into training runs, and their results into costs."""

from __future__ import annotations

import errno
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from baselines.acband import Failed, Stopped, Trial
from baselines.acband.core.search import by_play
from baselines.executors import Executor
from baselines.runs.monitor import Monitor
from baselines.runs.planning import Job, Planner
from baselines.runs.running import Resources, run_tasks
from baselines.runs.store import Store
from baselines.runs.tasks import StoreUnreachableError, Task
from baselines.settings.errors import describe_error, explain

UNSOLVED_PENALTY = 100.0
"""The return that a run loses if it solves nothing, on a benchmark that minimises a cost.

A return there is minus the logarithm of the cost, so giving up early can never gain as much.
"""
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO, errno.ENOLCK)
_LEAST_TIME_LIMIT = 900.0
_TIMES_THE_ESTIMATE = 20


@dataclass
class TrialRunner:
    """Trains the trials. A trial's instance is its training seed. The test set is never played."""

    store: Store
    executor: Executor
    planner: Planner
    resources: Resources
    job_of: Callable[[Any, int], Job]
    """Makes the job of a configuration and a seed."""
    unsolved_penalty: float

    def _score(self, row: dict[str, Any]) -> float:
        """Return an evaluation's mean return, less the penalty for its unsolved episodes."""
        if not self.unsolved_penalty:
            return row["mean_return"]
        return row["mean_return"] - self.unsolved_penalty * (1 - row.get("mean_solved", 0.0))

    def _tasks(self, trials: Sequence[Trial]) -> dict[Trial, Task | Failed]:
        tasks: dict[Trial, Task | Failed] = {}
        for trial in trials:
            try:
                job = self.job_of(trial.config, trial.instance)
            except ValueError as error:  # Such as too large for the memory that is free now.
                tasks[trial] = Failed(explain(error), accident=True)
                continue
            self.planner.register(self.store, job, with_references=False)
            task = job.task(
                self.store, job.seeds, self.resources.device, self.resources.checkpoint_seconds
            )
            limit = max(_LEAST_TIME_LIMIT, _TIMES_THE_ESTIMATE * job.seconds)
            tasks[trial] = self.resources.limited(task, self.executor, limit)
        return tasks

    def _run(
        self, tasks: dict[Trial, Task | Failed], monitor: Monitor
    ) -> Iterator[tuple[Trial, Failed | list[dict[str, Any]]]]:
        """Yield each trial with its curve on the tuning split."""
        yield from ((trial, task) for trial, task in tasks.items() if isinstance(task, Failed))
        waiting = {trial: task for trial, task in tasks.items() if isinstance(task, Task)}
        for task, outcome in run_tasks(list(waiting.values()), self.executor, monitor):
            trial = next(trial for trial, known in waiting.items() if known == task)
            del waiting[trial]
            if isinstance(outcome, BaseException):
                # With the disk at fault, every later run would fail too.
                if (
                    isinstance(outcome, StoreUnreachableError)
                    or getattr(outcome, "errno", None) in _DISK_FAULTS
                ):
                    raise outcome
                yield trial, Failed(describe_error(outcome), accident=True)
            elif failure := outcome[trial.instance].get("failure"):
                yield trial, Failed(failure)
            elif _has_not_learned(task, outcome[trial.instance]):
                yield trial, Failed("it ended before learning started")
            else:
                split = "validation" if task.settings.holdout else "train"
                yield (
                    trial,
                    [row for row in outcome[trial.instance]["curve"] if row["split"] == split],
                )

    def final_scores(
        self, trials: Sequence[Trial], monitor: Monitor
    ) -> Iterator[tuple[Trial, Any]]:
        """Yield each trial with its cost, which is minus the greedy policy's final score."""
        for trial, curve in self._run(self._tasks(trials), monitor):
            yield trial, curve if isinstance(curve, Failed) else -self._score(curve[-1])

    def races(
        self,
        trials: Sequence[Trial],
        monitor: Monitor,
        threshold: float,
        budget: int,
        interval: int,
    ) -> Iterator[tuple[Trial, Any]]:
        """A play's runs advance in lockstep, and all stop when one reaches the threshold.

        The cost is the episodes (or steps) that the winner took.
        """
        tasks = self._tasks(trials)
        outcomes: dict[Trial, Any] = dict.fromkeys(trials, Stopped())
        plays = by_play(trials)
        clock = 0
        while plays:
            clock = min(budget, clock + interval)
            running = {
                t: tasks[t] for play in plays for t in play if isinstance(outcomes[t], Stopped)
            }
            paused = {
                t: replace(task, until=clock) if isinstance(task, Task) else task
                for t, task in running.items()
            }
            for trial, curve in self._run(paused, Monitor(monitor.callback)):
                if isinstance(curve, Failed):
                    outcomes[trial] = curve
                elif any(self._score(row) >= threshold for row in curve[: -(-clock // interval)]):
                    outcomes[trial] = float(clock)
            for play in list(plays):
                if clock == budget or any(isinstance(outcomes[t], float) for t in play):
                    plays.remove(play)
                    yield from ((trial, outcomes[trial]) for trial in play)
            monitor.progress(1 - sum(map(len, plays)) * (1 - clock / budget) / len(trials))


def _has_not_learned(task: Task, record: dict[str, Any]) -> bool:
    """A run that has only paused has no count of its updates."""
    return task.settings.hyperparameters is not None and record.get("updates") == 0
