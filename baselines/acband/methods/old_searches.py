"""Searches as earlier releases made them. Only a journal that began with one goes on with it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from baselines.acband.core.budgeted import BudgetedSearch, Rounds
from baselines.acband.core.outcomes import Outcome, Stopped, time_to_beat
from baselines.acband.core.search import Trial, by_play
from baselines.acband.core.task import SearchTask
from baselines.acband.methods.guided.runtime import RuntimeSearch
from baselines.acband.methods.published.budgeted import BudgetedACBand
from baselines.acband.methods.published.schedule import USUAL_K, acband_plan, schedule_for


def begun_search(
    name: str, task: SearchTask, recorded: Mapping[str, Any], options: Mapping[str, Any]
) -> BudgetedSearch | None:
    """Return the search that the journal began with, if today's would not repeat its runs."""
    if name != recorded.get("method"):
        return None
    is_timed = task.budget.is_timed
    if name == "guided" and is_timed and "minds_timeouts" not in recorded:
        return RuntimeSearch(task, minds_timeouts=False)
    if name != "ac-band" or "schedule" not in recorded or "timed_rounds" in recorded:
        return None
    if is_timed or "fills_budget" not in recorded:
        return _EarlierACBand(task, recorded, options)
    return None


class _EarlierACBand(BudgetedACBand):
    """AC-Band of 0.3.0, which made fewer plays, and of 0.4.0 under a budget of seconds.

    Both planned as if every run reached the cutoff, and capped a run at exactly the best time.
    """

    def __init__(
        self, task: SearchTask, recorded: Mapping[str, Any], options: Mapping[str, Any]
    ) -> None:
        self._fills_budget = "fills_budget" in recorded
        runs = task.budget.total / (task.budget.cutoff or 1)
        alpha = options.get("alpha", None if self._fills_budget else recorded["schedule"][0])
        k = options.get("k", USUAL_K)
        schedule = schedule_for(int(runs), alpha, task.delta, k, options.get("n0"))
        if not self._fills_budget:
            least = acband_plan(*schedule.shape)
            plays = min(schedule.plays, int(least.budget * runs / least.runs))
            schedule = schedule._replace(plays=plays)
        super().__init__(task, schedule, "win-frequency" if task.budget.is_timed else "mean")

    def _run_round(self, trials: Sequence[Trial], arms: Sequence[int]) -> Rounds:
        if not self.budget.is_timed:
            return (yield from super()._run_round(trials, arms))
        caps = {trial.play: self.budget.cutoff or math.inf for trial in trials}
        found: dict[int, Outcome] = {}
        for turn in zip(*by_play(trials), strict=True):
            wanted = [(arms[trial.config], trial.play, caps[trial.play]) for trial in turn]
            outcomes = yield from self._run_while_affordable(wanted)
            for place, trial in enumerate(turn):
                outcome = outcomes[place] if place < len(outcomes) else Stopped()
                if isinstance(outcome, float):
                    caps[trial.play] = min(caps[trial.play], max(time_to_beat(outcome), 1e-9))
                found[trial.id] = math.nan if self._is_unsound(arms[trial.config]) else outcome
        return found

    def describe(self) -> dict[str, Any]:
        unrecorded = {"statistic"} if self._fills_budget else {"statistic", "fills_budget"}
        return {key: value for key, value in super().describe().items() if key not in unrecorded}
