"""Running tasks to their end; one that fails does not stop the rest."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence

from baselines.messages import describe_error
from baselines.study.executors import Executor, WorkerDiedError
from baselines.study.store import RunFolder
from baselines.study.tasks import Task

OnProgress = Callable[[float], None]
"""Called with the share of the work that is done."""


def run_tasks(
    tasks: Sequence[Task], executor: Executor, on_progress: OnProgress | None = None
) -> Iterator[tuple[Task, BaseException | None]]:
    """Yield each task as it ends, with its error if it had one."""
    pending = list(tasks)
    retried = []
    total = _work(tasks)
    for task in tasks:
        executor.submit(task)
    while pending:
        for done in executor.collect(timeout=1.0):
            pending.remove(done.task)
            first_death = isinstance(done.error, WorkerDiedError) and done.task not in retried
            if first_death or (done.error and len(done.task.seeds) > 1):
                # Find the seed at fault, if any; the others carry on from their checkpoints.
                retried.append(done.task)
                for task in done.task.one_by_one():
                    pending.append(task)
                    executor.submit(task)
                continue
            if done.error:
                with contextlib.suppress(OSError):  # The error may be a full disk.
                    done.task.runs[0].write_error(describe_error(done.error))
            yield done.task, done.error
        if on_progress:
            # Tasks start in order, so only the first few can have made progress.
            started = pending[: 2 * executor.workers]
            begun = sum(task.weight * _share_done(run) for task in started for run in task.runs)
            on_progress((total - _work(pending) + begun) / total)


def _work(tasks: Sequence[Task]) -> float:
    return sum(task.weight * len(task.seeds) for task in tasks)


def _share_done(run: RunFolder) -> float:
    return (run.progress() or {}).get("progress", 0.0)
