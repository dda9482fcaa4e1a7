"""The anytime search: many configurations run once each, in groups on one instance and seed.

Groups overlap, so that workers stay busy. They are judged in the order in which they were made,
and a proposal rests on judged groups alone. So the result does not depend on the workers.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from baselines.acband.core.budgeted import Rounds
from baselines.acband.core.outcomes import Failed, Outcome, time_to_beat
from baselines.acband.core.search import Trial
from baselines.acband.core.task import SearchTask
from baselines.acband.methods.anytime.comparisons import GROUP, PairwiseWins
from baselines.acband.methods.anytime.final import FinalRace
from baselines.acband.methods.anytime.grid import Pick
from baselines.acband.methods.anytime.proposers import RaceProposer, race_proposer
from baselines.formats.plain import plain

_FINAL_SHARE = 0.12
_PROPOSALS_AT_ONCE = 16
_FEWEST_OPEN_GROUPS = 4
_MOST_OPEN_GROUPS = 64
_SLACK = 1.5
_SLACK_AFTER_A_TIMEOUT = 3.0
_PATIENCE = 5.0
_FEWEST_LEADER_TIMES = 8
_LEADER_TIMES_KEPT = 32
_MOST_IDLE_GROUPS = 200


@dataclass
class _Group:
    play: int
    trials: list[Trial]
    """The trials that it waits for."""
    awaits_leader: bool
    """Whether only the leader runs so far, whose time will cap the others."""
    runs: list[tuple[int, Outcome, float | None]] = field(default_factory=list)
    """Each arm, with its outcome and its cap."""


class AnytimeSearch(FinalRace):
    """Explores with most of the budget, and ends with a race on the true objective.

    Args:
        initial: Further configurations to begin with.
        earlier: Runs of an earlier search, as in a result's `history`, to learn from.
        deterministic: Whether a run depends on its configuration and instance alone. None is
            then made twice.
        proposer: By default a model for a `ConfigurationSpace` or a list of mappings, and
            ratings for any other list.
        stage: Tells apart searches that share a journal.
    """

    method = "anytime"

    def __init__(
        self,
        task: SearchTask,
        *,
        initial: Sequence[Any] = (),
        earlier: Sequence[tuple[Trial, Outcome]] = (),
        deterministic: bool = False,
        proposer: RaceProposer | None = None,
        stage: int = 0,
    ) -> None:
        super().__init__(task, deterministic)
        self._given = [task.default, *initial] if self._has_default else list(initial)
        self._proposer = proposer or race_proposer(task.space, self._given, self._rng(4))
        self._stage = stage
        self._pairwise = PairwiseWins()
        self._arms: dict[Pick, int] = {}
        self._picks: list[Pick] = []
        self._starts = list(dict.fromkeys(map(self._arm_of, self._proposer.starts)))
        self._waiting = deque(self._starts)
        self._timeout_instances: set[int] = set()
        """The places of instances that a leader has failed on, and another has solved."""
        self._leader_times: deque[float] = deque(maxlen=_LEADER_TIMES_KEPT)
        self._judged = self._batches = self._idle_groups = 0
        self._set_incumbent(self._starts[0])
        self._learn_from(earlier)

    def _arm_of(self, pick: Sequence[int]) -> int:
        key = tuple(pick)
        if key not in self._arms:
            self._arms[key] = len(self._picks)
            self._picks.append(key)
            self.configurations.append(self._proposer.configuration(key))
        return self._arms[key]

    def _learn_from(self, earlier: Sequence[tuple[Trial, Outcome]]) -> None:
        places = (
            {repr(plain(self._instances[place])): place for place in range(len(self._instances))}
            if earlier
            else {}
        )
        plays: dict[tuple[int, Any], list[tuple[int, Outcome, float | None]]] = {}
        for trial, outcome in earlier:
            if getattr(outcome, "accident", False):
                continue
            arm = self._arm_of(self._proposer.pick_of(trial.config))
            place = places.get(repr(plain(trial.instance)), -1)
            if plain(self.configurations[arm]) == plain(trial.config):
                self._remember(arm, place, outcome, trial.cap)
            plays.setdefault((trial.play, place), []).append((arm, outcome, trial.cap))
            self._next_play = max(self._next_play, trial.play + 1)
        for (_, place), runs in plays.items():
            for first in range(0, len(runs), GROUP):
                self._observe(runs[first : first + GROUP], place)

    def _play_rounds(self) -> Rounds:
        if not self._most_charged(self._limit):  # One run shows how much of the budget each takes.
            yield from self._run_or_recall([(self._starts[0], self._next_play, None)])
            self._next_play += 1
        groups: deque[_Group] = deque()
        while True:
            while len(groups) < self._window() and (new := self._open_group()):
                groups.append(new)
            if not groups:
                break
            group = groups.popleft()
            outcomes = yield from self._await(group.trials)
            for trial, outcome in zip(group.trials, outcomes, strict=True):
                group.runs.append((trial.arm, outcome, trial.cap))
                self._remember(trial.arm, self._place(group.play), outcome, trial.cap)
            if group.awaits_leader:
                self._start_challengers(group)
                groups.append(group)
            else:
                self._judge(group)
        self._epoch += 1
        yield from self._final_race(self._finalists())

    def _window(self) -> int:
        """Return how many groups may be open: few while each teaches much, and more later."""
        if self.budget.is_timed:
            return min(2 * _FEWEST_OPEN_GROUPS + self._judged // 2, 2 * _MOST_OPEN_GROUPS)
        return min(_FEWEST_OPEN_GROUPS + self._judged // 16, _MOST_OPEN_GROUPS)

    def _left_to_explore(self) -> float:
        kept = _FINAL_SHARE * self.budget.total
        if self._deterministic and not self.budget.is_timed:
            kept = min(kept, 4 * len(self._instances) * self._most_charged(None))
        return self._left - kept

    def _open_group(self) -> _Group | None:
        # A leader's run is wasted unless there is room for others after it.
        needed = 2 * self._limit if self._limit else self._most_charged(None)
        if self._idle_groups > _MOST_IDLE_GROUPS or self._left_to_explore() < needed:
            return None
        group = _Group(self._next_play, [], awaits_leader=self.budget.is_timed)
        self._next_play += 1
        self._round += 1
        if group.awaits_leader:
            self._refill()
            self._enter(
                group, [self._incumbent_arm or 0], self._leader_cap(self._place(group.play))
            )
        else:
            self._enter(group, self._next_arms(GROUP), None)
        return group

    def _leader_cap(self, place: int) -> float:
        """Cap a leader far beyond its recent times, since the cutoff would tie up the budget."""
        limit = self._limit or math.inf
        if len(self._leader_times) < _FEWEST_LEADER_TIMES:
            return limit
        slowest = max(*self._leader_times, self._fastest.get(place, 0), limit * 1e-6)
        return min(limit, _PATIENCE * slowest)

    def _start_challengers(self, group: _Group) -> None:
        """Start what comes after the run whose time is to cap the others."""
        leader, _, leader_cap = group.runs[0]
        last_arm, outcome, _ = group.runs[-1]
        place = self._place(group.play)
        limit = self._limit or math.inf
        group.awaits_leader = False
        group.trials = []
        if not isinstance(outcome, float):
            if last_arm == leader:  # Is the leader to blame, or the instance?
                rival = self._starts[0] if leader != self._starts[0] else self._next_arms(1)[0]
                self._enter(group, [rival], limit)
                group.awaits_leader = bool(group.trials)
            return
        seconds = time_to_beat(outcome)
        slack = _SLACK_AFTER_A_TIMEOUT if place in self._timeout_instances else _SLACK
        is_merely_hard = (leader_cap or 0) < seconds
        if last_arm == leader or is_merely_hard:
            self._leader_times.append(seconds)
            arms = self._next_arms(GROUP - len(group.runs))
        else:
            self._timeout_instances.add(place)
            arms = self._mixtures(leader, last_arm, group.play)
        self._enter(group, arms, min(limit, max(slack * seconds, limit * 1e-6)))

    def _mixtures(self, failed: int, solved: int, play: int) -> list[int]:
        picks = self._picks[failed], self._picks[solved]
        mixtures = self._proposer.mixtures(GROUP - 2, *picks, self._rng(5, play))
        return list(
            map(self._arm_of, self._as_recorded(f"mixtures/{self._stage}/{play}", mixtures))
        )

    def _as_recorded(self, key: str, decision: Any) -> Any:
        """Return the journal's decision if it has one, and otherwise record this one.

        The proposer is asked even where the journal has the answer. Its model is fitted step by
        step, so a resumed search must take the same steps to propose the same later on.
        """
        return self._journalled(key, lambda: decision)

    def _enter(self, group: _Group, arms: Sequence[int], cap: float | None) -> None:
        """Start as many as the budget allows."""
        place = self._place(group.play)
        left = self._left_to_explore()
        present = {arm for arm, *_ in group.runs}
        for arm in (arm for arm in dict.fromkeys(arms) if arm not in present):
            if (known := self._recall(arm, place, cap)) is not None:
                group.runs.append((arm, known, cap))
            elif self._is_under_way(arm, place):
                continue
            elif (left := left - self._most_charged(cap)) >= 0:
                self._claim(arm, place)
                group.trials.append(self._start(arm, group.play, cap))
        self._idle_groups = 0 if group.trials else self._idle_groups + 1
        if group.awaits_leader and not (group.trials or group.runs):
            group.awaits_leader = False

    def _next_arms(self, count: int) -> list[int]:
        self._refill(count)
        return [self._waiting.popleft() for _ in range(min(count, len(self._waiting)))]

    def _refill(self, count: int = 1) -> None:
        """Learn from the groups judged so far: a new leader, and the next proposals."""
        if len(self._waiting) >= count:
            return
        rng = self._rng(0, self._stage, self._batches)
        ranking = self._proposer.best(GROUP)
        best = self._sound(ranking)
        proposals = self._proposer.propose(_PROPOSALS_AT_ONCE, best[0], rng)
        own = {"ranking": ranking, "best": best, "next": proposals}
        decision = own | self._as_recorded(f"proposals/{self._stage}/{self._batches}", own)
        for pick in decision[
            "ranking"
        ]:  # A journal's runs name their arms, numbered in this order.
            self._arm_of(pick)
        self._batches += 1
        self._set_incumbent(self._arm_of(decision["best"][0]))
        self._waiting += map(self._arm_of, decision["next"])

    def _sound(self, picks: Sequence[Pick]) -> list[Pick]:
        sound = [pick for pick in picks if not self._is_unsound(self._arms.get(pick, -1))]
        return sound[:2] or [self._picks[self._starts[0]]]

    def _judge(self, group: _Group) -> None:
        self._observe(group.runs, self._place(group.play))
        for arm, outcome, _ in group.runs:
            if arm > (self._screening[-1][1] if self._screening else -1):
                cost = outcome if isinstance(outcome, float) else math.inf
                self._screening.append((self.spent, arm, cost))

    def _observe(self, runs: Sequence[tuple[int, Outcome, float | None]], place: int) -> None:
        if len(runs) < 2:
            return
        solved = [isinstance(o, float) and not self._is_unsound(arm) for arm, o, _ in runs]
        timed_out = [
            not isinstance(outcome, float | Failed) and cap is not None and cap == self._limit
            for _, outcome, cap in runs
        ]
        if any(solved) and any(timed_out):
            self._timeout_instances.add(place)
        costs: list[float] = []
        for (_, outcome, cap), is_solved, is_timeout in zip(runs, solved, timed_out, strict=True):
            if is_solved:
                costs.append(float(outcome))  # type: ignore[arg-type]
            elif cap is None or isinstance(outcome, float | Failed):
                costs.append(math.inf)
            else:
                # Where timeouts are known to happen, a run that is far behind is taken for one.
                costs.append(
                    self.budget.unsolved if is_timeout or place in self._timeout_instances else cap
                )
        picks = [self._picks[arm] for arm, *_ in runs]
        self._proposer.observe(picks, self._pairwise.wins(costs, solved))
        self._judged += 1

    def _finalists(self) -> list[int]:
        """The favourite first, then its rivals: the runner-up, earlier leaders and the starts."""
        key = f"finalists/{self._stage}"
        proposer = self._proposer
        best = self._as_recorded(key, self._sound(proposer.best(GROUP)) + proposer.rivals())
        earlier = [
            [arm for spent, arm in self._trajectory if spent <= share * self.spent][-1]
            for share in (0.6, 0.3)
        ]
        arms = [*map(self._arm_of, best), *earlier, *self._starts[:4]]
        return [arm for arm in dict.fromkeys(arms) if not self._is_unsound(arm)]

    def _guarantee(self) -> str:
        if not self._final_plays:
            return "The budget did not reach for a final race."
        limit = f", under a cap of {self._limit:g} s" if self._limit else ""
        return (
            f"It ended with a race against the default on {self._final_plays} fresh runs each"
            f"{limit}. This search has no guarantee beyond that."
        )

    def describe(self) -> dict[str, Any]:
        return {
            **super().describe(),
            "default": plain(self._given[0]) if self._has_default else None,
            "initial": plain(self._given[self._has_default :]),
            "deterministic": self._deterministic,
        }
