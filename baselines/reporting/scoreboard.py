"""The scoreboard: methods by tasks, with published results as cited rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from baselines.reporting.markup import PaperTable, Rows
from baselines.reporting.numerals import counted, number, score_text
from baselines.reporting.overview import without_optimum
from baselines.reporting.results import FINISHED, Series
from baselines.reporting.scores import Standing, Task, budget_of, optimum_note, standings, tasks_of
from baselines.reporting.verdicts import Verdicts
from baselines.settings.metrics import RETURN
from baselines.study.published import Published

_AGGREGATES = ("mean score", "95% CI", "rank", "mean rank")
_OTHER_BUDGET = "‡"
_LIMITED_OPTIMUM = "§"
_TASKS_IN_A_NARROW_TABLE = 4


@dataclass(frozen=True)
class Scoreboard:
    verdicts: Verdicts
    tasks: list[Task]
    """The tasks that have scores."""
    others: list[Task]
    """The tasks whose optimum or best constant is unknown."""

    @cached_property
    def standings(self) -> list[Standing]:
        return standings(self.tasks)

    @cached_property
    def cited(self) -> dict[str, dict[str, Published]]:
        """The published results, by their label and then by the task's title."""
        rows: dict[str, dict[str, Published]] = {}
        for task in self.tasks:
            for result in task.published:
                rows.setdefault(result.label, {})[task.title] = result
        return rows

    def frame(self) -> pd.DataFrame:
        """Return the mean scores, with a row for each method and a column for each task."""
        means = {
            row.label: {task: seeds.mean() for task, seeds in row.scores.items() if len(seeds)}
            for row in self.standings
        }
        titles = [task.title for task in self.tasks]
        return pd.DataFrame(list(means.values()), index=list(means), columns=titles, dtype=float)

    @cached_property
    def table(self) -> PaperTable:
        titles = [
            f"{task.title} {_LIMITED_OPTIMUM}" if optimum_note(task.group) else task.title
            for task in self.tasks
        ]
        measured = [self._measured(standing) for standing in self.standings]
        cited = [self._cited(label) for label in self.cited]
        ends = [
            [name, *[""] * len(_AGGREGATES), *(number(_ends(task)[end]) for task in self.tasks)]
            for end, name in enumerate(["return at score 0", "return at score 1"])
        ]
        rows = [["method", *_AGGREGATES, *titles], *measured, *cited, *ends]
        rules = {1 + len(measured), 1 + len(measured) + len(cited)}
        caption = " ".join(self._caption())
        return PaperTable(
            rows, caption, "tab:scores", set(self._bold()), rules, list(self._notes())
        )

    def cell(self, method: int, task: int) -> str:
        """Return the table's text for a method's score. Cited rows follow the measured ones."""
        return self.table.rows[1 + method][1 + len(_AGGREGATES) + task]

    @property
    def tables(self) -> list[PaperTable]:
        """The table of scores, and that of the tasks without an optimum if there are any."""
        if not self.others:
            return [self.table]
        groups = {task.title: task.group for task in self.others}
        return [self.table, without_optimum(groups, self.verdicts)]

    def narrow_tables(self) -> Iterator[Rows]:
        """Yield the table of scores in parts that fit a terminal, without their empty rows."""
        first_task = 1 + len(_AGGREGATES)
        starts = [1, *range(first_task, first_task + len(self.tasks), _TASKS_IN_A_NARROW_TABLE)]
        for start, end in zip(starts, [*starts[1:], None], strict=True):
            part = ([row[0], *row[start:end]] for row in self.table.rows)
            yield [row for row in part if set(row[1:]) - {"", "-"}]

    def _measured(self, standing: Standing) -> list[str]:
        low, high = standing.interval
        row = [standing.label, score_text(standing.mean, 3)]
        if len(standing.scores) < len(self.tasks):
            row[0] += f" ({counted(len(standing.scores), 'task')})"
        row.append("-" if np.isnan(low) else f"[{score_text(low, 3)}, {score_text(high, 3)}]")
        if np.isnan(standing.rank):
            row += ["-", "-"]
        else:
            row += [f"{standing.rank:.0f}", f"{standing.mean_rank:.1f}"]
        for task in self.tasks:
            series = standing.series.get(task.title)
            cell = _own_cell(series, standing.scores[task.title]) if series else "-"
            if series and _trained_otherwise(series, task):
                cell += f" {_OTHER_BUDGET}"
            row.append(cell)
        return row

    def _cited(self, label: str) -> list[str]:
        row = [label, *[""] * len(_AGGREGATES)]
        for task in self.tasks:
            result = self.cited[label].get(task.title)
            cell = score_cell(published_score(result, task)) if result else "-"
            if result and _has_other_budget(result, task):
                cell += f" {_OTHER_BUDGET}"
            row.append(cell)
        return row

    def _bold(self) -> Iterator[tuple[int, int]]:
        rivals = {i: each for i, each in enumerate(self.standings, start=1) if not each.is_oracle}
        yield from ((i, 1) for i, each in rivals.items() if each.rank == 1)
        for column, task in enumerate(self.tasks, start=1 + len(_AGGREGATES)):
            means = {
                i: round(seeds.mean(), 2)
                for i, each in rivals.items()
                if len(seeds := each.scores.get(task.title, np.zeros(0)))
            }
            best = max(means.values(), default=-np.inf)
            yield from ((i, column) for i, mean in means.items() if mean == best > -np.inf)

    def _caption(self) -> Iterator[str]:
        yield (
            "Scores from 0 (the exact best constant) to 1 (the optimum), as means over "
            f"{self._seed_counts()}. A task's best is in bold. In the mean score over tasks, a "
            "seed counts as 0 if it scores below 0, never finishes or fails."
        )
        if any(len(each.scores) < len(self.tasks) for each in self.standings):
            yield "A dash marks a task that was left out; only methods with all tasks are ranked."
        seeds = [scores for each in self.standings for scores in each.scores.values()]
        seeds += [published_score(each, task) for task in self.tasks for each in task.published]
        if any(np.isinf(scores).any() for scores in seeds):
            yield "“never” marks a policy that never finishes, or the share of such seeds."
        if not all(_is_complete(s) for each in self.standings for s in each.series.values()):
            yield "Brackets in a cell count the finished seeds, where some are missing."

    def _notes(self) -> Iterator[str]:
        for note in dict.fromkeys(filter(None, (optimum_note(t.group) for t in self.tasks))):
            yield f"{_LIMITED_OPTIMUM} The optimum holds {note} only, so a rule may score above 1."
        published = [(task, result) for task in self.tasks for result in task.published]
        budgets = defaultdict(list)
        for task in self.tasks:
            for series in task.learners:
                if _trained_otherwise(series, task):
                    budgets[series.label, counted(*budget_of(series))].append(task.title)
        for task, result in published:
            if _has_other_budget(result, task):
                budget = counted(result.steps, "step") if result.steps else "an unstated budget"
                budgets[result.label, budget].append(task.title)
        if budgets:
            listed = "; ".join(
                f"{label}, {budget} on {', '.join(titles)}"
                for (label, budget), titles in budgets.items()
            )
            yield f"{_OTHER_BUDGET} The budget differs from that of the other runs: {listed}."
        for source in dict.fromkeys(result.source for _, result in published):
            tasks_by_note = defaultdict(list)
            for task, result in published:
                if result.source == source:
                    tasks_by_note[result.note].append(task.title)
            cited = (
                ", ".join(titles) + (f" ({note})" if note else "")
                for note, titles in tasks_by_note.items()
            )
            yield f"From {source}: {'; '.join(cited)}."

    def _seed_counts(self) -> str:
        counts = [len(seeds) for each in self.standings for seeds in each.scores.values()]
        if min(counts) == max(counts):
            return counted(max(counts), "seed")
        return f"{min(counts)} to {max(counts)} seeds"


def scoreboard(verdicts: Verdicts) -> Scoreboard | None:
    """Return the scoreboard of a report on several benchmarks' returns, if any has scores."""
    every = tasks_of(verdicts.results)
    scored = [task for task in every if task.ends]
    board = Scoreboard(verdicts, scored, [task for task in every if not task.ends])
    is_about_returns = verdicts.metric == RETURN
    return board if len(every) > 1 and is_about_returns and board.standings else None


def _ends(task: Task) -> tuple[float, float]:
    return task.ends or (np.nan, np.nan)


def published_score(result: Published, task: Task) -> np.ndarray:
    """Return a published result's score, as that of a single seed."""
    low, high = _ends(task)
    value = -np.inf if result.mean_return is None else result.mean_return
    return np.array([(value - low) / (high - low)])


def score_cell(scores: np.ndarray) -> str:
    """Write the mean of seeds' scores, or say how many of them never finish."""
    if not len(scores):
        return "failed"
    if never := np.isinf(scores).sum():
        return "never" if never == len(scores) else f"never {never}/{len(scores)}"
    return score_text(scores.mean())


def _is_complete(series: Series) -> bool:
    return len(series.seeds(FINISHED)) == len(series.states)


def _own_cell(series: Series, scores: np.ndarray) -> str:
    if _is_complete(series) or not len(scores):
        return score_cell(scores)
    return f"{score_cell(scores)} ({counted(len(scores), 'seed')})"


def _has_other_budget(result: Published, task: Task) -> bool:
    return (result.steps, "step") != task.budget


def _trained_otherwise(series: Series, task: Task) -> bool:
    return any(series is each for each in task.learners) and budget_of(series) != task.budget
