"""Which learner beats which, and whether each beats the best constant action."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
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
_STATIC_COLUMNS = (
    *("benchmark", "split", "learner", "seeds", "difference", "low", "high", "verdict"),
    *("won", "won_low", "won_high"),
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
    found = [s for s in group if s.rung in rungs and is_paired(s) and len(s.finals(split))]
    return max(
        found, key=lambda s: metric.sign * s.finals(split, metric.column).mean(), default=None
    )


def best_static(group: Sequence[Series], metric: Metric = RETURN) -> Series | None:
    """Of several, the strongest, so that a win is one over all."""
    constants = [series for series in group if series.rung is Rung.CONSTANT]
    return (
        strongest(group, [Rung.CONSTANT], shown_splits(constants)[0], metric) if constants else None
    )


def against(
    series: Series, static: Series, metric: Metric = RETURN, split: str | None = None
) -> dict[str, Any] | None:
    """The mean of the differences seed by seed, on the episodes that both played."""
    shared = [each for each in static.splits if each in series.splits and split in (None, each)]
    seeds = [seed for seed in series.seeds(FINISHED) if static.states.get(seed) == FINISHED]
    if not (shared and seeds and is_paired(series)):
        return None
    split = shared[0]
    column = metric.column
    differences = np.array(
        [
            series.common_return(s, split, column) - static.common_return(s, split, column)
            for s in seeds
        ]
    )
    low, high = statistics.mean_interval(differences)
    gains = metric.sign * low, metric.sign * high
    outcome = 1 if min(gains) > 0 else -1 if max(gains) < 0 else 0
    verdict = ("no clear difference", "beats static", "worse than static")[outcome]
    won = [_share_won(series, static, seed, split, metric) for seed in seeds]
    won_low, won_high = np.clip(statistics.mean_interval(won), 0, 1)
    return {
        "split": split,
        "seeds": len(seeds),
        "difference": differences.mean(),
        "low": low,
        "high": high,
        "outcome": outcome,
        "verdict": verdict if len(seeds) > 1 else "needs more seeds",
        "won": np.mean(won),
        "won_low": won_low,
        "won_high": won_high,
    }


def on_instances(series: Series, seed: int, split: str, column: str) -> np.ndarray:
    return np.array(series.instances.get(seed, {}).get(split, {}).get(column, []))


def _share_won(series: Series, other: Series, seed: int, split: str, metric: Metric) -> float:
    """Of the instances, with a tie as a half. No instance's scale can swamp it."""
    own, others = (on_instances(each, seed, split, metric.column) for each in (series, other))
    if not len(own) == len(others) > 1:
        return np.nan
    return float((1 + metric.sign * np.sign(own - others)).mean() / 2)


def versus_static(results: Results, metric: Metric = RETURN) -> pd.DataFrame:
    rows = []
    for benchmark, group in results.by_benchmark().items():
        own = metric_on(group, metric)
        static = best_static(group, own)
        for split in shown_splits([static]) if static else ():
            for series in (series for series in group if series.rung is not Rung.CONSTANT):
                # One that has none of these test sets is compared on what both have.
                wanted = split if split in series.splits or split != static.splits[0] else None  # type: ignore[union-attr]
                if found := against(series, static, own, wanted):  # type: ignore[arg-type]
                    rows.append({"benchmark": benchmark, "learner": series.label, **found})
    return pd.DataFrame(rows, columns=_STATIC_COLUMNS)
