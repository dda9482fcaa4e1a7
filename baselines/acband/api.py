"""`configure`: any of the searches on a Python function."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ConfigSpace import ConfigurationSpace

from baselines.acband.core import comparison, instance_sets
from baselines.acband.core.budget import Budget
from baselines.acband.core.budgeted import BudgetedSearch, SearchResult
from baselines.acband.core.calls import Calls
from baselines.acband.core.journal import Journal, recorded_settings
from baselines.acband.core.replay import Replay
from baselines.acband.core.task import SearchTask
from baselines.acband.core.validation import Scores, TestInstances, Validation, named_sets
from baselines.acband.methods import capsandruns
from baselines.acband.methods.extending import ExtendableSearch
from baselines.display import Part
from baselines.executors import open_executor
from baselines.formats import fingerprints
from baselines.formats.plain import plain
from baselines.settings.searches import TABLE_SEARCHES, search_name
from baselines.spaces.configurations import Space

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class TestedResult(SearchResult, comparison.Tested):
    """A search's result, with its incumbent measured against the default on any test sets."""

    test_sets: dict[str, Scores] = field(default_factory=dict)

    def _parts(self) -> Iterator[Part]:
        yield from super()._parts()
        if self.test_sets:
            yield from comparison.findings(self.test_sets, "incumbent", "The incumbent")
            yield comparison.sets_table(comparison.groups_of(self.test_sets), "incumbent")

    def _figures(self) -> Iterator[Figure]:
        from matplotlib.figure import Figure

        finished = [(t, cost) for t, cost in self.history if isinstance(cost, float)]
        if not finished:
            return
        figure = Figure(figsize=(6, 3), layout="constrained")
        axes = figure.subplots()
        incumbent = plain(self.incumbent)
        own = [(t, cost) for t, cost in finished if plain(t.config) == incumbent]
        for label, colour, runs in (("a run", "0.7", finished), ("the incumbent", "#D55E00", own)):
            points = [trial.id + 1 for trial, _ in runs], [cost for _, cost in runs]
            axes.plot(*points, ".", color=colour, label=label)
        costs = [cost for _, cost in finished]
        axes.set(xlabel="run", ylabel="cost")
        axes.set_yscale("log" if 0 < 20 * min(costs) < max(costs) else "linear")
        figure.legend(loc="outside lower center", ncols=2, frameon=False)
        yield figure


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
    """Make the search of `configure`, to drive with `ask` and `tell` until it is `done`."""
    budget = _budget(runs, seconds, cutoff, penalty)
    task = SearchTask(space, instances, budget, seed, default, delta)
    return ExtendableSearch(task, method, repeats=repeats, **options).first


def configure(
    cost: Callable[..., Any],
    space: Space,
    instances: Sequence[Any],
    *,
    test_instances: TestInstances = (),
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
) -> TestedResult:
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
        test_instances: Instances on which to compare the incumbent with the default, or a mapping
            from names to several such sets. These runs come on top of the budget.
        runs: The budget, where the cost is not a runtime.
        seconds: The budget, as the sum of all runtimes.
        cutoff: The longest that one run may take.
        default: A configuration to try first. It wins ties.
        journal: A file that records every proposal and run; the same call again carries on,
            also with a higher budget. To notice a changed cost, each call repeats up to three
            runs, on top of the budget.
        accept_changes: Go on with a journal although the cost has changed, or instances were
            edited or added.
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
    test_sets = named_sets(test_instances)
    if search_name(method) in TABLE_SEARCHES:
        if cutoff is None or runs or seconds or journal or test_sets:
            raise ValueError(f"{method} takes a cutoff, and no budget, journal or test instances")
        options = {"failure": delta, **options}
        name = search_name(method)
        found = capsandruns.replay(name, cost, space, instances, cutoff, seed, **options)
        return TestedResult(**vars(found))
    budget = _budget(runs, seconds, cutoff, penalty)
    task = SearchTask(space, instances, budget, seed, default, delta)
    baseline = _baseline(task) if test_sets else None
    path = Path(journal) if journal else None
    stages = instance_sets.TrainingSets(instances, path)
    recorded = recorded_settings(path) if path else None
    first_task = replace(task, instances=stages.first)
    search = ExtendableSearch(first_task, method, recorded, repeats=repeats, **options)
    with ExitStack() as stack:
        pool = executor or stack.enter_context(
            open_executor(None if scheduler else workers, scheduler)
        )
        calls = Calls(cost, pool)
        record = replay = None
        if path:
            record = stack.enter_context(
                _journal(path, search, cost, instances, test_sets, accept_changes)
            )
            stages.record(record, budget)
            replay = Replay(calls, record, repeats=options.get("deterministic") or None)
            search.first.resume(record)
            replay.check(search.first.recall(record) if record.outcomes else [])
        found = search.run(replay or calls, record, stages.later)
        if replay:
            replay.take_probes()
        scores = {}
        if test_sets and found.incumbent is not None and not found.interrupted:
            both = {"default": baseline, "incumbent": found.incumbent}
            scores = Validation(test_sets, cutoff, penalty).run(both, calls, record)
    setbacks = comparison.setbacks(comparison.groups_of(scores), "incumbent", "The incumbent")
    for caveat in filter(None, [found.caveat(), *setbacks]):
        warnings.warn(caveat, stacklevel=2)
    return TestedResult(**vars(found), test_sets=scores)


def _baseline(task: SearchTask) -> Any:
    """Return the configuration that the incumbent is tested against."""
    if task.default is not None:
        return task.default
    if not isinstance(task.space, ConfigurationSpace):
        raise ValueError("test_instances compare the incumbent with a default; give default=")
    return task.space.get_default_configuration()


def _journal(
    path: Path,
    search: ExtendableSearch,
    cost: Callable[..., Any],
    instances: Sequence[Any],
    test_sets: dict[str, Sequence[Any]],
    accept_changes: bool,
) -> Journal:
    fingerprint = instance_sets.of_test_sets(test_sets)
    fingerprint["the set of instances"] = fingerprints.of_instances(instances)

    def state() -> dict[str, str]:
        in_folders = instance_sets.of_folders([instances, *test_sets.values()])
        return {**fingerprints.of_code(cost), **in_folders}

    return Journal(path, search.first.describe(), fingerprint, accept_changes, state)
