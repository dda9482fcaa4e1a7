"""The guided search: elimination as in AC-Band, with a model and pooled statistics.

A search has two parts. In the *screening*, epochs of new configurations all play the same first
instances, so that any two can be compared, and the model proposes most of each epoch after the
first. In the *playoff* the best go on to fresh instances, and the worse half drops out each round.
A list that is short enough for all to enter goes straight to the playoff.

Of B runs, the playoff gets a share log10(B/10)/4, at most 40%, and the screening has √B / 10
instances. Of a budget in seconds each gets half; see `runtime.py`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from baselines.acband.core.budgeted import Rounds, guaranteed_share, sampling_guarantee
from baselines.acband.core.outcomes import mean
from baselines.acband.core.task import SearchTask
from baselines.acband.methods.pooled import PooledSearch
from baselines.formats.plain import digest

EPOCHS = 6
"""The first draws at random, and has half of the screening; the others share the rest."""
MOST_ARMS = 900
_RANDOM_ONE_IN = 4
_ELITES = 5


class GuidedSearch(PooledSearch):
    """The part of the guided search that is the same for runs and for seconds."""

    method = "guided"

    def _screen(self, arms: Sequence[int], plays: range, cap: float | None = None) -> Rounds:
        before = self.spent
        yield from self._play(arms, plays, cap)
        for done, arm in enumerate(arms, start=1):
            spent = before + (self.spent - before) * done / len(arms)
            self._screening.append((spent, arm, mean([self._costs[arm][play] for play in plays])))
        self._elites = self._ranked([arm for _, arm, _ in self._screening], plays)[:_ELITES]
        self._set_incumbent(self._elites[0])

    def _propose(self, count: int) -> list[tuple[Any, bool]]:
        """The epoch's newcomers, in the order in which to try them."""
        key = f"proposals/{self._epoch}/{digest([count, self._screening])}"
        return self._journalled_picks(key, lambda: self._new_picks(count))

    def _new_picks(self, count: int) -> list[tuple[Any, bool]]:
        proposer = self._proposer
        rng = self._rng(0, self._epoch, len(self._picks))
        first = [(self._default, False)] if self._has_default and not self._picks else []
        taken = [*self._picks, *(pick for pick, _ in first)]
        if not (proposer.has_model and self._epoch and len(self._screening) > 1):
            return first + [(pick, True) for pick in proposer.draw(count - len(first), taken, rng)]
        drawn = proposer.draw(count // _RANDOM_ONE_IN, taken, rng)
        tried = [self._picks[arm] for _, arm, _ in self._screening]
        costs = np.array([cost for *_, cost in self._screening])
        guided = proposer.promising(count - len(drawn), tried, costs, taken + drawn, rng)
        picks = [(pick, False) for pick in guided]
        for place, pick in enumerate(drawn, start=1):
            picks.insert(place * _RANDOM_ONE_IN - 1, (pick, True))
        return picks

    def _halve(self, arms: Sequence[int], played: int) -> list[int]:
        ranked = self._ranked(arms, range(played))
        self._elites = list(dict.fromkeys([*ranked, *self._elites]))[:_ELITES]
        self._set_incumbent(ranked[0])
        return ranked[: -(-len(ranked) // 2)]


class RunsSearch(GuidedSearch):
    """Minimises a cost within a budget of runs.

    Args:
        repeats: The instances that every screened configuration plays. By default one up to 224
            runs, and a tenth of the root of the budget beyond.
    """

    def __init__(self, task: SearchTask, repeats: int | None = None) -> None:
        super().__init__(task)
        runs = int(task.budget.total)
        if repeats is not None and not 1 <= repeats <= runs:
            raise ValueError(f"repeats is {repeats}; it must be from 1 to runs, {runs}")
        for_screening = runs - int(runs * np.clip(math.log10(runs / 10) / 4, 0, 0.4))
        self.repeats = repeats or max(round(runs**0.5 / 10), -(-for_screening // MOST_ARMS))
        arms = int(min(max(1, for_screening // self.repeats), self._proposer.size))
        guided = self._proposer.has_model and arms < self._proposer.size
        first = -(-arms // 2) if guided else arms
        later = np.array_split(range(arms - first), EPOCHS - 1)
        self.epochs = [first, *(len(part) for part in later if len(part))]
        """The new configurations of each."""

    @property
    def alpha(self) -> float:
        """Return the α that the random draws will guarantee."""
        draws = (
            self.epochs[0] - self._has_default + sum(n // _RANDOM_ONE_IN for n in self.epochs[1:])
        )
        return (
            0.0 if sum(self.epochs) >= self._proposer.size else guaranteed_share(draws, self.delta)
        )

    def summary(self) -> str:
        size = f"{sum(self.epochs)} configurations, {self.budget.runs} runs."
        return f"The guided search: {size} {sampling_guarantee(self.alpha, self.delta)}"

    def _play_rounds(self) -> Rounds:
        played = self.repeats
        for epoch, count in enumerate(self.epochs):
            self._epoch = epoch
            count = min(count, int(self._left) // played)  # Accidents may have cost some.
            if count and (arms := self._enter(self._propose(count))):
                yield from self._screen(arms, range(played))
        self._epoch += 1
        left = int(self._left)
        arms = self._ranked(range(len(self._picks)), range(played))[: max(2, left // (3 * played))]
        while 1 < len(arms) <= (left := int(self._left)):
            count = max(1, left // (len(arms) * math.ceil(math.log2(len(arms)))))
            yield from self._play(arms, range(played, played + count))
            arms = self._halve(arms, played := played + count)

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "repeats": self.repeats}
