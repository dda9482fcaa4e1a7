"""Scores from 0, the best constant, to 1, the optimum. Both ends are exact.

A score therefore depends on no other method's runs.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import stats

from baselines.reporting import statistics
from baselines.reporting.results import FINISHED, Results, Series, main_split, oracle_returns
from baselines.settings.rungs import Rung
from baselines.study.published import Published, published_for, task_name
from dacbench_candid import oracles

OPTIMUM = "optimal"
BEST_CONSTANT = "best static"
_COLUMNS = ("learner", "benchmarks", "mean", "low", "high", "median", "rank", "mean_rank")


def optimum_note(group: Sequence[Series]) -> str:
    """Return the limit of a benchmark's optimum, such as "on the grid". Most have none."""
    own = [series for series in group if not series.stated_benchmark]
    return oracles.optimum_note(own[0].settings.benchmark.name) if own else ""


def named_oracles(group: Sequence[Series], split: str) -> dict[str, float]:
    """Return the oracles' returns by the names to show, but for those that ran as methods."""
    note = optimum_note(group)
    ran = {series.settings.learner for series in group} - {OPTIMUM}
    return {
        f"optimum {note}" if name == OPTIMUM and note else name: value
        for name, value in oracle_returns(group, split).items()
        if name not in ran
    }


def _ends(references: Mapping[str, float]) -> tuple[float, float] | None:
    """Return the returns that score 0 and 1, if both are known and control can gain anything."""
    if not {BEST_CONSTANT, OPTIMUM} <= references.keys():
        return None
    low = references[BEST_CONSTANT]
    high = references[OPTIMUM]
    return (low, high) if statistics.minus(high, low) > 0 else None


def seed_scores(series: Series, split: str) -> np.ndarray:
    """Return each finished seed's score; minus infinity if it never finishes. Empty if unknown."""
    ends = _ends(series.references.get(split, {}))
    if ends is None:
        return np.zeros(0)
    low, high = ends
    return (series.final_returns(split) - low) / (high - low)


def budget_of(series: Series) -> tuple[int, str]:
    """Return a budget and its unit. Episodes count as steps if each seed took equally many."""
    steps = {
        round(row["step"]) for seed in series.seeds(FINISHED) for row in series.curves[seed][-1:]
    }
    if series.settings.unit == "episode" and len(steps) == 1 and min(steps):
        return min(steps), "step"
    return series.settings.budget, series.settings.unit


@dataclass(frozen=True)
class Task:
    """A benchmark's main split, with the runs on it."""

    title: str
    group: Sequence[Series]

    @property
    def split(self) -> str:
        return main_split(self.group)

    @property
    def ends(self) -> tuple[float, float] | None:
        """The returns of the best constant and of the optimum."""
        return _ends(oracle_returns(self.group, self.split))

    @property
    def learners(self) -> list[Series]:
        """The series that were trained here, without the references."""
        ours = (s for s in self.group if not (s.stated_benchmark or s.settings.is_outside))
        return [series for series in ours if not series.rung.is_reference]

    @property
    def budget(self) -> tuple[int, str]:
        """The budget that most of the learners had."""
        return Counter(map(budget_of, self.learners or self.group)).most_common(1)[0][0]

    @property
    def published(self) -> list[Published]:
        own = [s for s in self.group if not (s.stated_benchmark or s.version)]
        return published_for(own[0].settings.benchmark) if own else []


def suite_name(group: Sequence[Series]) -> str:
    """Return a benchmark's short name in the suite. It is empty for any other benchmark."""
    own = [series for series in group if not series.stated_benchmark]
    name = task_name(own[0].settings.benchmark) if own else None
    return name + own[0].version if name else ""


def tasks_of(results: Results) -> list[Task]:
    groups = results.in_study_order()
    names = [suite_name(group) for group in groups.values()]
    return [
        Task(name if name and names.count(name) == 1 else benchmark, group)
        for name, (benchmark, group) in zip(names, groups.items(), strict=True)
    ]


@dataclass
class Standing:
    """One method's scores on the tasks, and its aggregate over those that it ran on."""

    label: str
    series: dict[str, Series] = field(default_factory=dict)
    """The method's runs, by the task's title."""
    scores: dict[str, np.ndarray] = field(default_factory=dict)
    """The finished seeds' scores, by the task's title."""
    rank: float = np.nan
    """The place by `mean`, among the methods that ran on all tasks."""
    mean_rank: float = np.nan
    """The mean place on a task, among the same methods."""

    @property
    def is_oracle(self) -> bool:
        return any(series.rung is Rung.ORACLE for series in self.series.values())

    @property
    def counted(self) -> list[np.ndarray]:
        """The seeds' scores as the aggregate counts them: 0 if below that, or if the run failed."""
        return [
            np.append(scores.clip(0), np.zeros(len(self.series[task].failures)))
            for task, scores in self.scores.items()
        ]

    @property
    def task_means(self) -> np.ndarray:
        return np.array([seeds.mean() for seeds in self.counted])

    @property
    def mean(self) -> float:
        return float(self.task_means.mean())

    @property
    def interval(self) -> statistics.Interval:
        low, high = statistics.mean_of_means_interval(self.counted)
        return float(np.maximum(low, 0)), high


def standings(tasks: Sequence[Task]) -> list[Standing]:
    """Return the methods, the best first. Those that lack a task follow, and have no rank."""
    by_label: dict[str, Standing] = {}
    for task in tasks:
        for series in task.group:
            scores = seed_scores(series, task.split)
            has_only_failed = len(series.failures) == len(series.states) > 0
            if len(scores) or has_only_failed:
                standing = by_label.setdefault(series.label, Standing(series.label))
                standing.series[task.title] = series
                standing.scores[task.title] = scores
    every = list(by_label.values())
    ranked = [each for each in every if len(each.scores) == len(tasks) and not each.is_oracle]
    if ranked:
        # Rounding must not break ties.
        places = stats.rankdata([-round(each.mean, 9) for each in ranked], method="min")
        by_task = stats.rankdata([-each.task_means.round(9) for each in ranked], axis=0)
        for standing, place, own in zip(ranked, places, by_task, strict=True):
            standing.rank = place
            standing.mean_rank = own.mean()
    return sorted(every, key=lambda each: (each.is_oracle, -len(each.scores), -each.mean))


def aggregate(rows: Sequence[Standing]) -> pd.DataFrame:
    """Return each method's mean score over tasks, with its 95% interval, median and ranks."""
    table = [
        (
            *(each.label, len(each.scores), each.mean, *each.interval),
            *(np.median(each.task_means), each.rank, each.mean_rank),
        )
        for each in rows
    ]
    return pd.DataFrame(table, columns=_COLUMNS)


def profile(groups: Sequence[np.ndarray], thresholds: np.ndarray) -> np.ndarray:
    """Return the share of runs that score above each threshold. Tasks count equally."""
    return np.mean([(group > thresholds[:, None]).mean(1) for group in groups], axis=0)
