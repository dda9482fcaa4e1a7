"""AC-Band's published schedule within a budget of runs or seconds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from baselines.acband.core.budgeted import Rounds, sampling_guarantee
from baselines.acband.core.outcomes import Outcome, Stopped, time_to_beat
from baselines.acband.core.search import Trial, by_play
from baselines.acband.core.task import SearchTask
from baselines.acband.methods.pooled import PooledSearch
from baselines.acband.methods.published.schedule import acband_plan, fit_to_runs
from baselines.acband.methods.published.searches import ACBand


class PublishedRaces(PooledSearch):
    """`ACBand` with as many plays as surely fit. Instances are used again if there are too few.

    For runtime, the paper starts a query set together and stops it with its first finisher. Here
    its runs follow each other, each capped at the best time so far, which finds the same winner.

    Args:
        alpha: By default, one that fits the budget.
        fills_budget: False for the fewer plays of a journal from release 0.3.0.
    """

    method = "ac-band"

    def __init__(
        self,
        task: SearchTask,
        *,
        alpha: float | None = None,
        k: int = 8,
        n0: int | Literal["paper"] | None = None,
        fills_budget: bool = True,
    ) -> None:
        super().__init__(task)
        budget = task.budget
        runs = budget.total / self._most_charged(budget.cutoff)
        alpha, self.plan = fit_to_runs(int(runs), alpha, task.delta, k, n0)
        self._schedule = alpha, task.delta, k, n0
        self._fills_budget = fills_budget
        if not fills_budget:
            least = acband_plan(*self._schedule)
            plays = min(self.plan.budget, int(least.budget * runs / least.runs))
            self.plan = acband_plan(*self._schedule, plays)
        self._plays = self.plan.budget
        self._tournament_round = 0
        self._count = self.plan.configurations

    def summary(self) -> str:
        guarantee = sampling_guarantee(self._schedule[0], self.delta)
        return f"AC-Band: {self.plan.summary()} {guarantee}"

    def _play_rounds(self) -> Rounds:
        arms = self._draw_arms(self._count)
        arms = [arms[place % len(arms)] for place in range(self._count)]  # A small space repeats.
        statistic = "win-frequency" if self.budget.is_timed else "mean"
        entries = range(len(arms))
        tournament = ACBand(
            entries, range(self._plays), *self._schedule, self._plays, statistic, self.seed, 0
        )
        while trials := tournament.ask_round():
            self._epoch = trials[0].epoch
            self._tournament_round = trials[0].round
            self._query_sets = {trial.play: trial.query_set for trial in trials}
            outcomes = yield from self._race(by_play(trials), arms)
            for trial in trials:
                tournament.tell(trial, outcomes[trial.id])
        if tournament.incumbent is not None:
            self._set_incumbent(arms[tournament.incumbent])

    def _start(self, arm: int, play: int, cap: float | None, repeats: int | None = None) -> Trial:
        self._round = self._tournament_round  # One round may take several turns.
        return super()._start(arm, play, cap, repeats)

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
                    caps[trial.play] = min(caps[trial.play] or 0, max(time_to_beat(outcome), 1e-9))
                is_usable = self.budget.is_timed or not isinstance(outcome, Stopped)
                sound = is_usable and not self._is_unsound(arms[trial.config])
                found[trial.id] = outcome if sound else float("nan")
        return found

    def describe(self) -> dict[str, Any]:
        later = {"fills_budget": True} if self._fills_budget else {}
        return {**super().describe(), "schedule": list(self._schedule), **later}
