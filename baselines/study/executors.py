"""Where tasks run: local processes, or a Dask cluster. The store, not they, gives resumption."""

from __future__ import annotations

import os
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from concurrent import futures
from dataclasses import dataclass
from typing import Any

import loky
import psutil

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class WorkerDiedError(RuntimeError):
    """The process that ran a task is gone."""


@dataclass(frozen=True)
class Done:
    task: Any
    value: Any = None
    error: BaseException | None = None


class Executor(ABC):
    """Runs callables that take no arguments."""

    workers: int

    @abstractmethod
    def submit(self, task: Callable[[], Any]) -> None: ...

    @abstractmethod
    def collect(self, timeout: float) -> list[Done]:
        """The tasks that have ended, after waiting up to `timeout` seconds for one."""

    @abstractmethod
    def close(self) -> None:
        """Stop all tasks."""

    def __enter__(self) -> Executor:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class InProcess(Executor):
    """One task at a time in the calling process, for debuggers and tests."""

    workers = 1

    def __init__(self) -> None:
        self._waiting: deque[Callable[[], Any]] = deque()

    def submit(self, task: Callable[[], Any]) -> None:
        self._waiting.append(task)

    def collect(self, timeout: float) -> list[Done]:
        task = self._waiting.popleft()
        try:
            return [Done(task, task())]
        except Exception as error:
            return [Done(task, error=error)]

    def close(self) -> None:
        self._waiting.clear()


def _follow_parent(parent: int) -> None:
    """A worker must not train on, holding its locks, after its parent has been killed."""
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent and psutil.pid_exists(parent):
            time.sleep(0.2)
        os._exit(1)

    # On Windows a venv's launcher stands between parent and child.
    if sys.platform != "win32":
        threading.Thread(target=watch, daemon=True).start()


def local_workers(wanted: int | None) -> int:
    """The number of local processes: by default, one for each core that we may use."""
    if wanted is not None and wanted < 1:
        raise ValueError(f"workers is {wanted}; it must be at least 1")
    return wanted or loky.cpu_count()


class Local(Executor):
    """Each worker is a pool of its own, so that one that dies fails only its own task."""

    def __init__(self, workers: int | None = None) -> None:
        self.workers = local_workers(workers)
        self._waiting: deque[Callable[[], Any]] = deque()
        self._idle: list[Any] = []
        self._running: dict[futures.Future, tuple[Any, Any]] = {}

    def submit(self, task: Callable[[], Any]) -> None:
        self._waiting.append(task)
        self._start()

    def _start(self) -> None:
        while self._waiting and len(self._running) < self.workers:
            pool = self._idle.pop() if self._idle else self._new_pool()
            try:
                future = pool.submit(self._waiting[0])
            except loky.BrokenProcessPool:  # It died while idle.
                continue
            self._running[future] = (self._waiting.popleft(), pool)

    @staticmethod
    def _new_pool() -> Any:
        return loky.ProcessPoolExecutor(
            1, initializer=_follow_parent, initargs=(os.getpid(),), env=_ONE_THREAD
        )

    def collect(self, timeout: float) -> list[Done]:
        ended, _ = futures.wait(self._running, timeout, futures.FIRST_COMPLETED)
        results = []
        for future in ended:
            task, pool = self._running.pop(future)
            error = future.exception()
            if isinstance(error, loky.BrokenProcessPool):
                pool.shutdown(kill_workers=True)
                error = WorkerDiedError("its worker process died (a crash, or out of memory)")
            else:
                self._idle.append(pool)
            results.append(Done(task, None if error else future.result(), error))
        self._start()
        return results

    def close(self) -> None:
        self._waiting.clear()
        for pool in [*self._idle, *(pool for _, pool in self._running.values())]:
            pool.shutdown(kill_workers=True)
        self._idle, self._running = [], {}


def _call(task: Callable[[], Any]) -> Any:
    return task()


class Dask(Executor):
    """Tasks of a lost worker go to another, which carries on from their checkpoints."""

    def __init__(self, address: str, workers: int | None = None) -> None:
        try:
            import distributed
        except ImportError:
            raise ValueError(
                'a scheduler needs Dask: run `pip install ".[cluster]"` in the checkout'
            ) from None
        try:
            self._client = distributed.Client(address, timeout=15, set_as_default=False)
        except OSError as error:
            raise ValueError(f"no Dask scheduler answers at {address}: {error}") from None
        # Workers may still be queueing. Too high a guess only makes the stacks smaller.
        self.workers = workers or sum(self._client.nthreads().values()) or 64
        self._running: dict[Any, Any] = {}

    def submit(self, task: Callable[[], Any]) -> None:
        self._running[self._client.submit(_call, task, pure=False)] = task

    def collect(self, timeout: float) -> list[Done]:
        from distributed import KilledWorker

        deadline = time.monotonic() + timeout
        while not (ended := [future for future in self._running if future.done()]):
            if time.monotonic() > deadline:
                break
            time.sleep(0.05)
        results = []
        for future in ended:
            # A lost scheduler is no fault of the run, and must not be recorded as one.
            if future.cancelled():
                raise ConnectionError("the Dask scheduler is gone; the same command carries on")
            task = self._running.pop(future)
            try:
                results.append(Done(task, future.result()))
            except KilledWorker:
                results.append(Done(task, error=WorkerDiedError("it killed several Dask workers")))
            except Exception as error:
                results.append(Done(task, error=error))
        return results

    def close(self) -> None:
        self._client.close()
