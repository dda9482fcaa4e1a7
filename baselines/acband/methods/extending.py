"""A search that goes on when its budget is raised."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from baselines.acband.core.budgeted import BudgetedSearch, SearchResult
from baselines.acband.core.journal import Journal
from baselines.acband.core.search import Runner
from baselines.acband.core.task import SearchTask
from baselines.acband.methods.old_searches import begun_search
from baselines.acband.methods.registry import make_search, suitable_method
from baselines.settings.searches import search_name


def _budgeted_search(name: str, task: SearchTask, **options: Any) -> BudgetedSearch:
    search = make_search(name, task, **options)
    assert isinstance(search, BudgetedSearch)  # Only a task on seeds gets any other.
    return search


class ExtendableSearch:
    """A search, and after it a further one for each time that its budget was raised.

    Args:
        recorded: The settings of the journal that it is to go on with. Their method and their
            budget are the first stage's.
    """

    def __init__(
        self,
        task: SearchTask,
        method: str = "auto",
        recorded: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        self.budget = budget = task.budget
        self._task = task
        self._options = {k: v for k, v in options.items() if v is not None and v is not False}
        recorded = recorded or {}
        first_total = recorded.get(budget.unit, budget.total)
        first_budget = replace(budget, **{budget.unit: min(first_total, budget.total)})
        first_task = replace(task, budget=first_budget)
        name = search_name(method)
        if budget.is_timed and name != "random":
            self._options.pop("repeats", None)
        if name == "auto":
            name = recorded.get("method") or suitable_method(first_task, self._options)
        if name not in ("anytime", "guided"):  # Only these can be carried further.
            first_task = task
        search = _budgeted_search(name, first_task, **self._options)
        self.first = begun_search(name, first_task, recorded, self._options) or search
        self._current = self.first
        self._spent_before = 0.0

    @property
    def spent(self) -> float:
        return self._spent_before + self._current.spent

    def run(
        self,
        run: Runner,
        journal: Journal | None,
        later_instances: Mapping[float, Sequence[Any]] | None = None,
    ) -> SearchResult:
        """Run every stage. `later_instances` replace the task's, from a raised budget on."""
        if journal:
            self.first.resume(journal)
        totals = self._raised_totals(journal) if journal else []
        result = self.first.run_rounds(run, journal)
        for stage, total in enumerate(totals, start=1):
            if later_instances and total in later_instances:
                self._task = replace(self._task, instances=later_instances[total])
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
        self, before: SearchResult, stage: int, total: float, run: Runner, journal: Journal | None
    ) -> SearchResult:
        """Run the anytime search, from all runs so far and with their elites among its starts."""
        left = total - before.spent
        if self.budget.runs is None:
            budget = replace(self.budget, seconds=left)
        else:
            budget = replace(self.budget, runs=int(left))
        options = {k: v for k, v in self._options.items() if k != "repeats"}
        options["initial"] = [*before.elites[:2], *options.get("initial", ())]
        options["earlier"] = [*options.get("earlier", ()), *before.history]
        self._spent_before = before.spent
        self._current = _budgeted_search(
            "anytime", replace(self._task, budget=budget), stage=stage, **options
        )
        if journal:
            self._current.resume(journal)
        return _joined(before, self._current.run_rounds(run, journal, f"stage {stage}/"))


def _joined(before: SearchResult, after: SearchResult) -> SearchResult:
    """Join two stages. The later one's trials and arms are numbered on from the earlier one's."""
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
