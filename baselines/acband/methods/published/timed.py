"""AC-Band within a budget of seconds, where the cost is runtime.

The paper starts a group together and stops it with its first finisher. Here a group's runs follow
each other, each capped just above the best time so far. That finds the same winners, ties included.

The paper divides a budget of plays among the rounds. Here the seconds are divided in the same
shares, and a round makes plays until its share is spent.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from baselines.acband.core.budgeted import Rounds, sampling_guarantee
from baselines.acband.core.outcomes import Failed, Outcome, Stopped, ranked, time_to_beat
from baselines.acband.core.search import Trial
from baselines.acband.core.task import SearchTask
from baselines.acband.methods.pooled import PooledSearch
from baselines.acband.methods.published.schedule import (
    USUAL_ALPHA,
    Plan,
    Round,
    Schedule,
    acband_plan,
    fit_to_runs,
)
from baselines.acband.methods.published.tournament import draw_groups

# A run that reaches its cap counts as stopped, so a tie needs room beyond the time to beat.
_ROOM_BY_TIME = 0.01
_ROOM_BY_CUTOFF = 1e-4
_MOST_RUNS_A_ROUND = 200_000

Play = dict[int, Outcome]
"""The outcomes of one group on one instance, by arm."""


class TimedACBand(PooledSearch):
    """AC-Band on runtimes. The arms of a group rank by the share of its races that they win.

    Args:
        schedule: A schedule that fits even if every run reaches the cutoff.
        may_grow: Whether a larger tournament may follow, if that schedule is a small one and the
            runs turn out to be short.
    """

    method = "ac-band"

    def __init__(self, task: SearchTask, schedule: Schedule, may_grow: bool) -> None:
        super().__init__(task)
        self._cutoff = float(task.budget.cutoff or 0)
        self._schedule = schedule
        self._may_grow = may_grow and schedule.alpha > USUAL_ALPHA
        self._shuffler = self._rng(7)
        self._next_play = 0
        self._tournament_round = 0

    def summary(self) -> str:
        count = self._schedule.plan.configurations
        more = ", and more if the runs are short" if self._may_grow else ""
        guarantee = sampling_guarantee(self._schedule.alpha, self.delta)
        return (
            f"AC-Band: {count} configurations{more}. The rounds share "
            f"{self.budget.total:g} seconds. {guarantee}"
        )

    def _play_rounds(self) -> Rounds:
        plan = self._schedule.plan
        if self._may_grow:
            yield from self._play_tournament(plan, spends_all=False)
            plan = self._plan_by_mean_time()
        yield from self._play_tournament(plan, spends_all=True)

    def _plan_by_mean_time(self) -> Plan:
        """Return a plan that fits twice into what is left, if runs take as long as so far."""
        mean_time = max(self.spent / len(self._trials), _ROOM_BY_CUTOFF * self._cutoff)
        runs = int((self._left - self._cutoff) / mean_time / 2)
        first = self._schedule
        least = acband_plan(*first.shape)
        if runs < least.runs:
            return least
        return fit_to_runs(runs, None, first.delta, first.k, first.n0)[1]

    def _play_tournament(self, plan: Plan, spends_all: bool) -> Rounds:
        """Play the incumbent against new arms. Unless `spends_all`, a group makes one play."""
        is_first = self._incumbent_arm is None
        newcomers = self._draw_arms(plan.configurations - (not is_first))
        if is_first:
            self._set_incumbent(newcomers.pop(0))
        # A small space has too few, so some enter several times.
        pool = newcomers + list(range(len(self._picks))) * plan.configurations
        share_left = 1.0
        for epoch in plan.epochs:
            arms = [self._incumbent_arm or 0, *pool[: epoch.arms - 1]]
            del pool[: epoch.arms - 1]
            share = epoch.share / len(epoch.rounds)
            for stage in epoch.rounds:
                # A race can only begin while the budget holds a whole cutoff.
                seconds = (self._left - self._cutoff) * share / share_left if spends_all else 0
                share_left -= share
                arms = yield from self._play_round(arms, stage, seconds)
                if not arms:
                    return
            self._epoch += 1

    def _play_round(self, arms: list[int], stage: Round, seconds: float) -> Rounds:
        """Return the arms that go on, or none if the budget did not reach for one play each."""
        groups, byes = draw_groups(arms, stage, self._shuffler)
        # An arm that is in a group twice runs once, or its two entries would split its wins.
        members = [list(dict.fromkeys(group)) for group in groups]
        plays: list[list[Play]] = [[] for _ in groups]
        start = self.spent
        count = 1
        while count and (races := (yield from self._race(members * count, len(groups)))):
            for place, race in enumerate(races):
                plays[place % len(groups)].append(race)
            count = _further_plays(len(plays[0]), self.spent - start, seconds, stage)
        self._tournament_round += 1
        if not plays[0]:
            return []
        survivors = []
        for group, own in zip(members, plays, strict=True):
            best = self._ranked_by_wins(group, own)
            survivors += (best * stage.keep)[: stage.keep]
            if self._incumbent_arm in group:
                self._set_incumbent(best[0])
        return survivors + byes

    def _race(self, groups: Sequence[Sequence[int]], query_sets: int) -> Rounds:
        """Give each group a play of its own. Return none if the budget ends before they do."""
        numbers = range(self._next_play, self._next_play + len(groups))
        self._next_play += len(groups)
        self._query_sets = {play: place % query_sets for place, play in enumerate(numbers)}
        races: dict[int, Play] = {play: {} for play in numbers}
        for turn in range(max(map(len, groups))):
            wanted = [
                (group[turn], play, self._cap_in(races[play]))
                for group, play in zip(groups, numbers, strict=True)
                if turn < len(group)
            ]
            outcomes = yield from self._run_while_affordable(wanted)
            if len(outcomes) < len(wanted):
                return []
            for (arm, play, _), outcome in zip(wanted, outcomes, strict=True):
                races[play][arm] = outcome
        return list(races.values())

    def _finishers(self, race: Play) -> dict[int, float]:
        return {
            arm: outcome
            for arm, outcome in race.items()
            if isinstance(outcome, float) and not self._is_unsound(arm)
        }

    def _cap_in(self, race: Play) -> float:
        best = min(map(time_to_beat, self._finishers(race).values()), default=self._cutoff)
        room = max(_ROOM_BY_TIME * best, _ROOM_BY_CUTOFF * self._cutoff)
        return min(self._cutoff, best + room)

    def _ranked_by_wins(self, arms: Sequence[int], races: Sequence[Play]) -> list[int]:
        """Rank a group, the best first. The incumbent, and then chance, breaks ties."""
        ties = [(arm != self._incumbent_arm, self._shuffler.random()) for arm in arms]
        plays = [self._as_if_together(race) for race in races]
        return ranked(arms, plays, "win-frequency", ties)

    def _as_if_together(self, race: Play) -> list[Outcome]:
        """Stop every loser, so that nothing depends on whose turn came first."""
        best = min(self._finishers(race).values(), default=None)
        outcomes: list[Outcome] = []
        for arm, outcome in race.items():
            if isinstance(outcome, Failed) or self._is_unsound(arm):
                outcomes.append(Failed())
            else:
                outcomes.append(outcome if outcome == best else Stopped())
        return outcomes

    def _start(self, arm: int, play: int, cap: float | None, repeats: int | None = None) -> Trial:
        self._round = self._tournament_round  # One round takes several turns.
        return super()._start(arm, play, cap, repeats)

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "schedule": self._schedule.shape, "timed_rounds": True}


def _further_plays(played: int, spent: float, seconds: float, stage: Round) -> int:
    """Return how many more plays each group makes at once: half of those that seem to fit."""
    if not 0 < spent < seconds:
        return 0
    fitting = int((seconds - spent) / spent * played)
    allowed = _MOST_RUNS_A_ROUND // (stage.sets * stage.set_size) - played
    return max(0, min(-(-fitting // 2), played, allowed))
