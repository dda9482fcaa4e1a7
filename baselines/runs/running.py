"""The one way to run jobs. One that fails does not stop the rest."""

from __future__ import annotations

import contextlib
import itertools
import time
import uuid
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from baselines import executors
from baselines.executors import Executor, WorkerDiedError
from baselines.formats.versions import Content
from baselines.runs import CHECKPOINT_SECONDS
from baselines.runs.monitor import Monitor, Share
from baselines.runs.planning import Job, affordable_workers, make_tasks
from baselines.runs.spreading import Spread
from baselines.runs.store import Store
from baselines.runs.tasks import Task
from baselines.settings.errors import describe_error

_SECONDS_TO_APPEAR = 90.0


@dataclass(frozen=True)
class Resources:
    """Where runs are made. None of it changes a result on the CPU.

    Args:
        workers: Processes; by default one a core, or one for a GPU.
        isolated: Whether a single worker is a process of its own, if a user's code may crash it.
        time_limit: Seconds after which a run is stopped, to be carried on by a later command.
    """

    workers: int | None = 1
    device: str = "cpu"
    scheduler: str | None = None
    checkpoint_seconds: float = CHECKPOINT_SECONDS
    time_limit: float | None = None
    isolated: bool = False
    attempt: str = field(default_factory=lambda: uuid.uuid4().hex)

    def __post_init__(self) -> None:
        executors.local_workers(self.workers)
        if not self.checkpoint_seconds >= 0:
            raise ValueError(
                f"checkpoint_seconds is {self.checkpoint_seconds}; it must be 0 or more"
            )
        if self.time_limit is not None and not 0 < self.time_limit < 1e8:
            raise ValueError(f"time_limit is {self.time_limit}; it must be seconds, above 0")

    @property
    def count(self) -> int:
        # Each process would open a CUDA context of its own, of some hundred megabytes.
        return self.workers or (executors.local_workers(None) if self.device == "cpu" else 1)

    def executor(self, jobs: Sequence[Job]) -> Executor:
        workers = self.workers
        if any(job.runs_alone for job in jobs) and (self.scheduler or self.count > 1):
            warnings.warn(
                "copies of the program disturb each other, as through one scratch file, so they "
                "run one at a time on this machine; give each its own file to use all workers",
                stacklevel=2,
            )
            return executors.Local(1)
        if not self.scheduler:
            workers = affordable_workers(jobs, self.count)
            if workers < self.count:
                warnings.warn(
                    f"using {workers} of {self.count} workers, which is what fits in memory",
                    stacklevel=2,
                )
        is_isolated = self.isolated and any(job.has_users_code for job in jobs)
        needs_a_process = self.workers != 1 or is_isolated or self.time_limit
        local = executors.Local if needs_a_process else None
        return executors.open_executor(workers, self.scheduler, local)

    def limited(self, task: Task, executor: Executor, default: float | None = None) -> Task:
        limit = None if isinstance(executor, executors.InProcess) else self.time_limit or default
        return replace(task, time_limit=limit, attempt=self.attempt)


def run_jobs(
    store: Store, jobs: Sequence[Job], resources: Resources, executor: Executor, monitor: Monitor
) -> list[BaseException]:
    """Make the registered jobs' unfinished seeds. Gives the errors of those that did not end."""
    tasks = make_tasks(
        store, jobs, executor.workers, resources.device, resources.checkpoint_seconds
    )
    tasks = [resources.limited(task, executor) for task in tasks]
    spreadable = {job.settings.id for job in jobs if job.is_spreadable}
    # With workers to spare, a seed's episodes go to all of them, one seed after another.
    can_spread = 2 * len(tasks) <= executor.workers and not resources.time_limit
    spread = [
        replace(t, workers=Spread(executor))
        for t in tasks
        if can_spread and t.settings.id in spreadable
    ]
    whole = [task for task in tasks if task not in spread]
    share = _work(whole) / (_work(tasks) or 1)
    errors = []
    for task, outcome in itertools.chain(
        run_tasks(whole, executor, Share(monitor, 0, share)),
        run_tasks(spread, executors.InProcess(), Share(monitor, share, 1)),
    ):
        error = outcome if isinstance(outcome, BaseException) else _await_results(task)
        if error:
            monitor.failed(task.settings, task.seeds, error)
            errors.append(error)
    return errors


def run_tasks(
    tasks: Sequence[Task], executor: Executor, monitor: Monitor | None = None
) -> Iterator[tuple[Task, dict[int, Content] | BaseException]]:
    """Yield each task as it ends, with its seeds' records or its error."""
    watcher = _Watcher(tasks, executor.workers, monitor or Monitor())
    waiting = deque(tasks)
    tries = executors.Tries()
    for task, outcome in executors.completed(executor, waiting, watcher.tick):
        may_pass = isinstance(outcome, WorkerDiedError | OSError)
        is_shared = isinstance(outcome, BaseException) and len(task.seeds) > 1
        if is_shared or (may_pass and tries.allow_another((task.settings.id, task.seeds))):
            # Find the seed at fault, if any; the others carry on from their checkpoints.
            waiting.extendleft(reversed(watcher.replace(task, task.one_by_one())))
            continue
        watcher.replace(task, [])
        if isinstance(outcome, BaseException):
            with contextlib.suppress(OSError):  # The error may be a full disk.
                task.runs[0].write_error(describe_error(outcome))
        else:
            for seed, record in outcome.items():
                watcher.tell(task, seed, record.get("curve", []))
        yield task, outcome


class _Watcher:
    """Reads the progress files of running tasks for the monitor."""

    def __init__(self, tasks: Sequence[Task], workers: int, monitor: Monitor) -> None:
        self._pending = {id(t): t for t in tasks}
        self._workers = workers
        self._monitor = monitor
        self._total = self._left = _work(tasks)
        self._told: Counter[tuple[str, int]] = Counter()
        for task in tasks if monitor.callback else ():  # An earlier call's rows are no news.
            for run in task.runs:
                self._told[task.settings.id, run.seed] = len(
                    (run.progress() or {}).get("curve", [])
                )

    def replace(self, task: Task, others: list[Task]) -> list[Task]:
        del self._pending[id(task)]
        if others:
            self._pending = {id(other): other for other in others} | self._pending
        self._left += _work(others) - _work([task])
        return others

    def tell(self, task: Task, seed: int, curve: list[dict[str, Any]]) -> None:
        if callback := self._monitor.callback:
            settings = task.settings
            key = (task.settings.id, seed)
            names = {"learner": settings.learner, "benchmark": settings.benchmark.label}
            for row in curve[self._told[key] :]:
                self._told[key] += 1
                callback({**names, "run": settings.id, "seed": seed, **row})

    def tick(self) -> None:
        begun = 0.0
        # Tasks start in order, so only the first few can have made progress.
        for task, _ in zip(self._pending.values(), range(2 * self._workers), strict=False):
            for run in task.runs:
                try:
                    known = run.progress() or {}
                except OSError:
                    continue
                begun += task.weight * known.get("progress", 0.0)
                self.tell(task, run.seed, known.get("curve", []))
        self._monitor.progress(min(1.0, (self._total - self._left + begun) / (self._total or 1)))


def _work(tasks: Sequence[Task]) -> float:
    return sum(task.weight * len(task.seeds) for task in tasks)


def _await_results(task: Task, sleep: Callable[[float], None] = time.sleep) -> OSError | None:
    """NFS shows another machine's new file only when its cache of the folder runs out."""
    waited = 0.0
    pause = 0.05
    while not all(run.shows_result() for run in task.runs):
        if waited > _SECONDS_TO_APPEAR:
            return OSError(
                f"a worker has finished {task.runs[0].path}, but its result does not show"
            )
        sleep(pause)
        waited = waited + pause
        pause = min(2 * pause, 3.0)
    return None
