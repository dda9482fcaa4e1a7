"""Playing one of the published plans."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from ConfigSpace import ConfigurationSpace

from baselines.acband.core.calls import Calls
from baselines.acband.core.journal import Journal
from baselines.acband.core.outcomes import STATISTICS, Outcome, Stopped, as_outcome, ranked
from baselines.acband.core.replay import Replay
from baselines.acband.core.search import Result, Search, Trial, by_play
from baselines.acband.methods.published.schedule import Plan, Round
from baselines.executors import InProcess
from baselines.formats import fingerprints
from baselines.formats.plain import plain
from baselines.spaces.configurations import Space, check_collection, describe_space, restore

Race = Callable[[Sequence[Any], Any], Sequence[Any]]
"""Runs configurations together on one instance, and gives each one's outcome."""


def statistic_name(text: str) -> str:
    """Return the statistic that the text spells, and refuse any other."""
    name = text.replace("_", "-").replace(" ", "-")
    if name not in STATISTICS:
        raise ValueError(f"statistic is {text!r}; it must be one of {STATISTICS}")
    return name


def check_instances(plan: Plan, instances: Sequence[Any]) -> None:
    if len(instances) < plan.plays:
        raise ValueError(
            f"this plan needs {plan.plays} instances, one a play, and has {len(instances)}"
        )


def draw_groups(
    arms: Sequence[int], stage: Round, rng: np.random.Generator
) -> tuple[list[list[int]], list[int]]:
    """Shuffle the arms, and return a round's query sets and the arms that get a bye."""
    shuffled = rng.permutation(arms).tolist()
    size = stage.set_size
    groups = [shuffled[place * size : (place + 1) * size] for place in range(stage.sets)]
    return groups, shuffled[stage.sets * size :]


def _with_its_caveat(result: Result) -> Result:
    if caveat := result.caveat():
        warnings.warn(caveat, stacklevel=3)
    return result


class Tournament(Search):
    """A plan, played by the given configurations.

    `space` is where the configurations were drawn from, for a journal to record.
    """

    def __init__(
        self,
        plan: Plan,
        configurations: Sequence[Any],
        instances: Sequence[Any],
        statistic: str,
        seed: int,
        first_is_incumbent: bool = False,
        space: Space | None = None,
    ) -> None:
        super().__init__()
        check_collection("space", configurations)
        check_collection("instances", instances)
        self.space = space
        self.statistic = statistic_name(statistic)
        check_instances(plan, instances)
        self.plan = plan
        self.configurations = list(configurations)
        self.seed = seed
        self._rng = np.random.default_rng([seed, 1])
        drawn = self._rng.choice(len(instances), plan.plays, replace=False)
        self._instances = [instances[index] for index in drawn.tolist()]
        self._incumbent_arm = 0 if first_is_incumbent else None
        self._is_default = int(first_is_incumbent)

    def _outcome_of(self, trial: Trial, cost: Any) -> Outcome:
        outcome = as_outcome(cost)
        if isinstance(outcome, Stopped) and self.statistic != "win-frequency":
            raise ValueError("a stopped run has no cost; races need statistic='win-frequency'")
        return outcome

    @property
    def planned_runs(self) -> int:
        return self.plan.runs

    def _untold(self) -> int:
        return self.plan.runs - len(self._outcomes)

    def optimize(
        self,
        cost: Callable[[Any, Any], float],
        journal: str | Path | None = None,
        accept_changes: bool = False,
    ) -> Result:
        """Run `cost(config, instance)` for every trial. With a journal, a rerun carries on."""
        calls = Calls(cost, InProcess(), seeded=False)
        if not journal:
            return _with_its_caveat(self.run_rounds(calls))
        with self._journal(journal, cost, accept_changes) as record:
            self.resume(record)
            replay = Replay(calls, record)
            replay.check(self.recall(record))
            result = self.run_rounds(replay, record)
            replay.take_probes()
        return _with_its_caveat(result)

    def optimize_races(
        self, race: Race, journal: str | Path | None = None, accept_changes: bool = False
    ) -> Result:
        """Run `race(configs, instance)` for every play."""
        if self.statistic != "win-frequency":
            raise ValueError(f"statistic is {self.statistic!r}; races need 'win-frequency'")

        def run(trials: Sequence[Trial]) -> Iterator[tuple[Trial, Any]]:
            for play in by_play(trials):
                outcomes = race([trial.config for trial in play], play[0].instance)
                yield from zip(play, outcomes, strict=True)

        if not journal:
            return _with_its_caveat(self.run_rounds(run, whole_plays=True))
        with self._journal(journal, race, accept_changes) as record:
            self.resume(record)
            return _with_its_caveat(self.run_rounds(run, record, whole_plays=True))

    def _journal(self, path: str | Path, code: Any, accept_changes: bool) -> Journal:
        return Journal(
            path, self.describe(), {}, accept_changes, lambda: fingerprints.of_code(code)
        )

    def resume(self, journal: Journal) -> None:
        if journal.first_configurations is not None:
            for recorded in journal.first_configurations[self._is_default :]:
                if isinstance(self.space, ConfigurationSpace):
                    restore(recorded, self.space.get_default_configuration())
            pairs = zip(journal.first_configurations, self.configurations, strict=True)
            self.configurations = [restore(recorded, like) for recorded, like in pairs]
            self._trials = [replace(t, config=self.configurations[t.arm]) for t in self._trials]

    def summary(self) -> str:
        return f"A tournament: {self.plan.summary()}"

    def describe(self) -> dict[str, Any]:
        return {
            "seed": self.seed,
            "statistic": self.statistic,
            "budget": self.plan.budget,
            "rounds": [list(vars(stage).values()) for stage in self.plan.rounds],
            "instances": plain(self._instances),
            "configurations": {str(arm): plain(c) for arm, c in enumerate(self.configurations)},
        } | ({} if self.space is None else {"space": describe_space(self.space)})

    def _play_rounds(self) -> Iterator[list[Trial]]:
        winner = 0
        unused = 1
        number = 0
        for epoch_number, epoch in enumerate(self.plan.epochs):
            arms = [winner, *range(unused, unused + epoch.arms - 1)]
            unused += epoch.arms - 1
            for stage in epoch.rounds:
                groups, byes = draw_groups(arms, stage, self._rng)
                sets = [
                    self._open_set(group, stage, epoch_number, number, index)
                    for index, group in enumerate(groups)
                ]
                yield [trial for plays in sets for play in plays for trial in play]
                arms = [arm for plays in sets for arm in self._rank(plays)[: stage.keep]] + byes
                number += 1
            winner = self._incumbent_arm = arms[0]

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
            self._open(trials)
            plays.append(trials)
        return plays

    def _rank(self, plays: list[list[Trial]]) -> list[int]:
        """The set's arms, the best first. A seeded key breaks ties, never the list's order."""
        outcomes = [[self._outcomes[trial.id] for trial in play] for play in plays]
        arms = [trial.arm for trial in plays[0]]
        ties = [
            (a not in self._ever_ran, a != self._incumbent_arm, self._rng.random()) for a in arms
        ]
        return ranked(arms, outcomes, self.statistic, ties)
