"""Where tasks run, as `concurrent.futures` executors. The store, not they, gives resumption.

A pool cannot interrupt a task in another thread or on another machine, so a long task asks
`keep_going()` now and then.
"""

from __future__ import annotations

import math
import os
import sys
import threading
import time
import warnings
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator
from concurrent import futures
from contextvars import ContextVar
from typing import Any, TypeVar

import loky
import psutil

from baselines.garbage import collect_garbage_rarely

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_SECONDS_WITHOUT_WORKERS = 10.0
_TRIES = 3
_T = TypeVar("_T")

wanted_check: ContextVar[Callable[[], bool]] = ContextVar("wanted_check", default=lambda: True)
"""Set by whoever runs a task: says whether its result is still wanted."""


def keep_going() -> bool:
    return wanted_check.get()()


def call_cancellably(is_wanted: Callable[[], bool], function: Callable[..., _T], *args: Any) -> _T:
    token = wanted_check.set(is_wanted)
    try:
        return function(*args)
    finally:
        wanted_check.reset(token)


class WorkerDiedError(RuntimeError):
    """The process that ran a task is gone."""


class InProcess(futures.Executor):
    """Runs a task as it is submitted, for debuggers and for envs that cannot be sent away."""

    workers = 1

    def submit(self, fn: Callable[..., _T], /, *args: Any, **kwargs: Any) -> futures.Future[_T]:
        future: futures.Future[_T] = futures.Future()
        try:
            future.set_result(fn(*args, **kwargs))
        except Exception as error:
            future.set_exception(error)
        return future


def local_workers(wanted: int | None) -> int:
    """The number of local processes: by default, one for each core that we may use."""
    if wanted is not None and wanted < 1:
        raise ValueError(f"workers is {wanted}; it must be at least 1")
    return wanted or loky.cpu_count()


class Threads(futures.ThreadPoolExecutor):
    """Threads for tasks that wait for other processes. Shutting it down stops them."""

    def __init__(self, workers: int | None = None) -> None:
        self.workers = local_workers(workers)
        self._open = True
        super().__init__(self.workers)

    def submit(self, fn: Callable[..., _T], /, *args: Any) -> futures.Future[_T]:  # type: ignore[override]
        return super().submit(call_cancellably, lambda: self._open, fn, *args)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        self._open = False
        super().shutdown(wait, cancel_futures=True)


def _start_worker(parent: int) -> None:
    collect_garbage_rarely()
    _follow_parent(parent)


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


class Local(Threads):
    """Processes. Each is a pool of its own, so that one that dies fails only its own task."""

    def __init__(self, workers: int | None = None) -> None:
        super().__init__(workers)
        self._pools: dict[int, Any] = {}
        self._changing = threading.Lock()

    def submit(self, fn: Callable[..., _T], /, *args: Any) -> futures.Future[_T]:  # type: ignore[override]
        return super().submit(self._in_own_process, fn, args)

    def _in_own_process(self, fn: Callable[..., _T], args: tuple[Any, ...]) -> _T:
        thread = threading.get_ident()
        try:
            with self._changing:
                if not self._open:
                    raise futures.CancelledError
                if thread not in self._pools:
                    self._pools[thread] = loky.ProcessPoolExecutor(
                        1, initializer=_start_worker, initargs=(os.getpid(),), env=_ONE_THREAD
                    )
                future = self._pools[thread].submit(fn, *args)
            return future.result()
        except loky.BrokenProcessPool:
            with self._changing:
                if broken := self._pools.pop(thread, None):
                    broken.shutdown(kill_workers=True)
            raise WorkerDiedError("its worker process died (a crash, or out of memory)") from None

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        with self._changing:
            self._open = False
            while self._pools:
                self._pools.popitem()[1].shutdown(kill_workers=True)
        super().shutdown(wait)


def _on_dask_worker(fn: Callable[..., _T], *args: Any) -> _T:
    from distributed import get_worker

    worker = get_worker()
    key = worker.get_current_task()

    def still_wanted() -> bool:
        # When its client has gone, Dask marks a running task, and lets it run.
        return getattr(worker.state.tasks.get(key), "state", "cancelled") != "cancelled"

    return call_cancellably(still_wanted, fn, *args)


class Dask(futures.Executor):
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
        self._executor = self._client.get_executor(pure=False)
        # Workers may still be queueing. Too high a guess only makes the stacks smaller.
        self.workers = workers or sum(self._client.nthreads().values()) or 64
        self._closed = threading.Event()
        threading.Thread(target=self._watch_workers, args=(address,), daemon=True).start()

    def _watch_workers(self, address: str) -> None:
        while not self._closed.wait(_SECONDS_WITHOUT_WORKERS):
            try:
                if not self._client.nthreads():
                    warnings.warn(f"{address} has no workers; waiting for some", stacklevel=1)
            except Exception:  # The scheduler is gone, which the futures report.
                return

    def submit(self, fn: Callable[..., _T], /, *args: Any) -> futures.Future[_T]:  # type: ignore[override]
        return self._executor.submit(_on_dask_worker, fn, *args)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        self._closed.set()
        self._client.close()


Executor = InProcess | Threads | Dask


def open_executor(
    workers: int | None, scheduler: str | None = None, local: type[Threads] | None = None
) -> Executor:
    """Open an executor: Dask's, if there is a scheduler.

    Otherwise one worker is this process, and several are processes of their own, unless `local`
    says what they are.
    """
    if scheduler:
        return Dask(scheduler, workers)
    if local is None and workers == 1:
        return InProcess()
    return (local or Local)(workers)


class Tries:
    """Counts the accidents of each piece of work."""

    def __init__(self) -> None:
        self._made: Counter[Hashable] = Counter()

    def allow_another(self, work: Hashable) -> bool:
        self._made[work] += 1
        return self._made[work] < _TRIES


def _error_of(future: futures.Future) -> BaseException | None:
    """Return a finished future's error. Each executor has its own way to say that a worker died."""
    if future.cancelled():
        raise ConnectionError("the Dask scheduler is gone; the same command carries on")
    error = future.exception()
    if type(error).__name__ == "KilledWorker" or isinstance(error, futures.BrokenExecutor):
        return WorkerDiedError("it killed the workers that ran it")
    return error


def completed(
    executor: futures.Executor,
    waiting: deque[Any],
    tick: Callable[[], None] = lambda: None,
    at_once: float = math.inf,
) -> Iterator[tuple[Any, Any]]:
    """Make the waiting calls, and yield each as it ends, with its value or its error.

    The caller may change `waiting` in between. `tick` runs about once a second.
    """
    running: dict[futures.Future, Any] = {}

    def tick_and_go_on() -> bool:
        tick()
        return True

    while waiting or running:
        while waiting and len(running) < at_once:
            call = waiting.popleft()
            future = call_cancellably(tick_and_go_on, executor.submit, call)
            running[future] = call
            if future.done():
                break
        # With a timeout, so that Ctrl-C is noticed.
        for future in futures.wait(running, 1.0, futures.FIRST_COMPLETED).done:
            yield running.pop(future), _error_of(future) or future.result()
        tick()
