"""The guided search where the cost is runtime, and the budget is seconds.

Slow runs are the dear ones, so early rounds stop them early: the cap grows tenfold from the
screening to the last round. No round starts unless it would fit if every run reached its cap.
"""

from __future__ import annotations

import math
from collections.abc import Generator, Sequence
from numbers import Real
from typing import Any

from baselines.acband.guided import EPOCHS, MOST_ARMS, GuidedSearch
from baselines.acband.ranking import Failed, Outcome, Stopped, mean
from baselines.acband.sampling import Space
from baselines.acband.search import Trial

_FIRST_CAP = 0.1
_LEAST_PLAYS = 4
_MOST_PLAYS_A_ROUND = 1_000
Rounds = Generator[bool, None, Any]


class RuntimeSearch(GuidedSearch):
    """Minimises mean runtime with at most `seconds` seconds in all.

    Args:
        cutoff: The longest that any run may take.
        penalty: A run that reaches the cutoff counts this many times the cutoff; 10 is PAR10.
    """

    def __init__(
        self,
        space: Space,
        instances: Sequence[Any],
        cutoff: float,
        seconds: float,
        seed: int = 0,
        default: Any = None,
        delta: float = 0.05,
        penalty: float = 1.0,
    ) -> None:
        super().__init__(space, instances, seed, default, delta)
        for name, value in (("cutoff", cutoff), ("seconds", seconds), ("penalty", penalty)):
            if isinstance(value, bool) or not (isinstance(value, Real) and 0 < value < math.inf):
                raise ValueError(f"{name} is {value!r}; it must be a finite number above 0")
        self.cutoff, self.seconds, self.penalty = float(cutoff), float(seconds), float(penalty)

    @property
    def _left(self) -> float:
        # A hair less, so that rounding in a sum of caps cannot pass the budget.
        return self.seconds * (1 - 1e-9) - self.spent

    def _outcome_of(self, trial: Trial, cost: Any) -> Outcome:
        if isinstance(cost, Real) and float(cost) >= (trial.cap or 0):
            return Stopped()
        outcome = super()._outcome_of(trial, cost)
        if isinstance(outcome, float) and outcome < 0:
            return Failed(f"the runtime is {outcome}", accident=True)
        return outcome

    def _cost(self, trial: Trial, outcome: Outcome) -> float:
        if isinstance(outcome, float):
            return outcome
        # A crash leaves an instance unsolved, as a timeout does.
        if isinstance(outcome, Failed) or trial.cap == self.cutoff:
            return self.penalty * self.cutoff
        return min(self.cutoff, 2 * (trial.cap or 0))

    def _charge(self, trial: Trial, outcome: Outcome) -> float:
        known = outcome if isinstance(outcome, float) else getattr(outcome, "seconds", None)
        return min(trial.cap or 0, math.inf if known is None else known)

    def _play_rounds(self) -> Rounds:
        size, cap = self._proposer.size, _FIRST_CAP * self.cutoff
        if size * _LEAST_PLAYS * cap * math.log2(max(2, size)) <= self.seconds:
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
        """From one arm's runtimes: how many instances to screen on, and under what cap."""
        (arm,) = self._enter(self._propose(1))
        limit = min(self.cutoff, self.seconds / 10 / _LEAST_PLAYS)
        yield from self._play([arm], range(_LEAST_PLAYS), limit)
        self._champion, times = arm, [min(limit, time) for time in self._costs[arm].values()]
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
        rounds, top = (
            first_round + math.ceil(math.log2(len(arms))),
            min(self.cutoff, cap / _FIRST_CAP),
        )
        self._champion = arms[0]
        for number in range(first_round, rounds):
            now = top if number == rounds - 1 else cap * (top / cap) ** (number / (rounds - 1))
            if math.isclose(now, self.cutoff):
                now = self.cutoff
            end, start = self.spent + self._left / (rounds - number), played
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
            arms = self._halve(arms, played)

    def describe(self) -> dict[str, Any]:
        limits = {"cutoff": self.cutoff, "seconds": self.seconds, "penalty": self.penalty}
        return {**super().describe(), **limits}
