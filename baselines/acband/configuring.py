"""`configure`: the guided search on a Python function."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from baselines.acband.guided import GuidedResult, GuidedSearch, RunsSearch
from baselines.acband.runtime import RuntimeSearch
from baselines.acband.sampling import Space
from baselines.acband.search import Runner, Trial
from baselines.executors import Dask, InProcess, Local, WorkerDiedError, completed


class AbortError(RuntimeError):
    """Raised by a cost function to stop the whole search."""


def configurator(
    space: Space,
    instances: Sequence[Any],
    *,
    runs: int | None = None,
    seconds: float | None = None,
    cutoff: float | None = None,
    seed: int = 0,
    default: Any = None,
    delta: float = 0.05,
    repeats: int | None = None,
    penalty: float = 1.0,
) -> GuidedSearch:
    """The search of `configure`, to drive yourself with `ask` and `tell` until it is `done`."""
    if (runs is None) == (seconds is None):
        raise ValueError("give the budget as runs (for a cost) or as seconds (for a runtime)")
    if runs is not None:
        if cutoff is not None:
            raise ValueError("a cutoff goes with a budget of seconds, not of runs")
        return RunsSearch(space, instances, runs, seed, default, delta, repeats)
    if cutoff is None or seconds is None:
        raise ValueError("a budget of seconds needs a cutoff: the longest that one run may take")
    return RuntimeSearch(space, instances, cutoff, seconds, seed, default, delta, penalty)


@dataclass(eq=False)
class _Call:
    cost: Callable[..., Any]
    trial: Trial
    takes_seed: bool

    def __call__(self) -> Any:
        trial = self.trial
        cap = () if trial.cap is None else (trial.cap,)
        seed = {"seed": trial.seed} if self.takes_seed else {}
        return self.cost(trial.config, trial.instance, *cap, **seed)


def runner(cost: Callable[..., Any], executor: futures.Executor, seeded: bool = True) -> Runner:
    """Calls `cost` for each trial. A run whose worker is lost gets one more try."""
    try:
        # A parameter named `seed` in the second place is the instance.
        takes_seed = seeded and "seed" in list(inspect.signature(cost).parameters)[2:]
    except (TypeError, ValueError):
        takes_seed = False

    def run(trials: Sequence[Trial]) -> Iterator[tuple[Trial, Any]]:
        retried: set[_Call] = set()

        def again(call: _Call, error: BaseException) -> list[_Call] | None:
            if isinstance(error, AbortError | KeyboardInterrupt):
                raise error
            if not isinstance(error, WorkerDiedError) or call in retried:
                return None
            retried.add(call)
            return [call]

        calls = [_Call(cost, trial, takes_seed) for trial in trials]
        return ((call.trial, value) for call, value in completed(executor, calls, again))

    return run


def configure(
    cost: Callable[..., Any],
    space: Space,
    instances: Sequence[Any],
    *,
    runs: int | None = None,
    seconds: float | None = None,
    cutoff: float | None = None,
    seed: int = 0,
    default: Any = None,
    journal: str | Path | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    executor: futures.Executor | None = None,
    delta: float = 0.05,
    repeats: int | None = None,
    penalty: float = 1.0,
) -> GuidedResult:
    """Find the configuration with the lowest mean cost, within a budget that is never exceeded.

    The result does not depend on the number of workers, or on the order in which they finish.

    Args:
        cost: `cost(config, instance)` under `runs`. Under `seconds`, `cost(config, instance, cap)`
            gives the runtime, or `math.inf` if the run reached its cap. If it has a further
            parameter `seed`, it gets one. NaN is a failure; an exception is one for now, and is
            tried again by a rerun.
        space: A `ConfigurationSpace` or a list. The model reads a list of mappings; any other
            list is searched without a model.
        instances: Used in a random order, and again once all have been used.
        runs: The budget, where the cost is not a runtime.
        seconds: The budget, as the sum of all runtimes.
        cutoff: The longest that one run may take.
        default: A configuration to try first. It wins ties.
        journal: A file that records every proposal and run; the same call again carries on.
        workers: Processes. With 1, `cost` runs in this one.
        scheduler: The address of a Dask scheduler to run on.
        executor: Any `concurrent.futures` executor to run on. It is left open.
        delta: The chance with which the result's `alpha` may fail to hold.
        repeats: Under `runs`, the instances that every new configuration plays.
        penalty: Under `seconds`, how many times the cutoff a run that reaches it counts.
    """
    budget = {"runs": runs, "seconds": seconds, "cutoff": cutoff, "repeats": repeats}
    options: dict[str, Any] = {**budget, "default": default, "delta": delta, "penalty": penalty}
    search = configurator(space, instances, seed=seed, **options)
    pool: Any = nullcontext(executor)
    if executor is None:
        pool = Dask(scheduler) if scheduler else InProcess() if workers == 1 else Local(workers)
    with pool as opened:
        return search.run_with_file(runner(cost, opened), journal)
