"""Running trials through a cost function, on any executor."""

from __future__ import annotations

import inspect
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from dataclasses import dataclass
from typing import Any

from baselines.acband.core.outcomes import Failed
from baselines.acband.core.search import Search, Stream, Trial
from baselines.executors import InProcess, completed
from baselines.settings.errors import describe_error

_FURTHER_ARGUMENTS = ("seed", "trial")
_UNKNOWN_WORKERS = 256


class AbortError(RuntimeError):
    """Raised by a cost function to stop the whole search."""


@dataclass(frozen=True)
class _Returned:
    cost: Any
    seconds: float


@dataclass(eq=False)
class _Call:
    cost: Callable[..., Any]
    trial: Trial
    further: Sequence[str]

    def __call__(self) -> Any:
        trial = self.trial
        cap = () if trial.cap is None else (trial.cap,)
        offered = {"seed": trial.seed, "trial": trial}
        started = time.monotonic()
        try:
            cost = self.cost(
                trial.config, trial.instance, *cap, **{k: offered[k] for k in self.further}
            )
        except (AbortError, futures.CancelledError):
            raise
        except Exception as error:
            return Failed(describe_error(error), accident=True, seconds=time.monotonic() - started)
        return _Returned(cost, time.monotonic() - started)


class Calls(Stream):
    """A runner for a cost function. `on_result` sees each trial and its cost before the search."""

    def __init__(
        self,
        cost: Callable[..., Any],
        executor: futures.Executor,
        seeded: bool = True,
        on_result: Callable[[Trial, Any], None] = lambda *_: None,
    ) -> None:
        self._cost = cost
        self._executor = executor
        self._on_result = on_result
        self.seconds: dict[Trial, float] = {}
        """How long each call took."""
        try:
            # A parameter named `seed` in the second place is the instance.
            names = list(inspect.signature(cost).parameters)[2:] if seeded else []
        except (TypeError, ValueError):
            names = []
        self._further = [name for name in _FURTHER_ARGUMENTS if name in names]

    def _capacity(self) -> int:
        """Keep so few calls open that an outage can stop the rest, yet no worker waits."""
        if isinstance(self._executor, InProcess):
            return 1
        return 2 * getattr(self._executor, "workers", _UNKNOWN_WORKERS)

    def stream(
        self, trials: Sequence[Trial], more: Callable[[], Sequence[Trial]], search: Search | None
    ) -> Iterator[tuple[Trial, Any]]:
        waiting = deque(_Call(self._cost, trial, self._further) for trial in trials)
        for call, ending in completed(self._executor, waiting, at_once=self._capacity()):
            cost = ending
            if isinstance(ending, _Returned):
                cost = ending.cost
                self.seconds[call.trial] = ending.seconds
            if isinstance(cost, AbortError | KeyboardInterrupt):
                raise cost
            self._on_result(call.trial, cost)
            yield call.trial, cost
            waiting += (_Call(self._cost, trial, self._further) for trial in more())
            if search and search.interrupted:
                waiting.clear()
