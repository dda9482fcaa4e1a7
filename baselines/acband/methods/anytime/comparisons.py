"""What a group of runs on one instance and seed says: who beat whom, and how much was at stake."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

import numpy as np

GROUP = 8
# The pairs of a group are not independent. With this weight they count as much as one ranking.
_PAIR_WEIGHT = 0.38
_USUAL_DIFFERENCES = 10.0
_HIGHEST_STAKE = 30.0
_SCALES_REMEMBERED = 50


class PairwiseWins:
    """Turns costs into weighted wins.

    Counting wins alone would prefer a setting that is a little better on most instances and
    ruinous on a few. So a loss by far more than the usual difference counts several times.
    """

    def __init__(self) -> None:
        self._scales: deque[float] = deque(maxlen=_SCALES_REMEMBERED)

    def wins(self, costs: Sequence[float], is_exact: Sequence[bool]) -> np.ndarray:
        """Return the wins [winner, loser]. An inexact cost is a lower bound, and never wins."""
        values = np.array(costs, float)
        exact = np.array(is_exact, bool)
        with np.errstate(invalid="ignore", over="ignore"):
            margin = values[None, :] - values[:, None]
        wins = np.where(exact[None, :], (margin > 0) + 0.5 * (margin == 0), margin >= 0)
        wins *= exact[:, None] & ~np.eye(len(values), dtype=bool)
        known = margin[exact[:, None] & exact[None, :] & (margin > 0) & np.isfinite(margin)]
        if len(known):
            self._scales.append(float(np.quantile(known, 0.25)))
        if not self._scales:
            return _PAIR_WEIGHT * wins
        usual = max(float(np.median(self._scales)), self._scales[-1] if len(known) > 2 else 0)
        stakes = np.where(np.isfinite(margin), margin / usual / _USUAL_DIFFERENCES, 1)
        return _PAIR_WEIGHT * wins * np.clip(stakes, 1, _HIGHEST_STAKE)
