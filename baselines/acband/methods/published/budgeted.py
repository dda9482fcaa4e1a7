"""AC-Band within a budget of runs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from baselines.acband.core.budgeted import Rounds, sampling_guarantee
from baselines.acband.core.outcomes import Outcome
from baselines.acband.core.search import Trial
from baselines.acband.core.task import SearchTask
from baselines.acband.methods.pooled import PooledSearch
from baselines.acband.methods.published.schedule import Schedule
from baselines.acband.methods.published.searches import ACBand


class BudgetedACBand(PooledSearch):
    """AC-Band on the task's instances, which are used again if there are too few."""

    method = "ac-band"

    def __init__(self, task: SearchTask, schedule: Schedule, statistic: str = "mean") -> None:
        super().__init__(task, statistic)
        self.plan = schedule.plan
        self._schedule = schedule
        self._tournament_round = 0

    def summary(self) -> str:
        guarantee = sampling_guarantee(self._schedule.alpha, self.delta)
        return f"AC-Band: {self.plan.summary()} {guarantee}"

    def _play_rounds(self) -> Rounds:
        count = self.plan.configurations
        arms = self._draw_arms(count)
        arms = [arms[place % len(arms)] for place in range(count)]  # A small space repeats.
        tournament = ACBand(
            range(count), range(self.plan.budget), *self._schedule, self._statistic, self.seed, 0
        )
        while trials := tournament.ask_round():
            self._epoch = trials[0].epoch
            self._tournament_round = trials[0].round
            self._query_sets = {trial.play: trial.query_set for trial in trials}
            outcomes = yield from self._run_round(trials, arms)
            for trial in trials:
                tournament.tell(trial, outcomes[trial.id])
        if tournament.incumbent is not None:
            self._set_incumbent(arms[tournament.incumbent])

    def _start(self, arm: int, play: int, cap: float | None, repeats: int | None = None) -> Trial:
        self._round = self._tournament_round  # One round may take several turns.
        return super()._start(arm, play, cap, repeats)

    def _run_round(self, trials: Sequence[Trial], arms: Sequence[int]) -> Rounds:
        """Return the outcomes by trial. A run that is unsound, or was not made, has failed."""
        wanted = [(arms[trial.config], trial.play, None) for trial in trials]
        outcomes = yield from self._run_while_affordable(wanted)
        found: dict[int, Outcome] = dict.fromkeys((trial.id for trial in trials), math.nan)
        for trial, outcome in zip(trials, outcomes, strict=False):
            if isinstance(outcome, float) and not self._is_unsound(arms[trial.config]):
                found[trial.id] = outcome
        return found

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "schedule": self._schedule.shape, "fills_budget": True}
