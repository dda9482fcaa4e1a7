"""Random search within a budget of runs or seconds."""

from __future__ import annotations

from typing import Any

from baselines.acband.core.budgeted import Rounds
from baselines.acband.core.outcomes import mean
from baselines.acband.core.task import SearchTask
from baselines.acband.methods.pooled import PooledSearch

_MOST_AT_ONCE = 256


class RandomDraws(PooledSearch):
    """Random configurations, which all play the same instances.

    Args:
        repeats: The number of those instances. By default it is half the root of the runs.
        statistic: What ranks the configurations: "mean", "median" or "win-frequency".
    """

    method = "random"

    def __init__(
        self, task: SearchTask, *, repeats: int | None = None, statistic: str = "mean"
    ) -> None:
        super().__init__(task, statistic)
        self._repeats = repeats or max(
            1, min(len(task.instances), round(self._runs_left() ** 0.5 / 2))
        )
        if not 1 <= self._repeats <= self._runs_left():
            raise ValueError(
                f"repeats is {self._repeats}; the budget holds {self._runs_left()} runs"
            )

    @property
    def planned_runs(self) -> int:
        return super().planned_runs // self._repeats * self._repeats

    def summary(self) -> str:
        ranking = f"by the {self._statistic}"
        if self.budget.is_timed:
            return f"{super().summary()} It ranks {ranking} of {self._repeats} runs."
        count = self.planned_runs // self._repeats
        return f"Random search: {count} configurations × {self._repeats}, {ranking}."

    def _runs_left(self) -> int:
        return int(self._left / self._most_charged(self.budget.cutoff))

    def _play_rounds(self) -> Rounds:
        plays = range(self._repeats)
        while (count := min(_MOST_AT_ONCE, self._runs_left() // self._repeats)) and (
            arms := self._draw_arms(count)
        ):
            yield from self._play(arms, plays, self.budget.cutoff)
            self._screening += [(self.spent, a, mean([*self._costs[a].values()])) for a in arms]
            self._elites = self._ranked([*self._elites, *arms], plays)[:5]
            self._set_incumbent(self._elites[0])

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "repeats": self._repeats}
