"""COUP (Graham and Leyton-Brown, arXiv 2405.18246): maximising a utility of runtime, anytime."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from ConfigSpace import ConfigurationSpace

from baselines.acband.core.budgeted import Rounds
from baselines.acband.core.outcomes import Stopped
from baselines.acband.core.task import SearchTask
from baselines.acband.methods.draws import PLACES, listed_draws
from baselines.acband.methods.pooled import PooledSearch


@dataclass
class _Record:
    """One position's runs. A time is None while that run has not finished."""

    cap: float
    times: list[float | None] = field(default_factory=list)
    finished: int = 0
    finished_utility: float = 0.0


class Coup(PooledSearch):
    """Runs the configuration with the highest upper bound, and doubles its cap when that pays.

    Args:
        utility_scale: The runtime that is worth half of an instant one. By default a tenth of the
            cutoff.
        first_cap: By default a sixteenth of `utility_scale`.
        phases: Stop after so many, if the budget lasts.
    """

    method = "coup"

    def __init__(
        self,
        task: SearchTask,
        *,
        utility_scale: float | None = None,
        first_cap: float | None = None,
        phases: int | None = None,
    ) -> None:
        super().__init__(task)
        budget = task.budget
        if not budget.cutoff:
            raise ValueError("coup minimises runtime; give seconds and a cutoff")
        self._cutoff = budget.cutoff
        self._scale = budget.cutoff / 10 if utility_scale is None else utility_scale
        self._first_cap = self._scale / 16 if first_cap is None else first_cap
        if not (0 < self._scale < math.inf and 0 < self._first_cap <= budget.cutoff):
            raise ValueError(
                "utility_scale and first_cap must be above 0, and first_cap within the cutoff"
            )
        self._phases = phases
        self._phases_ended = 0
        self._rows, self._columns = listed_draws(len(task.space), len(task.instances), task.seed)
        self._records: list[_Record] = []

    def _place(self, play: int) -> int:
        return self._columns[play % PLACES]

    def _utility(self, time: float) -> float:
        return 1 - time / (2 * self._scale) if time < self._scale else self._scale / (2 * time)

    def _extend(self, count: int) -> None:
        """A list's rows come round again, as the analysis assumes draws with replacement."""
        if isinstance(self._space, ConfigurationSpace):
            self._draw_arms(count - len(self._picks))
        else:
            first = [(self._default, False)] if self._has_default and not self._picks else []
            positions = range(len(self._picks) + len(first), count)
            self._enter(first + [(self._rows[i % len(self._rows)], True) for i in positions])
        self._records += [_Record(self._first_cap) for _ in self._picks[len(self._records) :]]

    def _radius(self, samples: int, cap: float) -> float:
        doublings = math.log2(cap / self._first_cap)
        events = 36 * self._epoch**2 * len(self._records) * samples**2 * (1 + doublings) ** 2
        return math.sqrt(math.log(events / self.delta) / (2 * samples))

    def _bounds(self, record: _Record) -> tuple[float, float]:
        samples = len(record.times)
        at_cap = self._utility(record.cap)
        if not samples:
            return 0.0, 1.0
        capped = 1 - record.finished / samples
        utility = record.finished_utility / samples + capped * at_cap
        radius = self._radius(samples, record.cap)
        return max(0, utility - radius - at_cap * capped), min(1, utility + (1 - at_cap) * radius)

    def _play_rounds(self) -> Rounds:
        phases = itertools.count(1) if self._phases is None else range(1, self._phases + 1)
        for phase in phases:
            self._epoch = phase
            share = math.exp(-self._epoch / 3)
            self._extend(
                math.ceil(math.log(math.pi**2 * self._epoch**2 / (3 * self.delta)) / share)
            )
            lower, upper = np.array([self._bounds(record) for record in self._records], float).T
            while upper.max() - lower.max() >= math.exp(-self._epoch / 6):
                arm = int(upper.argmax())
                if not (yield from self._sample(arm)):
                    return
                low, high = self._bounds(self._records[arm])
                lower[arm] = max(lower[arm], low)
                upper[arm] = min(upper[arm], high)
                if self._is_unsound(arm):
                    lower[arm] = upper[arm] = 0
                self._set_incumbent(int(lower.argmax()))
            self._phases_ended = self._epoch

    def _sample(self, arm: int) -> Rounds:
        """Make one more run, and return whether the budget reached."""
        record = self._records[arm]
        samples = len(record.times)
        at_cap = self._utility(record.cap)
        radius = self._radius(samples + 1, record.cap)
        capped = 1 - record.finished / max(1, samples)
        plays = [samples]
        if record.cap < self._cutoff and 2 * (1 - at_cap) * radius <= at_cap * (capped + radius):
            record.cap = min(2 * record.cap, self._cutoff)
            plays = [*(play for play, time in enumerate(record.times) if time is None), samples]
        outcomes = yield from self._run_while_affordable([(arm, p, record.cap) for p in plays])
        record.times.append(None)
        for play, outcome in zip(plays, outcomes, strict=False):
            if not isinstance(outcome, Stopped):
                time = outcome if isinstance(outcome, float) else math.inf
                record.times[play] = time
                record.finished += 1
                record.finished_utility += self._utility(time)
        return len(outcomes) == len(plays)

    def _guarantee(self) -> str:
        if not self._phases_ended:
            return "The budget did not reach for COUP's first phase, so there is no guarantee."
        slack = math.exp(-self._phases_ended / 6)
        share = math.exp(-self._phases_ended / 3)
        return (
            f"After phase {self._phases_ended}, with probability {1 - self.delta:.0%}, the "
            f"leader's mean utility was within {slack:.2f} of that of the best "
            f"{share:.1%} of the space."
        )

    def describe(self) -> dict[str, Any]:
        own = {"utility_scale": self._scale, "first_cap": self._first_cap, "phases": self._phases}
        return {**super().describe(), **own}
