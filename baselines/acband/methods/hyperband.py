"""Hyperband (Li et al., 2018), with instances as the resource."""

from __future__ import annotations

import itertools
import math
from typing import Any

from baselines.acband.core.budgeted import Rounds
from baselines.acband.core.outcomes import mean
from baselines.acband.core.task import SearchTask
from baselines.acband.methods.pooled import PooledSearch


class Hyperband(PooledSearch):
    """Brackets of successive halving follow each other until the budget is spent.

    Args:
        eta: One in so many arms goes on to the next rung, which has so many times the instances.
        fewest_instances: Of the lowest rung.
        rungs: By default four, or as many as fit a small budget of runs.
    """

    method = "hyperband"

    def __init__(
        self,
        task: SearchTask,
        *,
        eta: int = 3,
        fewest_instances: int | None = None,
        rungs: int | None = None,
    ) -> None:
        super().__init__(task)
        budget = task.budget
        fewest = fewest_instances or (3 if budget.is_timed else 1)
        if eta < 2 or fewest < 1 or (rungs is not None and rungs < 1):
            raise ValueError("eta must be at least 2, and fewest_instances and rungs at least 1")
        runs = budget.runs or math.inf
        fitting = [n for n in range(1, 5) if n * fewest * eta ** (n - 1) <= runs]
        self._eta = eta
        self._ladder = [fewest * eta**rung for rung in range(rungs or max(fitting, default=1))]

    def _bracket_arms(self, count: int) -> list[int]:
        """New ones; a small space's come round again."""
        arms = self._draw_arms(count)
        known = self._rng(6, self._epoch).permutation(len(self._picks) - len(arms)).tolist()
        return [*arms, *known][:count]

    def _play_rounds(self) -> Rounds:
        record = (0, -math.inf)
        idle_brackets = 0
        for bracket in itertools.count():
            self._epoch = bracket
            ladder = self._ladder[self._epoch % len(self._ladder) :]
            before = self.spent
            count = len(self._ladder) / len(ladder) * self._eta ** (len(ladder) - 1)
            arms = self._bracket_arms(math.ceil(count))
            for plays in map(range, ladder):
                reached = yield from self._play(arms, plays, self.budget.cutoff)
                if not reached and self._incumbent_arm is not None:
                    return
                arms = self._ranked(arms, plays)
                cost = mean([self._costs[arms[0]][play] for play in plays])
                if (len(plays), -cost) > record and not self._is_unsound(arms[0]):
                    record = len(plays), -cost
                    self._set_incumbent(arms[0])
                    self._screening.append((self.spent, arms[0], cost))
                if not reached:
                    return
                arms = arms[: max(1, len(arms) // self._eta)]
            idle_brackets = idle_brackets + 1 if self.spent == before else 0
            if idle_brackets >= len(self._ladder):
                return

    def _alpha(self) -> float:
        return 0.0 if len(self._picks) >= self._proposer.size else super()._alpha()

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "eta": self._eta, "ladder": self._ladder}
