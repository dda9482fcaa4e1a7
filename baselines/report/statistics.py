"""Statistics over seeds. The seed is the unit: instances within a run are not independent."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import stats

Values = Sequence[float] | np.ndarray


def interquartile_mean(values: Values, axis: int = -1) -> np.ndarray:
    """The mean without the lowest and the highest quarter (Agarwal et al., 2021)."""
    return stats.trim_mean(values, 0.25, axis=axis)


def iqm_interval(
    values: Values, confidence: float = 0.95, resamples: int = 10_000
) -> tuple[float, float]:
    """A bootstrap interval for the interquartile mean; NaN for a single seed.

    Plain percentiles are too narrow for a few seeds, so they are widened by Student's t
    (Hesterberg's expanded percentile interval).
    """
    ordered, n = np.sort(values), len(values)
    if n < 2:
        return np.nan, np.nan
    tail = stats.norm.cdf(np.sqrt(n / (n - 1)) * stats.t.ppf((1 - confidence) / 2, n - 1))
    samples = np.random.default_rng(0).choice(ordered, (resamples, n))
    low, high = np.quantile(interquartile_mean(samples), [tail, 1 - tail])
    return float(low), float(high)


def probability_of_beating(first: Values, second: Values) -> float:
    """The chance that a seed of the first scores above one of the second; a tie counts half."""
    return float((np.sign(np.subtract.outer(first, second)).mean() + 1) / 2)


def standard_deviation(values: Values) -> float:
    return float(np.std(values, ddof=1)) if len(values) > 1 else np.nan
