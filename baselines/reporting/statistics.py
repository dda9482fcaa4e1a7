"""Statistics over seeds. The seed is the unit: instances within a run are not independent."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence

import numpy as np
from scipy import optimize, special, stats

ROUNDING = 1e-12
"""The relative error that sums of floating-point numbers may have."""
Values = Sequence[float] | np.ndarray
Interval = tuple[float, float]
"""NaN where there are too few seeds for one."""


def interquartile_mean(values: Values, axis: int = -1) -> np.ndarray:
    """The mean without the lowest and the highest quarter (Agarwal et al., 2021)."""
    return stats.trim_mean(values, 0.25, axis=axis)


def iqm_interval(values: Values, confidence: float = 0.95) -> Interval:
    """Tukey and McLaughlin's interval for a trimmed mean. Up to three seeds it is Student's.

    A bootstrap cannot reach past the seeds' own range, and so covers
    the truth only three times in four with three seeds.
    """
    ordered = np.sort(values)
    n = len(values)
    if n < 2:
        return np.nan, np.nan
    cut = n // 4
    kept = n - 2 * cut
    winsorised = np.clip(ordered, ordered[cut], ordered[n - 1 - cut])
    error = np.sqrt(winsorised.var(ddof=1) * (n - 1) / (kept * (kept - 1)))
    return _around(float(interquartile_mean(ordered)), error, kept - 1, confidence)


def mean_interval(values: Values, confidence: float = 0.95) -> Interval:
    """Return Student's interval for the mean."""
    if len(values) < 2:
        return np.nan, np.nan
    return _around(float(np.mean(values)), _standard_error(values), len(values) - 1, confidence)


def mean_of_means_interval(groups: Sequence[Values], confidence: float = 0.95) -> Interval:
    """Return Welch and Satterthwaite's interval for the mean over fixed benchmarks."""
    counts = np.array([len(group) for group in groups])
    if counts.min() < 2:
        return np.nan, np.nan
    variances = np.array([_standard_error(group) ** 2 for group in groups])
    shares = variances / variances.sum() if variances.any() else np.ones(len(groups))
    centre = np.mean([np.mean(g) for g in groups])
    error = np.sqrt(variances.sum()) / len(groups)
    return _around(float(centre), error, 1 / (shares**2 / (counts - 1)).sum(), confidence)


def _standard_error(values: Values) -> float:
    return standard_deviation(values) / len(values) ** 0.5


def _around(centre: float, error: float, freedom: float, confidence: float) -> Interval:
    reach = float(special.stdtrit(freedom, (1 + confidence) / 2) * error)
    return centre - reach, centre + reach


def probability_of_beating(first: Values, second: Values) -> float:
    """The chance that a seed of the first scores above one of the second; a tie counts half."""
    return float((np.sign(np.subtract.outer(first, second)).mean() + 1) / 2)


def beating_interval(first: Values, second: Values, confidence: float = 0.95) -> Interval:
    """Newcombe's (2006) score interval, which stays open where every seed wins."""
    m = len(first)
    n = len(second)
    seen = probability_of_beating(first, second)
    if min(m, n) < 2:
        return np.nan, np.nan
    z = special.ndtri((1 + confidence) / 2)
    others = (m + n) / 2 - 1

    def excess(p: float) -> float:
        variance = p * (1 - p) * (1 + others * ((1 - p) / (2 - p) + p / (1 + p))) / (m * n)
        return (seen - p) ** 2 - z**2 * variance

    inner = min(max(seen, 1e-9), 1 - 1e-9)
    low = optimize.brentq(excess, 0, inner) if seen > 0 else 0.0
    return low, optimize.brentq(excess, inner, 1) if seen < 1 else 1.0


def welch_p_value(first: Values, second: Values) -> float:
    if min(len(first), len(second)) < 2:
        return np.nan
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # Seeds that all score alike.
        p = float(stats.ttest_ind(first, second, equal_var=False).pvalue)
    return 1.0 if np.isnan(p) else p


def paired_p_value(differences: Values) -> float:
    """Return the p-value of Student's test for a mean of 0. Mere rounding does not count."""
    if len(differences) < 2 or np.isnan(differences).any():
        return np.nan
    error = max(_standard_error(differences), 1e-12)
    return float(2 * special.stdtr(len(differences) - 1, -abs(np.mean(differences)) / error))


def holm(p_values: Values) -> np.ndarray:
    """Correct p-values for their number. NaN stays, and does not count."""
    p = np.array(p_values, float)
    order = np.argsort(p)[: np.isfinite(p).sum()]
    p[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)))
    return p


def standard_deviation(values: Values) -> float:
    """Return the sample's standard deviation. Values that differ only by rounding have none."""
    if len(values) < 2:
        return np.nan
    spread = float(np.std(values, ddof=1))
    return 0.0 if spread <= ROUNDING * np.abs(values).max() else spread


def minus(first: float, second: float) -> float:
    """Subtract, and return 0 for values that differ only by rounding."""
    return 0.0 if math.isclose(first, second, rel_tol=ROUNDING) else first - second
