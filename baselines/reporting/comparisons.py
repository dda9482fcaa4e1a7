"""The difference between two methods, seed by seed, and what keeps a method from winning."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import stats

from baselines.reporting import statistics
from baselines.reporting.results import FINISHED, Series, shown_splits
from baselines.settings.metrics import RETURN, Metric
from baselines.settings.rungs import Rung

LEVEL = 0.05
SOLVED = "mean_solved"


def is_paired(series: Series) -> bool:
    """Whether its seeds played the episodes that all our methods with those seeds play."""
    return not series.stated_benchmark and bool(series.seeds(FINISHED))


def best_of(candidates: Sequence[Series], split: str, metric: Metric) -> Series | None:
    """Return the series with the best mean, among those that have no shortfall against another.

    A series that lacks the metric comes last.
    """
    found = [series for series in candidates if len(series.finals(split))]

    def merit(series: Series) -> tuple[bool, float]:
        is_sound = not any(
            shortfall(series, other, split) for other in found if other is not series
        )
        mean = metric.sign * series.finals(split, metric.column).mean()
        return is_sound, np.nan_to_num(mean, nan=-np.inf)

    return max(found, key=merit, default=None)


def strongest(
    group: Sequence[Series], rungs: Sequence[Rung], split: str, metric: Metric
) -> Series | None:
    """Return the best of our own runs on these rungs."""
    return best_of([s for s in group if s.rung in rungs and is_paired(s)], split, metric)


def best_static(group: Sequence[Series], metric: Metric = RETURN) -> Series | None:
    """Return the best constant baseline. Beating it means beating every constant."""
    constants = [series for series in group if series.rung is Rung.CONSTANT]
    if not constants:
        return None
    return strongest(group, [Rung.CONSTANT], shown_splits(constants)[0], metric)


@dataclass(frozen=True)
class Difference:
    """One series minus another, seed by seed, on the episodes that both played.

    Differences of the same pair on the same split are equal, and count as one claim.
    """

    pair: tuple[int, int | None]
    """The identities of the two series. The second is None for the first with held inputs."""
    split: str
    seeds: int = field(compare=False)
    mean: float = field(compare=False)
    low: float = field(compare=False)
    high: float = field(compare=False)
    p_value: float = field(compare=False)
    is_gain: bool = field(compare=False)


def _difference(
    pair: tuple[int, int | None], split: str, values: Sequence[float], metric: Metric
) -> Difference:
    mean = float(np.mean(values))
    interval = statistics.mean_interval(values)
    p_value = statistics.paired_p_value(values)
    return Difference(pair, split, len(values), mean, *interval, p_value, metric.sign * mean > 0)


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
    values = [
        statistics.minus(series.common_return(s, *where), other.common_return(s, *where))
        for s in seeds
    ]
    return _difference((id(series), id(other)), shared[0], values, metric)


def against_held(series: Series, metric: Metric, split: str) -> Difference | None:
    """Compare policies with themselves with their inputs held still, if runs have played that."""
    seeds = [seed for seed in series.seeds(FINISHED) if split in series.held.get(seed, {})]
    values = [
        statistics.minus(
            series.common_return(seed, split, metric.column),
            series.held[seed][split].get(metric.column, np.nan),
        )
        for seed in seeds
    ]
    return _difference((id(series), None), split, values, metric) if seeds else None


def on_instances(series: Series, seed: int, split: str, column: str) -> np.ndarray:
    return np.array(series.instances.get(seed, {}).get(split, {}).get(column, []))


def share_won(series: Series, other: Series, seed: int, split: str, metric: Metric) -> float:
    """Return the share of instances won, with a tie as a half. No instance can swamp it."""
    own, others = (on_instances(each, seed, split, metric.column) for each in (series, other))
    if not len(own) == len(others) > 1:
        return np.nan
    return float((1 + metric.sign * np.sign(own - others)).mean() / 2)


def by_seed(series: Series, seeds: Sequence[int], split: str, column: str) -> np.ndarray:
    """Return a figure as an array [seed, instance]."""
    return np.array([on_instances(series, seed, split, column) for seed in seeds])


def solves_fewer(series: Series, other: Series, split: str) -> bool:
    """Tell whether it clearly solves fewer instances.

    That takes a one-sided sign test over the instances, or fewer in every one of several seeds.
    """
    if series.cost is None:
        return False
    seeds = shared_seeds(series, other)
    own = by_seed(series, seeds or series.seeds(FINISHED), split, SOLVED)
    others = by_seed(other, seeds or other.seeds(FINISHED), split, SOLVED)
    if not (own.size and own.shape[1:] == others.shape[1:]):
        return False
    gaps = own.mean(0) - others.mean(0)
    lost = int((gaps < 0).sum())
    won = int((gaps > 0).sum())
    is_lopsided = gaps.sum() < 0 and stats.binom.sf(lost - 1, lost + won, 0.5) < LEVEL
    return bool(is_lopsided or (len(seeds) > 1 and (own.sum(1) < others.sum(1)).all()))


def never_finishes(series: Series, split: str) -> str:
    """Say in how many seeds the policy never finishes. The text is empty if it always does."""
    count = series.never_finishing(split)
    seeds = len(series.finals(split))
    if not count:
        return ""
    return "never finishes" if count == seeds else f"never finishes in {count} of {seeds} seeds"


def shortfall(series: Series, other: Series, split: str) -> str:
    """Say why a series cannot beat the other, whatever their means. Empty if it can."""
    if solves_fewer(series, other, split):
        return "solves fewer instances"
    return never_finishes(series, split)
