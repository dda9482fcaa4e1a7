"""Figures as text. A small one is never rounded to zero."""

import numpy as np


def number(value: float, more_digits: int = 0) -> str:
    if np.isnan(value):
        return "-"
    if abs(value) >= 1e6 or 0 < abs(value) < 0.005:
        return f"{value:.{3 + more_digits}g}"
    decimals = 1 if abs(value) >= 100 else 2
    return f"{value:.{decimals + more_digits + (0 < abs(value) < 0.095)}f}"


def counted(count: int, noun: str) -> str:
    """Return "1 seed" or "2 seeds"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def with_interval(value: float, low: float, high: float) -> str:
    """Return a figure with its interval, if it has one."""
    if np.isnan(low):
        return number(value)
    return f"{number(value)} [{number(low)}, {number(high)}]"


def score_text(score: float, decimals: int = 2) -> str:
    """Write a score. One far below 0 needs no decimals, and 0 has no sign."""
    if np.isnan(score):
        return "-"
    if abs(score) >= 10:
        return f"{score:.0f}" if abs(score) < 1e5 else f"{score:.0e}"
    return f"{round(score, decimals) + 0:.{decimals}f}"
