"""AC-Band's published schedule within a budget of runs or seconds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from baselines.acband.core.budgeted import Rounds
from baselines.acband.core.outcomes import Outcome, Stopped
from baselines.acband.core.search import Trial, by_play
from baselines.acband.core.task import SearchTask
from baselines.acband.methods.pooled import PooledSearch
from baselines.acband.methods.published.schedule import acband_plan
from baselines.acband.methods.published.searches import ACBand

_MOST_PLAYS = 1_000_000


class PublishedRaces(PooledSearch):
    """`ACBand` with as many plays as surely fit. Instances are used again if there are too few.

    For runtime, the paper starts a query set together and stops it with its first finisher. Here
    its runs follow each other, each capped at the best time so far, which finds the same winner.
    """

    method = "ac-band"

    def __init__(
        self,
        task: SearchTask,
        *,
        alpha: float = 0.05,
        k: int = 8,
        n0: int | Literal["paper"] | None = None,
    ) -> None:
        super().__init__(task)
        budget = task.budget
        self._schedule = alpha, task.delta, k, n0
        runs = budget.total / budget.most_charged(budget.cutoff)
        least = acband_plan(*self._schedule)
        if least.runs > runs:
            needed = least.runs * budget.most_charged(budget.cutoff)
            raise ValueError(f"ac-band needs {needed:g} {budget.unit} for this alpha; raise either")
        self._plays = min(_MOST_PLAYS, int(least.budget * runs / least.runs))
        while acband_plan(*self._schedule, self._plays).runs > runs:
            self._plays -= 1
        self._count = least.configurations

    def _play_rounds(self) -> Rounds:
        arms = self._draw_arms(self._count)
        arms = [arms[place % len(arms)] for place in range(self._count)]  # A small space repeats.
        statistic = "win-frequency" if self.budget.is_timed else "mean"
        entries = range(len(arms))
        tournament = ACBand(
            entries, range(self._plays), *self._schedule, self._plays, statistic, self.seed, 0
        )
        while trials := tournament.ask_round():
            outcomes = yield from self._race(by_play(trials), arms)
            for trial in trials:
                tournament.tell(trial, outcomes[trial.id])
        if tournament.incumbent is not None:
            self._set_incumbent(arms[tournament.incumbent])

    def _race(self, plays: list[list[Trial]], arms: Sequence[int]) -> Rounds:
        caps = dict.fromkeys((play[0].play for play in plays), self.budget.cutoff)
        found: dict[int, Outcome] = {}
        turns = zip(*plays, strict=True) if self.budget.is_timed else [sum(plays, [])]  # noqa: RUF017
        for turn in turns:
            wanted = [(arms[trial.config], trial.play, caps[trial.play]) for trial in turn]
            outcomes = yield from self._run_while_affordable(wanted)
            for place, trial in enumerate(turn):
                outcome = outcomes[place] if place < len(outcomes) else Stopped()
                if self.budget.is_timed and isinstance(outcome, float):
                    caps[trial.play] = max(outcome, 1e-9)
                is_usable = self.budget.is_timed or not isinstance(outcome, Stopped)
                sound = is_usable and not self._is_unsound(arms[trial.config])
                found[trial.id] = outcome if sound else float("nan")
        return found

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "schedule": list(self._schedule)}
