"""The guided search where the cost is runtime, and the budget is seconds.

Slow runs are the dear ones, so early rounds stop them early: the cap grows tenfold from the
screening to the last round. No round starts unless it would fit if every run reached its cap.
The first cap is a tenth of the cutoff, or twice the first configuration's slowest run if that is
less. A run that reaches a cap counts double. Since that hides what a timeout costs, an
arm's stopped runs are finished before it goes on, and the default plays every round.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from baselines.acband.core.budget import Budget
from baselines.acband.core.budgeted import Rounds
from baselines.acband.core.outcomes import Stopped, mean
from baselines.acband.core.task import SearchTask
from baselines.acband.methods.guided.search import EPOCHS, MOST_ARMS, GuidedSearch

_SETTLING_SHARE = 0.3
_FAR_BEHIND = 1.5
_FIRST_CAP = 0.1
_LEAST_PLAYS = 4
_MOST_PLAYS_A_ROUND = 1_000


def all_can_enter(size: float, budget: Budget) -> bool:
    """Whether a playoff among all configurations fits the budget."""
    cap = _FIRST_CAP * (budget.cutoff or math.inf)
    return size * _LEAST_PLAYS * cap * math.log2(max(2, size)) <= budget.total


class RuntimeSearch(GuidedSearch):
    """Minimises mean runtime within a budget of seconds.

    Args:
        minds_timeouts: False for a journal from release 0.3.0, whose search did neither.
    """

    def __init__(self, task: SearchTask, minds_timeouts: bool = True) -> None:
        super().__init__(task)
        self.cutoff = float(task.budget.cutoff or math.inf)
        # Without a penalty, a playoff that ends at the cutoff has seen what a timeout costs.
        ends_at_the_cutoff = all_can_enter(self._proposer.size, self.budget)
        self._minds_timeouts = minds_timeouts and (
            self.budget.penalty > 1 or not ends_at_the_cutoff
        )
        self.seconds = float(task.budget.total)

    def describe(self) -> dict[str, Any]:
        return super().describe() | ({"minds_timeouts": True} if self._minds_timeouts else {})

    def _play_rounds(self) -> Rounds:
        size = self._proposer.size
        cap = _FIRST_CAP * self.cutoff
        if all_can_enter(size, self.budget):
            # All can enter, so the screening is the playoff's first round.
            yield from self._playoff(self._enter(self._propose(int(size))), 0, cap)
            return
        played, cap = yield from self._pilot()
        each = yield from self._screen_epochs(played, cap)
        arms = self._ranked([arm for _, arm, _ in self._screening], range(played))
        # As many as can each play the screening's length again, in every round.
        count = len(arms)
        while count > 2 and count * each * math.ceil(math.log2(count)) > self._left:
            count -= 1
        yield from self._playoff(arms[:count], played, cap, first_round=1)

    def _pilot(self) -> Rounds:
        """Time one arm, and return how many instances to screen on, and under what cap."""
        (arm,) = self._enter(self._propose(1))
        limit = min(self.cutoff, self.seconds / 10 / _LEAST_PLAYS)
        yield from self._play([arm], range(_LEAST_PLAYS), limit)
        self._incumbent_arm = arm
        times = [min(limit, time) for time in self._costs[arm].values()]
        # A tenth of the cutoff, unless that is far beyond this arm's runtimes, or below most.
        typical = sorted(times)[len(times) // 2]
        cap = min(limit, max(typical, min(_FIRST_CAP * self.cutoff, 2 * max(times))))
        cap = max(cap, limit * 1e-4)
        runs = self.seconds / 2 / max(cap / 20, mean([min(cap, time) for time in times]))
        for play, time in self._costs[arm].items():
            self._costs[arm][play] = time if time < cap else min(time, 2 * cap)
        wanted = max(_LEAST_PLAYS, round(runs**0.5 / 3), math.ceil(runs / MOST_ARMS))
        return min(wanted, _MOST_PLAYS_A_ROUND), cap

    def _screen_epochs(self, played: int, cap: float) -> Rounds:
        """Spend half of the budget. Gives the mean seconds that an arm took."""
        yield from self._screen([0], range(played), cap)
        for epoch in range(EPOCHS):
            self._epoch = epoch
            end = self.seconds / 4 * (1 + epoch / (EPOCHS - 1))
            each = max(self.spent / len(self._screening), 1e-9)
            # More than are likely to fit, since good arms take less.
            waiting = self._propose(
                int(
                    min(
                        MOST_ARMS // (2 * (EPOCHS - 1) if epoch else 2),
                        2 + 3 * max(0, end - self.spent) / each,
                    )
                )
            )
            while waiting and self.spent < end and played * cap <= self._left:
                count = max(1, int((end - self.spent) / (played * cap)))
                yield from self._screen(self._enter(waiting[:count]), range(played), cap)
                del waiting[:count]
        self._epoch += 1
        return self.spent / len(self._screening)

    def _playoff(self, arms: list[int], played: int, cap: float, first_round: int = 0) -> Rounds:
        rounds = first_round + math.ceil(math.log2(len(arms)))
        top = min(self.cutoff, cap / _FIRST_CAP)
        self._incumbent_arm = arms[0]
        for number in range(first_round, rounds):
            if self._minds_timeouts and self._has_default and 0 not in arms:
                arms.append(0)
                yield from self._play([0], range(played), cap)
            now = top if number == rounds - 1 else cap * (top / cap) ** (number / (rounds - 1))
            if math.isclose(now, self.cutoff):
                now = self.cutoff
            end = self.spent + self._left / (rounds - number)
            start = played
            while self.spent < end and played - start < _MOST_PLAYS_A_ROUND:
                count = min(
                    int(min(end - self.spent, self._left) / (len(arms) * now)), _MOST_PLAYS_A_ROUND
                )
                if not count and len(arms) * now > self._left:
                    break
                yield from self._play(arms, range(played, played + max(1, count)), now)
                played += max(1, count)
            if not self._screening and played:
                self._screening += [
                    (self.spent, arm, mean([*self._costs[arm].values()])) for arm in arms
                ]
            if self._minds_timeouts:
                yield from self._settle_stopped_runs(arms, range(played))
            arms = self._halve(arms, played)

    def _settle_stopped_runs(self, arms: Sequence[int], plays: range) -> Rounds:
        """Run each survivor to the cutoff where it was stopped far behind another arm."""
        end = self.spent + _SETTLING_SHARE * self._left
        caps = {(trial.arm, trial.play): trial.cap or 0.0 for trial in self._trials}
        fastest = {p: min(own.get(p, math.inf) for own in self._costs.values()) for p in plays}

        def open_plays(arm: int) -> list[int]:
            return [
                play
                for play in plays
                if _FAR_BEHIND * fastest[play] < caps.get((arm, play), 0) < self.cutoff
                and self._costs[arm][play] == self._cost(Stopped(), caps[arm, play])
            ]

        while self.spent < end and self.cutoff <= self._left:
            survivors = self._ranked(arms, plays)[: -(-len(arms) // 2)]
            unsettled = [(arm, play) for arm in survivors for play in open_plays(arm)]
            if not unsettled:
                return
            arm, play = unsettled[0]
            caps[arm, play] = self.cutoff
            del self._costs[arm][play]
            yield from self._play([arm], range(play, play + 1), self.cutoff)
