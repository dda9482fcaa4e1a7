"""The differences between learners: of all pairs, and seed by seed."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from baselines.methods.rungs import Rung
from baselines.reporting import statistics
from baselines.reporting.results import FINISHED, Results, Series, metric_on, shown_splits
from baselines.settings.metrics import RETURN, Metric

_PAIR_COLUMNS = (
    *("benchmark", "split", "learner", "other", "probability", "probability_low"),
    *("probability_high", "difference", "p_value", "p_holm"),
)


def pairs(results: Results, metric: Metric = RETURN) -> pd.DataFrame:
    """Welch's test for each pair, with Holm's correction over the pairs of a benchmark's split."""
    rows = []
    for benchmark, group in results.by_benchmark().items():
        own = metric_on(group, metric)
        for split in shown_splits(group):
            finals = [
                (s.label, v) for s in group if np.isfinite(v := s.finals(split, own.column)).any()
            ]
            couples = list(itertools.combinations(finals, 2))
            raw = [statistics.welch_p_value(a[1], b[1]) for a, b in couples]
            for couple, p, corrected in zip(couples, raw, statistics.holm(raw), strict=True):
                for (a, x), (b, y) in (couple, couple[::-1]):
                    scores = own.sign * x, own.sign * y
                    chance = (
                        statistics.probability_of_beating(*scores),
                        *statistics.beating_interval(*scores),
                    )
                    rows.append(
                        (benchmark, split, a, b, *chance, x.mean() - y.mean(), p, corrected)
                    )
    return pd.DataFrame(rows, columns=_PAIR_COLUMNS)


def is_paired(series: Series) -> bool:
    """Whether its seeds played the episodes that all our methods with those seeds play."""
    return not series.stated_benchmark and bool(series.seeds(FINISHED))


def strongest(
    group: Sequence[Series], rungs: Sequence[Rung], split: str, metric: Metric
) -> Series | None:
    """One that lacks the figure comes last."""

    def merit(series: Series) -> float:
        return np.nan_to_num(metric.sign * series.finals(split, metric.column).mean(), nan=-np.inf)

    found = [s for s in group if s.rung in rungs and is_paired(s) and len(s.finals(split))]
    return max(found, key=merit, default=None)


def best_static(group: Sequence[Series], metric: Metric = RETURN) -> Series | None:
    """Of several, the strongest, so that a win is one over all."""
    constants = [series for series in group if series.rung is Rung.CONSTANT]
    return (
        strongest(group, [Rung.CONSTANT], shown_splits(constants)[0], metric) if constants else None
    )


@dataclass(frozen=True)
class Difference:
    """Of two series seed by seed, on the episodes that both played. Equal ones are one claim."""

    of: tuple[int, int | None]
    split: str
    seeds: int = field(compare=False)
    mean: float = field(compare=False)
    low: float = field(compare=False)
    high: float = field(compare=False)
    p_value: float = field(compare=False)
    is_gain: bool = field(compare=False)


def _difference(of: Any, split: str, values: Sequence[float], metric: Metric) -> Difference:
    mean = float(np.mean(values))
    interval = statistics.mean_interval(values)
    p_value = statistics.paired_p_value(values)
    return Difference(of, split, len(values), mean, *interval, p_value, metric.sign * mean > 0)


def shared_seeds(series: Series, other: Series) -> list[int]:
    return [seed for seed in series.seeds(FINISHED) if other.states.get(seed) == FINISHED]


def against(
    series: Series, other: Series, metric: Metric = RETURN, split: str | None = None
) -> Difference | None:
    shared = [each for each in other.splits if each in series.splits and split in (None, each)]
    seeds = shared_seeds(series, other)
    if not (shared and seeds and is_paired(series)):
        return None
    where = shared[0], metric.column
    values = [series.common_return(s, *where) - other.common_return(s, *where) for s in seeds]
    return _difference((id(series), id(other)), shared[0], values, metric)


def against_held(series: Series, metric: Metric, split: str) -> Difference | None:
    """Against the same policies with their inputs held still, if the runs have played those."""
    seeds = [seed for seed in series.seeds(FINISHED) if split in series.held.get(seed, {})]
    values = [
        series.common_return(seed, split, metric.column)
        - series.held[seed][split].get(metric.column, np.nan)
        for seed in seeds
    ]
    return _difference((id(series), None), split, values, metric) if seeds else None


def on_instances(series: Series, seed: int, split: str, column: str) -> np.ndarray:
    return np.array(series.instances.get(seed, {}).get(split, {}).get(column, []))


def share_won(series: Series, other: Series, seed: int, split: str, metric: Metric) -> float:
    """Of the instances, with a tie as a half. No instance's scale can swamp it."""
    own, others = (on_instances(each, seed, split, metric.column) for each in (series, other))
    if not len(own) == len(others) > 1:
        return np.nan
    return float((1 + metric.sign * np.sign(own - others)).mean() / 2)
