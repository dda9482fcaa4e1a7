"""What the searches share that compare their arms by the mean cost over all shared plays."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from baselines.acband.core.budgeted import BudgetedSearch, Rounds
from baselines.acband.core.outcomes import Failed, Outcome, as_outcome, ranked
from baselines.acband.core.task import SearchTask
from baselines.acband.methods.candidates import proposer_for
from baselines.acband.methods.published.tournament import statistic_name
from baselines.formats.plain import plain


class PooledSearch(BudgetedSearch):
    """A search that takes its arms from a `Proposer`, and compares them on shared plays."""

    def __init__(self, task: SearchTask, statistic: str = "mean") -> None:
        super().__init__(task)
        self._statistic = statistic_name(statistic)
        self._proposer = proposer_for(task.space)
        self._picks: list[Any] = []
        self._default = self._proposer.adopt(task.default) if self._has_default else None
        self._costs: dict[int, dict[int, float]] = defaultdict(dict)
        """The costs, by arm and play."""

    def _cost(self, outcome: Outcome, cap: float | None) -> float:
        if isinstance(outcome, float):
            return outcome
        # A crash leaves an instance unsolved, as a timeout does.
        if isinstance(outcome, Failed) or cap is None or cap == self.budget.cutoff:
            return self.budget.unsolved
        return min(self.budget.cutoff or math.inf, 2 * cap)

    def _play(self, arms: Sequence[int], plays: range, cap: float | None = None) -> Rounds:
        """Make the plays that an arm still lacks, and return whether the budget reached."""
        wanted = [
            (arm, play, cap) for play in plays for arm in arms if play not in self._costs[arm]
        ]
        outcomes = yield from self._run_while_affordable(wanted)
        for arm, play, _ in wanted[len(outcomes) :]:
            self._costs[arm][play] = self.budget.unsolved
        for (arm, play, _), outcome in zip(wanted, outcomes, strict=False):
            self._costs[arm][play] = self._cost(outcome, cap)
        return len(outcomes) == len(wanted)

    def _enter(self, picks: Sequence[tuple[Any, bool]]) -> list[int]:
        """Make arms of (pick, whether it was drawn at random)."""
        start = len(self._picks)
        self._picks += [pick for pick, _ in picks]
        self.configurations += [self._proposer.configuration(pick) for pick, _ in picks]
        self._random_draws += sum(drawn for _, drawn in picks)
        return list(range(start, len(self._picks)))

    def _journalled_picks(
        self, key: str, choose: Callable[[], list[tuple[Any, bool]]]
    ) -> list[tuple[Any, bool]]:
        proposer = self._proposer
        recorded = self._journalled(
            key, lambda: [(proposer.record(p), drawn) for p, drawn in choose()]
        )
        # Always from the record, which rounds, so that a resumed search sees the same numbers.
        return [(proposer.recall(pick), drawn) for pick, drawn in recorded]

    def _draw_arms(self, count: int) -> list[int]:
        """New arms at random, after the default."""

        def choose() -> list[tuple[Any, bool]]:
            first = [self._default] if self._has_default and not self._picks else []
            rng = self._rng(0, len(self._picks))
            drawn = self._proposer.draw(count - len(first), [*self._picks, *first], rng)
            return [(pick, False) for pick in first] + [(pick, True) for pick in drawn]

        return self._enter(self._journalled_picks(f"draws/{len(self._picks)}/{count}", choose))

    def _ranked(self, arms: Sequence[int], plays: range) -> list[int]:
        """The best first, and the unsound last. The default, then chance, breaks ties."""
        costs = [[float(self._costs[arm][play]) for arm in arms] for play in plays]
        outcomes = [list(map(as_outcome, row)) for row in costs]
        chance = self._rng(3).random(len(self._picks))
        ties = [(not (self._has_default and arm == 0), chance[arm]) for arm in arms]
        return sorted(ranked(arms, outcomes, self._statistic, ties), key=self._is_unsound)

    def _alpha(self) -> float:
        return 0.0 if len(self._screening) >= self._proposer.size else super()._alpha()

    def describe(self) -> dict[str, Any]:
        default = self._proposer.configuration(self._default) if self._has_default else None
        ranking = {} if self._statistic == "mean" else {"statistic": self._statistic}
        return {**super().describe(), "default": plain(default), **ranking}
