"""The end of the anytime search: a few finalists on fresh shared plays, by their mean cost."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from baselines.acband.core.budgeted import BudgetedSearch, Rounds
from baselines.acband.core.outcomes import Failed, Outcome, Stopped, time_to_beat
from baselines.acband.core.task import SearchTask

# The favourite has all earlier runs behind it, so a rival must be ahead by more than chance.
_STANDARD_ERRORS_TO_UPSET = 0.8
_RUNTIME_TO_UPSET = 0.95
_FIRST_PLAYS = 8
_MOST_PLAYS = 4_096
_FIRST_CAP = 4.0
_CAP_GROWTH = 6.0
_FAR_BEHIND = 3.0
_FEWEST_RUNS_AT_THE_LIMIT = 12


class FinalRace(BudgetedSearch):
    """The final race. It remembers a deterministic target's runs, and the fastest times."""

    def __init__(
        self,
        task: SearchTask,
        deterministic: bool,
    ) -> None:
        super().__init__(task)
        self._deterministic = deterministic
        budget = task.budget
        self._limit = budget.cutoff and min(budget.cutoff, budget.total / _FEWEST_RUNS_AT_THE_LIMIT)
        """The longest cap: the cutoff, unless the budget holds only a few of those."""
        self._known: dict[tuple[int, int], tuple[Outcome, float | None] | None] = {}
        """The outcome and cap by arm and instance's place, or None while the run is under way."""
        self._fastest: dict[int, float] = {}
        self._next_play = self._final_plays = 0

    def _seed_of(self, play: int) -> int:
        return 1 + self.seed if self._deterministic else super()._seed_of(play)

    def _remember(self, arm: int, place: int, outcome: Outcome, cap: float | None) -> None:
        if self._deterministic:
            self._known[arm, place] = outcome, cap
        if isinstance(outcome, float) and self.budget.is_timed:
            self._fastest[place] = min(time_to_beat(outcome), self._fastest.get(place, math.inf))

    def _claim(self, arm: int, place: int) -> None:
        if self._deterministic:
            self._known[arm, place] = None

    def _is_under_way(self, arm: int, place: int) -> bool:
        return (arm, place) in self._known and self._known[arm, place] is None

    def _recall(self, arm: int, place: int, cap: float | None) -> Outcome | None:
        """Return the outcome that this run would have, if an earlier one shows it."""
        outcome, earlier_cap = self._known.get((arm, place)) or (None, None)
        if isinstance(outcome, Stopped) and (earlier_cap or 0) < (cap or 0):
            return None
        return outcome

    def _run_or_recall(self, wanted: Sequence[tuple[int, int, float | None]]) -> Rounds:
        """Outcomes by (arm, play), of as many as the budget reaches."""
        found = {
            (arm, play): self._recall(arm, self._place(play), cap) for arm, play, cap in wanted
        }
        missing = [(arm, play, cap) for arm, play, cap in wanted if found[arm, play] is None]
        outcomes = yield from self._run_while_affordable(missing)
        for (arm, play, cap), outcome in zip(missing, outcomes, strict=False):
            self._remember(arm, self._place(play), outcome, cap)
            found[arm, play] = outcome
        return {key: outcome for key, outcome in found.items() if outcome is not None}

    def _final_race(self, arms: list[int]) -> Rounds:
        """Race the finalists, of which the first is the favourite."""
        size = len(self._instances)
        # From the start of a pass over the instances, so that each comes equally often.
        first = self._next_play if size > _MOST_PLAYS else -(-self._next_play // size) * size
        plays = range(first, first + (size if self._deterministic else 10**9))
        if arms:
            self._elites = arms
            self._set_incumbent(arms[0])
        if len(arms) > 1:
            race = self._race_runtimes if self.budget.is_timed else self._race_costs
            yield from race(arms, plays)

    def _conclude(self, ranked: list[int], plays: int) -> None:
        sound = [arm for arm in ranked if not self._is_unsound(arm)] or ranked
        self._elites = list(dict.fromkeys([*sound, *self._elites]))
        self._final_plays = plays
        self._set_incumbent(sound[0])

    def _race_costs(self, arms: list[int], plays: range) -> Rounds:
        """Race all finalists, and then the best two with the default."""
        costs: dict[int, list[float]] = {arm: [] for arm in arms}
        played = 0
        for share in (0.5, 1.0):
            runs = int(share * self._left / self._most_charged(None))
            fresh = plays[played : played + max(1, runs // len(arms))]
            wanted = [(arm, play, None) for play in fresh for arm in arms]
            outcomes = yield from self._run_or_recall(wanted)
            for play in (p for p in fresh if all((arm, p) in outcomes for arm in arms)):
                played += 1
                for arm in arms:
                    outcome = outcomes[arm, play]
                    costs[arm].append(outcome if isinstance(outcome, float) else math.inf)
            if not played:
                return
            is_exact = self._deterministic and played == len(plays)
            ranked = _ranked_by_cost(arms, costs, 0 if is_exact else _STANDARD_ERRORS_TO_UPSET)
            self._conclude(ranked, played)
            arms = [arm for arm in arms if arm in (0, *ranked[:2])]

    def _race_runtimes(self, arms: list[int], plays: range) -> Rounds:
        """Exact, and yet cheap: an arm's runs stop once their sum is above a finished rival's."""
        assert self._limit is not None
        bounds = np.zeros((len(arms), min(len(plays), _MOST_PLAYS)))
        exact = np.zeros(bounds.shape, bool)
        handicap = np.array([_RUNTIME_TO_UPSET, *[1.0] * (len(arms) - 1)])
        count = min(_FIRST_PLAYS, bounds.shape[1])
        while True:
            totals = handicap * bounds[:, :count].sum(1)
            totals[[self._is_unsound(arm) for arm in arms]] = math.inf
            finished = exact[:, :count].all(1)
            # Where a cost may be negative, a part of a sum is no bound on the whole.
            is_bounded = bounds.min() >= 0
            lowest = totals[finished].min(initial=math.inf) if is_bounded else math.inf
            ahead = ~finished & (totals < lowest)
            if not ahead.any():
                self._conclude([arms[row] for row in np.lexsort((~finished, totals))], count)
                if count == bounds.shape[1]:
                    return
                count = min(count + max(_FIRST_PLAYS, count // 2), bounds.shape[1])
                continue
            if is_bounded:
                ahead &= totals <= 2 * totals[ahead].min()
            cells = np.argwhere((ahead[:, None] & ~exact[:, :count]).T)[:, ::-1].tolist()
            caps = [self._next_cap(bounds[row, column], plays[column]) for row, column in cells]
            wanted = [(arms[r], plays[c], cap) for (r, c), cap in zip(cells, caps, strict=True)]
            outcomes = yield from self._run_or_recall(wanted)
            for (row, column), cap in zip(cells, caps, strict=True):
                outcome = outcomes.get((arms[row], plays[column]))
                if outcome is not None:
                    is_unsolved = isinstance(outcome, Failed) or cap == self._limit
                    exact[row, column] = is_unsolved or isinstance(outcome, float)
                    unfinished = self.budget.unsolved if is_unsolved else cap
                    bounds[row, column] = outcome if isinstance(outcome, float) else unfinished
            if len(outcomes) < len(wanted):
                self._conclude_early(arms, bounds[:, :count], exact[:, :count])
                return

    def _conclude_early(self, arms: list[int], bounds: np.ndarray, exact: np.ndarray) -> None:
        """The budget has run out in mid-round. A leader that is far behind by now still loses."""
        means = np.array(
            [
                own[known].mean() if known.any() else math.inf
                for own, known in zip(bounds, exact, strict=True)
            ]
        )
        means[(bounds * ~exact).max(1) > _FAR_BEHIND * means] = math.inf
        leader = arms.index(self._incumbent_arm or 0)
        if bounds[leader].mean() > _FAR_BEHIND * means.min():
            self._conclude([arms[int(means.argmin())]], self._final_plays)

    def _next_cap(self, bound: float, play: int) -> float:
        assert self._limit is not None
        fastest = self._fastest.get(
            self._place(play), max(self._fastest.values(), default=math.inf)
        )
        cap = _CAP_GROWTH * bound if bound else max(_FIRST_CAP * fastest, self._limit * 1e-4)
        return self._limit if cap > self._limit / 2 else float(cap)


def _ranked_by_cost(
    arms: Sequence[int], costs: dict[int, list[float]], standard_errors: float
) -> list[int]:
    favourite = np.array(costs[arms[0]])

    def merit(arm: int) -> tuple[int, float]:
        own = np.array(costs[arm])
        shared = np.isfinite(own) & np.isfinite(favourite)
        failures = int(np.isinf(own).sum())
        if not shared.any():
            return failures, 0.0
        differences = own[shared] / 2 - favourite[shared] / 2
        size = np.abs(differences).max() or 1.0
        error = size * (differences / size).std() / math.sqrt(max(1, shared.sum() - 1))
        return failures, size * (differences / size).mean() + standard_errors * error

    return sorted(arms, key=merit)
