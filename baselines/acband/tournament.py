"""Playing a plan through ask and tell."""

from __future__ import annotations

import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from baselines.acband.journal import Journal
from baselines.acband.ranking import STATISTICS, Failed, Outcome, Stopped, as_outcome, merits
from baselines.acband.sampling import plain, restore
from baselines.acband.schedule import Plan, Round

Race = Callable[[Sequence[Any], Any], Sequence[Any]]
"""Runs configurations together on one instance, and gives each one's outcome."""


@dataclass(frozen=True, eq=False)
class Trial:
    """One run of `config` on `instance`. All numbers count from 0."""

    id: int
    arm: int
    config: Any
    instance: Any
    epoch: int
    round: int
    """Over all epochs."""
    query_set: int
    play: int
    """Over the whole tournament; the trials of a play share their instance."""


@dataclass(frozen=True)
class Result:
    incumbent: Any
    """None if every run failed."""
    arm: int | None
    history: list[tuple[Trial, Outcome]]
    """In the order of the trials' ids."""

    @property
    def failures(self) -> int:
        return sum(isinstance(outcome, Failed) for _, outcome in self.history)


class Tournament:
    """Lower costs are better. A round's trials may be told in any order, and late."""

    def __init__(
        self,
        plan: Plan,
        configurations: Sequence[Any],
        instances: Sequence[Any],
        statistic: str,
        seed: int,
        first_is_incumbent: bool = False,
    ) -> None:
        self.statistic = statistic.replace("_", "-").replace(" ", "-")
        if self.statistic not in STATISTICS:
            raise ValueError(f"statistic is {statistic!r}; it must be one of {STATISTICS}")
        if len(instances) < plan.plays:
            raise ValueError(
                f"this plan needs {plan.plays} instances, one a play, and has {len(instances)}"
            )
        self.plan, self.configurations, self.seed = plan, list(configurations), seed
        self._rng = np.random.default_rng([seed, 1])
        drawn = self._rng.choice(len(instances), plan.plays, replace=False)
        self._instances = [instances[index] for index in drawn.tolist()]
        self._champion = 0 if first_is_incumbent else None
        self._trials: list[Trial] = []
        self._outcomes: dict[int, Outcome] = {}
        self._unasked: deque[Trial] = deque()
        self._ever_ran: set[int] = set()
        self.done = False
        self._rounds = self._play_rounds()
        self._advance()

    def ask(self) -> Trial | None:
        """The next trial; None when done, or while the round waits for results."""
        while self._unasked:
            trial = self._unasked.popleft()
            if trial.id not in self._outcomes:
                return trial
        return None

    def ask_round(self) -> list[Trial]:
        """All trials that can run now."""
        return list(iter(self.ask, None))

    def tell(self, trial: Trial | int, cost: Any) -> None:
        """Report a cost, `Failed`, `Stopped` or an exception. NaN and infinity are failures."""
        key = trial.id if isinstance(trial, Trial) else trial
        outcome = as_outcome(cost)
        if not 0 <= key < len(self._trials):
            raise ValueError(f"trial {key} has not been asked for")
        if isinstance(outcome, Stopped) and self.statistic != "win-frequency":
            raise ValueError("a stopped run has no cost; races need statistic='win-frequency'")
        if self._outcomes.setdefault(key, outcome) != outcome:
            raise ValueError(f"trial {key} has already been told {self._outcomes[key]}")
        if not isinstance(outcome, Failed):
            self._ever_ran.add(self._trials[key].arm)
        if len(self._outcomes) == len(self._trials):
            self._advance()

    @property
    def result(self) -> Result:
        if not self.done:
            raise RuntimeError(f"{self.plan.runs - len(self._outcomes)} runs have not been told")
        arm = self._champion if self._ever_ran or not self._trials else None
        history = [(trial, self._outcomes[trial.id]) for trial in self._trials]
        return Result(None if arm is None else self.configurations[arm], arm, history)

    @property
    def incumbent(self) -> Any:
        return self.result.incumbent

    def optimize(
        self, cost: Callable[[Any, Any], float], journal: str | Path | None = None
    ) -> Result:
        """Run `cost(config, instance)` for every trial. With a journal, a rerun carries on."""

        def run(trials: Sequence[Trial]) -> Iterator[tuple[Trial, Any]]:
            for trial in trials:
                try:
                    value: Any = cost(trial.config, trial.instance)
                except Exception as error:
                    value = error
                yield trial, value

        return self._run_with_file(run, journal, whole_plays=False)

    def optimize_races(self, race: Race, journal: str | Path | None = None) -> Result:
        """Run `race(configs, instance)` for every play."""
        if self.statistic != "win-frequency":
            raise ValueError(f"statistic is {self.statistic!r}; races need 'win-frequency'")

        def run(trials: Sequence[Trial]) -> Iterator[tuple[Trial, Any]]:
            for play in by_play(trials):
                outcomes = race([trial.config for trial in play], play[0].instance)
                yield from zip(play, outcomes, strict=True)

        return self._run_with_file(run, journal, whole_plays=True)

    def _run_with_file(self, run: Any, path: str | Path | None, whole_plays: bool) -> Result:
        with Journal(path, self.describe()) if path else nullcontext() as journal:
            if journal:
                self.take_up(journal)
            result = self.run_rounds(run, journal, whole_plays=whole_plays)
        if result.arm is None:
            warnings.warn(f"every run failed; the first: {result.history[0][1]}", stacklevel=3)
        return result

    def take_up(self, journal: Journal) -> None:
        """Play the configurations that the journal began with. It must describe this tournament."""
        if journal.first_configurations is not None:
            pairs = zip(journal.first_configurations, self.configurations, strict=True)
            self.configurations = [restore(recorded, like) for recorded, like in pairs]
            self._trials = [replace(t, config=self.configurations[t.arm]) for t in self._trials]

    def run_rounds(
        self,
        run: Callable[[Sequence[Trial]], Iterator[tuple[Trial, Any]]],
        journal: Journal | None = None,
        prefix: str = "",
        whole_plays: bool = False,
    ) -> Result:
        """Hand each round's open trials to `run`, which yields (trial, cost) in any order.

        `prefix` tells this tournament's entries from others in the journal. Under
        `whole_plays`, a play that the journal holds only in part is run again in full.
        """
        while not self.done:
            self._unasked.clear()
            trials = [trial for trial in self._trials if trial.id not in self._outcomes]
            missing = []
            for group in by_play(trials) if whole_plays else ([trial] for trial in trials):
                if journal and all(journal.holds(f"{prefix}{t.id}", **_facts(t)) for t in group):
                    for trial in group:
                        self.tell(trial, journal.outcomes[f"{prefix}{trial.id}"])
                else:
                    missing += group
            for trial, cost in run(missing) if missing else ():
                outcome = as_outcome(cost)
                if journal:
                    journal.record(f"{prefix}{trial.id}", outcome, **_facts(trial))
                self.tell(trial, outcome)
        return self.result

    def describe(self) -> dict[str, Any]:
        """All that decides the trials, for a journal's first line."""
        return {
            "seed": self.seed,
            "statistic": self.statistic,
            "budget": self.plan.budget,
            "rounds": [list(vars(stage).values()) for stage in self.plan.rounds],
            "instances": plain(self._instances),
            "configurations": {str(arm): plain(c) for arm, c in enumerate(self.configurations)},
        }

    def _advance(self) -> None:
        self.done = next(self._rounds, True)

    def _play_rounds(self) -> Iterator[bool]:
        """Yields whenever a round's trials are out; goes on once all of them are told."""
        winner, unused, number = 0, 1, 0
        for epoch_number, epoch in enumerate(self.plan.epochs):
            arms = [winner, *range(unused, unused + epoch.arms - 1)]
            unused += epoch.arms - 1
            for stage in epoch.rounds:
                arms = self._rng.permutation(arms).tolist()
                size = stage.set_size
                sets = [
                    self._open_set(arms[i * size : (i + 1) * size], stage, epoch_number, number, i)
                    for i in range(stage.sets)
                ]
                yield False
                byes = arms[stage.sets * size :]
                arms = [arm for plays in sets for arm in self._rank(plays)[: stage.keep]] + byes
                number += 1
            winner = self._champion = arms[0]

    def _open_set(
        self, arms: list[int], stage: Round, epoch: int, number: int, index: int
    ) -> list[list[Trial]]:
        plays = []
        for _ in range(stage.plays):
            play = self._trials[-1].play + 1 if self._trials else 0
            instance = self._instances[play]
            trials = [
                Trial(key, arm, self.configurations[arm], instance, epoch, number, index, play)
                for key, arm in enumerate(arms, start=len(self._trials))
            ]
            self._trials += trials
            self._unasked += trials
            plays.append(trials)
        return plays

    def _rank(self, plays: list[list[Trial]]) -> list[int]:
        """The set's arms, the best first. A seeded key breaks ties, never the list's order."""
        outcomes = [[self._outcomes[trial.id] for trial in play] for play in plays]
        arms = [trial.arm for trial in plays[0]]
        keys = {
            arm: (*merit, arm not in self._ever_ran, arm != self._champion, self._rng.random())
            for arm, merit in zip(arms, merits(outcomes, self.statistic), strict=True)
        }
        return sorted(arms, key=keys.__getitem__)


def _facts(trial: Trial) -> dict[str, Any]:
    """What makes a run the same run. Its id alone rests on numpy's draws, which may change."""
    return {"arm": trial.arm, "instance": plain(trial.instance), "config": plain(trial.config)}


def by_play(trials: Sequence[Trial]) -> list[list[Trial]]:
    plays: dict[int, list[Trial]] = {}
    for trial in trials:
        plays.setdefault(trial.play, []).append(trial)
    return list(plays.values())
