"""What the verbs tell whoever is watching."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from baselines.settings.config import RunSettings

Callback = Callable[[dict[str, Any]], None]
"""Gets each new row of a curve, with its `learner`, `benchmark`, `run` and `seed`."""


class Monitor:
    """Says nothing, and raises a run's error. The commands' monitor prints instead."""

    def __init__(self, callback: Callback | None = None) -> None:
        self.callback = callback

    def stage(self, name: str) -> None:
        """`progress` now starts again, for this part of the work."""

    def progress(self, share: float) -> None:
        pass

    def planned(self, plan: Any) -> None:
        """All is checked, and nothing is written yet."""

    def failed(self, settings: RunSettings, seeds: Sequence[int], error: BaseException) -> None:
        pass

    def concluded(self, outcome: Any, errors: Sequence[BaseException]) -> None:
        """All that could be run is stored and reported."""
        if errors:
            raise errors[0]


class Share(Monitor):
    """Passes progress on to another monitor, as a part of the way from `start` to `end`."""

    def __init__(self, whole: Monitor, start: float, end: float) -> None:
        super().__init__(whole.callback)
        self._whole = whole
        self._start = start
        self._end = end

    def progress(self, share: float) -> None:
        self._whole.progress(self._start + share * (self._end - self._start))

    def failed(self, settings: RunSettings, seeds: Sequence[int], error: BaseException) -> None:
        self._whole.failed(settings, seeds, error)
