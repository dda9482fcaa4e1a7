"""Figures as text. A small one is never rounded to zero."""

import numpy as np


def number(value: float, more_digits: int = 0) -> str:
    if np.isnan(value):
        return "-"
    if abs(value) >= 1e6 or 0 < abs(value) < 0.005:
        return f"{value:.{3 + more_digits}g}"
    decimals = 1 if abs(value) >= 100 else 2
    return f"{value:.{decimals + more_digits + (0 < abs(value) < 0.095)}f}"
