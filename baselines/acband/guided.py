"""AC-Band with a plain budget, a model and pooled statistics.

A search has two parts. In the *screening*, epochs of new configurations all play the same first
instances, so that any two can be compared, and the model proposes most of each epoch after the
first. In the *playoff* the best go on to fresh instances, and the worse half drops out each round.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from baselines.acband.journal import Journal
from baselines.acband.proposers import proposer_for
from baselines.acband.ranking import Failed, Outcome, mean
from baselines.acband.sampling import Space, check_collection, describe_space, digest, plain
from baselines.acband.search import Result, Search, Trial

EPOCHS = 6
"""The first draws at random, and has half of the screening; the others share the rest."""
MOST_ARMS = 900
_RANDOM_ONE_IN = 4


@dataclass(frozen=True)
class GuidedResult(Result):
    alpha: float
    """With probability 1 − δ, the random draws alone include one of the best α of the space."""
    spent: float
    """Runs or seconds, as the budget counts."""
    screening: list[tuple[float, int, float]]
    """For each screened arm: the budget spent by then, its number, and its mean cost there."""


def guaranteed_share(draws: int, delta: float) -> float:
    """AC-Band's α for this many uniform draws."""
    return 1 - delta ** (1 / draws) if draws else 1.0


class GuidedSearch(Search):
    """What the budgets of runs and of seconds share."""

    def __init__(
        self, space: Space, instances: Sequence[Any], seed: int, default: Any, delta: float
    ) -> None:
        super().__init__()
        check_collection("instances", instances)
        if not len(instances):
            raise ValueError("there are no instances")
        if not 0 < delta < 1:
            raise ValueError(f"delta is {delta!r}; it must be above 0 and below 1")
        self._space, self._proposer = space, proposer_for(space)
        self._instances = instances if isinstance(instances, Sequence) else list(instances)
        self.seed, self.delta, self.spent = seed, delta, 0.0
        self.configurations, self._picks = [], []  # type: list[Any], list[Any]
        self._default = None if default is None else self._proposer.adopt(default)
        self._has_default = default is not None
        self._costs: dict[int, dict[int, float]] = defaultdict(dict)
        """By arm and play. A failure is infinite."""
        self._screening: list[tuple[float, int, float]] = []
        self._order: list[int] = []
        self._random_draws = self._round = self._epoch = 0
        self._journal: Journal | None = None

    def _cost(self, trial: Trial, outcome: Outcome) -> float:
        return outcome if isinstance(outcome, float) else math.inf

    def _charge(self, trial: Trial, outcome: Outcome) -> float:
        return 1

    def _rng(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *purpose])

    def _instance(self, play: int) -> Any:
        """The instances in a random order, again and again."""
        size = len(self._instances)
        while len(self._order) <= play:
            rng = self._rng(1, len(self._order))
            self._order += rng.choice(size, min(size, 100_000), replace=False).tolist()
        return self._instances[self._order[play]]

    def _play(self, arms: Sequence[int], plays: range, cap: float | None = None) -> Iterator[bool]:
        """One round. What an arm has played to its end already is not played again."""
        trials: list[Trial] = []
        for play in plays:
            instance, seed = self._instance(play), int(self._rng(2, play).integers(1, 2**31 - 1))
            for arm in (arm for arm in arms if play not in self._costs[arm]):
                key, config = len(self._trials) + len(trials), self.configurations[arm]
                trials.append(
                    Trial(key, arm, config, instance, self._epoch, self._round, 0, play, cap, seed)
                )
        if trials:
            self._open(trials)
            yield False
            self._round += 1
        for trial in trials:
            self._costs[trial.arm][trial.play] = self._cost(trial, self._outcomes[trial.id])
            self.spent += self._charge(trial, self._outcomes[trial.id])

    def _enter(self, picks: Sequence[tuple[Any, bool]]) -> list[int]:
        """Make arms of (pick, whether it was drawn at random)."""
        start = len(self._picks)
        self._picks += [pick for pick, _ in picks]
        self.configurations += [self._proposer.configuration(pick) for pick, _ in picks]
        self._random_draws += sum(drawn for _, drawn in picks)
        return list(range(start, len(self._picks)))

    def _screen(
        self, arms: Sequence[int], plays: range, cap: float | None = None
    ) -> Iterator[bool]:
        before = self.spent
        yield from self._play(arms, plays, cap)
        for done, arm in enumerate(arms, start=1):
            spent = before + (self.spent - before) * done / len(arms)
            self._screening.append((spent, arm, mean([self._costs[arm][play] for play in plays])))
        self._champion = self._ranked([arm for _, arm, _ in self._screening], plays)[0]

    def _propose(self, count: int) -> list[tuple[Any, bool]]:
        """The epoch's newcomers, in the order in which to try them.

        A journal keeps them, since another processor or library version would propose others.
        """
        key = f"proposals/{self._epoch}/{digest([count, self._screening])}"
        if self._journal and key in self._journal.notes:
            recorded = self._journal.notes[key]
        else:
            recorded = [(self._proposer.record(p), drawn) for p, drawn in self._new_picks(count)]
            if self._journal:
                self._journal.note(key, recorded)
        # Always from the record, which rounds, so that a resumed search sees the same numbers.
        return [(self._proposer.recall(pick), drawn) for pick, drawn in recorded]

    def _new_picks(self, count: int) -> list[tuple[Any, bool]]:
        proposer, rng = self._proposer, self._rng(0, self._epoch, len(self._picks))
        first = [(self._default, False)] if self._has_default and not self._picks else []
        taken = [*self._picks, *(pick for pick, _ in first)]
        if not (proposer.has_model and self._epoch and len(self._screening) > 1):
            return first + [(pick, True) for pick in proposer.draw(count - len(first), taken, rng)]
        drawn = proposer.draw(count // _RANDOM_ONE_IN, taken, rng)
        tried = [self._picks[arm] for _, arm, _ in self._screening]
        costs = np.array([cost for *_, cost in self._screening])
        guided = proposer.promising(count - len(drawn), tried, costs, taken + drawn, rng)
        picks = [(pick, False) for pick in guided]
        for place, pick in enumerate(drawn, start=1):
            picks.insert(place * _RANDOM_ONE_IN - 1, (pick, True))
        return picks

    def _ranked(self, arms: Sequence[int], plays: range) -> list[int]:
        """The best first: by failures, then by mean cost. The default, then chance, breaks ties."""

        def merit(arm: int) -> tuple[int, float, bool, float]:
            costs = [self._costs[arm][play] for play in plays]
            finite = [cost for cost in costs if cost < math.inf]
            is_default = self._has_default and arm == 0
            return len(costs) - len(finite), mean(finite), not is_default, chance[arm]

        chance = self._rng(3).random(len(self._picks))
        return sorted(arms, key=merit)

    def _halve(self, arms: Sequence[int], played: int) -> list[int]:
        ranked = self._ranked(arms, range(played))
        self._champion = ranked[0]
        return ranked[: -(-len(ranked) // 2)]

    @property
    def leader(self) -> Any:
        """The best configuration so far; None before the first round has ended."""
        return None if self._champion is None else self.configurations[self._champion]

    @property
    def result(self) -> GuidedResult:
        covered = len(self._screening) >= self._proposer.size
        alpha = 0.0 if covered else guaranteed_share(self._random_draws, self.delta)
        return GuidedResult(
            **vars(super().result), alpha=alpha, spent=self.spent, screening=self._screening
        )

    def take_up(self, journal: Journal) -> None:
        self._journal = journal

    def describe(self) -> dict[str, Any]:
        instances = self._instances
        return {
            "method": "guided",
            "seed": self.seed,
            "space": describe_space(self._space),
            "instances": describe_space(instances),
            "default": plain(self._proposer.configuration(self._default))
            if self._has_default
            else None,
        }


class RunsSearch(GuidedSearch):
    """Minimises a cost with at most `runs` runs.

    Args:
        repeats: The instances that every screened configuration plays. By default one up to 224
            runs, and a tenth of the root of `runs` beyond.
    """

    def __init__(
        self,
        space: Space,
        instances: Sequence[Any],
        runs: int,
        seed: int = 0,
        default: Any = None,
        delta: float = 0.05,
        repeats: int | None = None,
    ) -> None:
        super().__init__(space, instances, seed, default, delta)
        if isinstance(runs, bool) or not isinstance(runs, int | np.integer) or runs < 1:
            raise ValueError(f"runs is {runs!r}; it must be a whole number of at least 1")
        if repeats is not None and not 1 <= repeats <= runs:
            raise ValueError(f"repeats is {repeats}; it must be from 1 to runs, {runs}")
        self.runs = runs = int(runs)
        for_screening = runs - int(runs * np.clip(math.log10(runs / 10) / 4, 0, 0.4))
        self.repeats = repeats or max(round(runs**0.5 / 10), -(-for_screening // MOST_ARMS))
        arms = int(min(max(1, for_screening // self.repeats), self._proposer.size))
        guided = self._proposer.has_model and arms < self._proposer.size
        first = -(-arms // 2) if guided else arms
        later = np.array_split(range(arms - first), EPOCHS - 1)
        self.epochs = [first, *(len(part) for part in later if len(part))]
        """The new configurations of each."""

    @property
    def alpha(self) -> float:
        """What the random draws will guarantee."""
        draws = (
            self.epochs[0] - self._has_default + sum(n // _RANDOM_ONE_IN for n in self.epochs[1:])
        )
        return (
            0.0 if sum(self.epochs) >= self._proposer.size else guaranteed_share(draws, self.delta)
        )

    def _outcome_of(self, trial: Trial, cost: Any) -> Outcome:
        outcome = super()._outcome_of(trial, cost)
        return outcome if isinstance(outcome, float | Failed) else Failed("the run was stopped")

    def _play_rounds(self) -> Generator[bool, None, None]:
        played = self.repeats
        for epoch, count in enumerate(self.epochs):
            self._epoch = epoch
            if arms := self._enter(self._propose(count)):
                yield from self._screen(arms, range(played))
        self._epoch += 1
        left = self.runs - len(self._trials)
        arms = self._ranked(range(len(self._picks)), range(played))[: max(2, left // (3 * played))]
        while 1 < len(arms) <= (left := self.runs - len(self._trials)):
            count = max(1, left // (len(arms) * math.ceil(math.log2(len(arms)))))
            yield from self._play(arms, range(played, played + count))
            arms = self._halve(arms, played := played + count)

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "runs": self.runs, "repeats": self.repeats}
