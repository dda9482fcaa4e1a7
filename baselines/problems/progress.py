"""An estimate of how far an evaluation has come, although episodes have unknown lengths."""

from __future__ import annotations

import time
from collections.abc import Callable

import numpy as np

_SECONDS_BETWEEN_REPORTS = 0.1
_MOST_OF_A_RUNNING_EPISODE = 0.95


class EpisodeProgress:
    """Counts the steps of episodes, and reports the share of the work that is done.

    A running episode is expected to be as long as the finished ones, or at first `longest` steps.
    """

    def __init__(self, episodes: int, longest: float, report: Callable[[float], None]) -> None:
        self._ages = np.zeros(episodes, np.int64)
        self._longest = longest
        self._report = report
        self._share = 0.0
        self._due = 0.0

    def step(self, rows: np.ndarray) -> None:
        """Count one step of these episodes, which are all that are running."""
        self._ages[rows] += 1
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + _SECONDS_BETWEEN_REPORTS
        is_finished = self._ages > 0
        is_finished[rows] = False
        length = self._ages[is_finished].mean() if is_finished.any() else self._longest
        running = np.minimum(self._ages[rows] / length, _MOST_OF_A_RUNNING_EPISODE)
        self._share = max(self._share, (is_finished.sum() + running.sum()) / len(self._ages))
        self._report(float(self._share))
