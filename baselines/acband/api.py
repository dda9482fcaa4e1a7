"""`configure`: any of the searches on a Python function."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent import futures
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from baselines.acband.core.budget import Budget
from baselines.acband.core.budgeted import BudgetedSearch, GuidedResult
from baselines.acband.core.calls import Calls
from baselines.acband.core.journal import Journal, recorded_settings
from baselines.acband.core.search import Runner
from baselines.acband.methods import capsandruns
from baselines.acband.methods.candidates import check_space
from baselines.acband.methods.registry import (
    TABLE_METHODS,
    make_search,
    method_name,
    suitable_method,
)
from baselines.executors import Dask, InProcess, Local
from baselines.spaces.configurations import Space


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
    budget = Budget(runs, seconds, cutoff, penalty)
    return StagedSearch(
        space, instances, budget, seed, default, delta, method, repeats=repeats, **options
    ).first


class StagedSearch:
    """A search, and after it a further one for each time that its budget was raised.

    Args:
        recorded: The settings of the journal that it is to go on with. Their method and their
            budget are the first stage's.
    """

    def __init__(
        self,
        space: Space,
        instances: Sequence[Any],
        budget: Budget,
        seed: int = 0,
        default: Any = None,
        delta: float = 0.05,
        method: str = "auto",
        recorded: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        check_space(space)
        self.budget = budget
        self._task = space, instances
        self._start = seed, default, delta
        self._options = {k: v for k, v in options.items() if v is not None and v is not False}
        if budget.is_timed:
            self._options.pop("repeats", None)
        recorded = recorded or {}
        first_total = recorded.get(budget.unit, budget.total)
        first_budget = replace(budget, **{budget.unit: min(first_total, budget.total)})
        name = method_name(method)
        if name == "auto":
            name = recorded.get("method") or suitable_method(space, first_budget, self._options)
        if name not in ("anytime", "guided"):  # Only these can be carried further.
            first_budget = budget
        self.first = make_search(
            name, space, instances, first_budget, *self._start, **self._options
        )
        self._current = self.first
        self._spent_before = 0.0

    @property
    def spent(self) -> float:
        return self._spent_before + self._current.spent

    def run(self, run: Runner, journal: Journal | None) -> GuidedResult:
        if journal:
            self.first.resume(journal)
        totals = self._raised_totals(journal) if journal else []
        result = self.first.run_rounds(run, journal)
        for stage, total in enumerate(totals, start=1):
            if not result.interrupted:
                result = self._go_further(result, stage, total, run, journal)
        return result

    def _raised_totals(self, journal: Journal) -> list[float]:
        totals = list(journal.notes.get("raised budgets", []))
        highest = max([self.first.budget.total, *totals])
        if self.budget.total < highest:
            raise ValueError(
                f"{journal.path} has a budget of {highest:g} {self.budget.unit}, "
                "which can only be raised"
            )
        if self.budget.total > highest:
            totals.append(self.budget.total)
            journal.note("raised budgets", totals)
        return totals

    def _go_further(
        self, before: GuidedResult, stage: int, total: float, run: Runner, journal: Journal | None
    ) -> GuidedResult:
        """The anytime search, from all runs so far and with their elites among its starts."""
        left = total - before.spent
        if self.budget.is_timed:
            budget = replace(self.budget, seconds=left)
        else:
            budget = replace(self.budget, runs=int(left))
        options = {k: v for k, v in self._options.items() if k != "repeats"}
        options["initial"] = [*before.elites[:2], *options.get("initial", ())]
        options["earlier"] = [*options.get("earlier", ()), *before.history]
        self._spent_before = before.spent
        self._current = make_search(
            "anytime", *self._task, budget, *self._start, stage=stage, **options
        )
        if journal:
            self._current.resume(journal)
        return _joined(before, self._current.run_rounds(run, journal, f"stage {stage}/"))


def _joined(before: GuidedResult, after: GuidedResult) -> GuidedResult:
    """The later stage's trials and arms are numbered on from the earlier one's."""
    trials = len(before.history)
    arms = 1 + max((trial.arm for trial, _ in before.history), default=-1)
    history = [
        (
            replace(
                t,
                id=t.id + trials,
                arm=t.arm + arms,
                repeats=None if t.repeats is None else t.repeats + trials,
            ),
            outcome,
        )
        for t, outcome in after.history
    ]
    has_answer = after.arm is not None and bool(after.history)
    return replace(
        after if has_answer else before,
        arm=arms + (after.arm or 0) if has_answer else before.arm,
        history=before.history + history,
        spent=before.spent + after.spent,
        screening=before.screening
        + [(before.spent + s, arms + a, c) for s, a, c in after.screening],
        trajectory=before.trajectory + [(before.spent + s, c) for s, c in after.trajectory[1:]],
        unsound=before.unsound + after.unsound,
        interrupted=after.interrupted,
    )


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
    method: str = "auto",
    **options: Any,
) -> GuidedResult:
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
        workers: Processes. With 1, `cost` runs in this one.
        scheduler: The address of a Dask scheduler to run on.
        executor: Any `concurrent.futures` executor to run on. It is left open.
        delta: The chance with which the result's `alpha` may fail to hold.
        repeats: Under `runs`, the instances that every new configuration plays.
        penalty: Under `seconds`, how many times the cutoff a run that reaches it counts.
        method: `anytime`, `guided`, `ac-band`, `hyperband` or `coup`; on a recorded table also
            `car++` or `icar`, which need no budget. `auto` is `anytime` or `guided`, as suits.
        options: The method's own, such as `initial`, `earlier` and `deterministic` of `anytime`.
    """
    if method_name(method) in TABLE_METHODS:
        if cutoff is None or runs or seconds or journal:
            raise ValueError(f"{method} takes a cutoff, and no budget or journal")
        options = {"failure": delta, **options}
        return capsandruns.replay(
            method_name(method), cost, space, instances, cutoff, seed, **options
        )
    budget = Budget(runs, seconds, cutoff, penalty)
    recorded = recorded_settings(Path(journal)) if journal else None
    search = StagedSearch(
        space, instances, budget, seed, default, delta, method, recorded, repeats=repeats, **options
    )
    pool: Any = nullcontext(executor)
    if executor is None:
        pool = Dask(scheduler) if scheduler else InProcess() if workers == 1 else Local(workers)
    record = Journal(journal, search.first.describe()) if journal else nullcontext()
    with pool as opened_pool, record as opened_journal:
        result = search.run(Calls(cost, opened_pool), opened_journal)
    if caveat := result.caveat():
        warnings.warn(caveat, stacklevel=2)
    return result
