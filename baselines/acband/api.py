"""`configure`: any of the searches on a Python function."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from concurrent import futures
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from baselines.acband.core.budget import Budget
from baselines.acband.core.budgeted import BudgetedSearch, SearchResult
from baselines.acband.core.calls import Calls
from baselines.acband.core.journal import Journal, recorded_settings
from baselines.acband.core.task import SearchTask
from baselines.acband.methods import capsandruns
from baselines.acband.methods.extending import ExtendableSearch
from baselines.acband.methods.registry import (
    TABLE_METHODS,
    method_name,
)
from baselines.executors import open_executor
from baselines.formats import fingerprints
from baselines.spaces.configurations import Space


def _budget(
    runs: int | None, seconds: float | None, cutoff: float | None, penalty: float
) -> Budget:
    if runs is None and seconds is not None and cutoff is None:
        raise ValueError("a budget of seconds needs a cutoff: the longest that one run may take")
    return Budget(runs, seconds, cutoff, penalty)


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
    method: str = "auto",
    **options: Any,
) -> BudgetedSearch:
    """The search of `configure`, to drive yourself with `ask` and `tell` until it is `done`."""
    budget = _budget(runs, seconds, cutoff, penalty)
    task = SearchTask(space, instances, budget, seed, default, delta)
    return ExtendableSearch(task, method, repeats=repeats, **options).first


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
    accept_changes: bool = False,
    workers: int = 1,
    scheduler: str | None = None,
    executor: futures.Executor | None = None,
    delta: float = 0.05,
    repeats: int | None = None,
    penalty: float = 1.0,
    method: str = "auto",
    **options: Any,
) -> SearchResult:
    """Find the configuration with the lowest mean cost, within a budget that is never exceeded.

    The result does not depend on the number of workers, or on the order in which they finish.

    Args:
        cost: `cost(config, instance)` under `runs`. Under `seconds`, `cost(config, instance, cap)`
            gives the runtime, or `math.inf` if the run reached its cap. If it has a further
            parameter `seed`, it gets one. NaN is a failure. An exception is an accident: it is
            charged to the budget, tried once more, and then ranked last.
        space: A `ConfigurationSpace` or a list. The model reads a list of mappings; any other
            list is searched without a model.
        instances: Used in a random order, and again once all have been used.
        runs: The budget, where the cost is not a runtime.
        seconds: The budget, as the sum of all runtimes.
        cutoff: The longest that one run may take.
        default: A configuration to try first. It wins ties.
        journal: A file that records every proposal and run; the same call again carries on,
            also with a higher budget.
        accept_changes: Go on with a journal although the cost's code or the instances have changed.
        workers: Processes. With 1, `cost` runs in this one.
        scheduler: The address of a Dask scheduler to run on.
        executor: Any `concurrent.futures` executor to run on. It is left open.
        delta: The chance with which the result's `alpha` may fail to hold.
        repeats: Under `runs`, the instances that every new configuration plays.
        penalty: Under `seconds`, how many times the cutoff a run that reaches it counts. The
            default is 1 here, and 10 for `candid configure`.
        method: `anytime`, `guided`, `ac-band`, `random`, `hyperband` or `coup`; on a recorded
            table also `car++` or `icar`, which need no budget. `auto` is `anytime` or `guided`.
        options: The method's own, such as `initial`, `earlier` and `deterministic` of `anytime`.
    """
    if method_name(method) in TABLE_METHODS:
        if cutoff is None or runs or seconds or journal:
            raise ValueError(f"{method} takes a cutoff, and no budget or journal")
        options = {"failure": delta, **options}
        return capsandruns.replay(
            method_name(method), cost, space, instances, cutoff, seed, **options
        )
    budget = _budget(runs, seconds, cutoff, penalty)
    task = SearchTask(space, instances, budget, seed, default, delta)
    recorded = recorded_settings(Path(journal)) if journal else None
    search = ExtendableSearch(task, method, recorded, repeats=repeats, **options)
    if executor is None:
        pool: Any = open_executor(None if scheduler else workers, scheduler)
    else:
        pool = nullcontext(executor)
    record: Any = nullcontext()
    if journal:
        fingerprint = fingerprints.of_cost(cost)
        fingerprint["the set of instances"] = fingerprints.of_instances(instances)
        record = Journal(journal, search.first.describe(), fingerprint, accept_changes)
    with pool as opened_pool, record as opened_journal:
        result = search.run(Calls(cost, opened_pool), opened_journal)
    if caveat := result.caveat():
        warnings.warn(caveat, stacklevel=2)
    return result
