"""Measuring given configurations on named sets of instances, outside any search."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from baselines.acband.core.journal import Journal
from baselines.acband.core.outcomes import Failed, Outcome, capped_outcome, mean, status_of
from baselines.acband.core.search import Runner, Trial, facts_of
from baselines.formats.plain import digest, plain
from baselines.spaces.configurations import check_collection

TEST = "test"
"""The name of a test set that was given without one."""

TestInstances = Sequence[Any] | Mapping[str, Sequence[Any]]
"""One set of instances, or several by name."""


def named_sets(test_instances: TestInstances) -> dict[str, Sequence[Any]]:
    """Return the sets by name. Raises ValueError for an empty set or an unfit name."""
    if not isinstance(test_instances, Mapping):
        check_collection("test_instances", test_instances)
        return {TEST: list(test_instances)} if len(test_instances) else {}
    for name, instances in test_instances.items():
        if not (isinstance(name, str) and re.fullmatch(r"[^/\n]+", name)):
            raise ValueError(f"a test set's name must be a line of text without /, not {name!r}")
        check_collection(f"the test set {name}", instances)
        if not len(instances):
            raise ValueError(f"the test set {name} holds no instances")
    return {name: list(instances) for name, instances in test_instances.items()}


@dataclass(frozen=True)
class TestScore:
    """A configuration's record on some instances, with one run on each."""

    instances: Sequence[Any]
    outcomes: Sequence[Outcome]
    unsolved: float = math.nan
    """The cost of a run that did not finish: a penalty for a runtime, and NaN for a quality."""
    is_timed: bool = False

    @property
    def costs(self) -> list[float]:
        return [float(each) if isinstance(each, float) else self.unsolved for each in self.outcomes]

    @property
    def cost(self) -> float:
        """The mean cost. It is NaN if a run has no cost."""
        return math.nan if any(map(math.isnan, self.costs)) else mean(self.costs)

    @property
    def timeouts(self) -> int:
        return sum(status_of(each, self.is_timed) == "timeout" for each in self.outcomes)

    @property
    def failures(self) -> int:
        return sum(status_of(each, self.is_timed) == "failure" for each in self.outcomes)

    @property
    def accidents(self) -> int:
        return sum(isinstance(each, Failed) and each.accident for each in self.outcomes)

    def select(self, places: Sequence[int]) -> TestScore:
        """Return the record on the instances at these places."""
        instances = [self.instances[place] for place in places]
        outcomes = [self.outcomes[place] for place in places]
        return TestScore(instances, outcomes, self.unsolved, self.is_timed)


Scores = dict[Any, TestScore]
"""Records on the same instances, by the configuration's name. The default comes first."""


def pooled(sets: Iterable[Scores]) -> Scores:
    """Join each configuration's records on several sets."""
    joined: Scores = {}
    for scores in sets:
        for name, score in scores.items():
            before = joined.get(name, score.select([]))
            instances = [*before.instances, *score.instances]
            outcomes = [*before.outcomes, *score.outcomes]
            joined[name] = TestScore(instances, outcomes, score.unsolved, score.is_timed)
    return joined


@dataclass(frozen=True)
class Validation:
    """Runs each configuration once on every instance. All configurations get the same seeds."""

    sets: Mapping[str, Sequence[Any]]
    cutoff: float | None = None
    """The cap of each run, if the cost is a runtime."""
    penalty: float = 1.0

    def _trials(self, arm: int, configuration: Any) -> dict[Trial, str]:
        """Return a configuration's trials, each with the name of its set."""
        return {
            Trial(play, arm, configuration, instance, 0, 0, 0, play, self.cutoff, play + 1): name
            for name, instances in self.sets.items()
            for play, instance in enumerate(instances)
        }

    def recall(
        self, configurations: Mapping[Any, Any], journal: Journal
    ) -> list[tuple[Trial, Outcome]]:
        """Return the runs of these configurations that the journal holds."""
        runs: list[tuple[Trial, Outcome]] = []
        for arm, configuration in enumerate(configurations.values()):
            runs += _recalled(self._trials(arm, configuration), journal).items()
        return runs

    def run(
        self, configurations: Mapping[Any, Any], run: Runner, journal: Journal | None
    ) -> dict[str, Scores]:
        """Return the scores by set. The first configuration's answers are trusted."""
        answers: dict[tuple[str, int], str] = {}
        unsolved = self.penalty * (self.cutoff or math.nan)
        scores: dict[str, Scores] = {name: {} for name in self.sets}
        for arm, (label, configuration) in enumerate(configurations.items()):
            trials = self._trials(arm, configuration)
            outcomes = _recalled(trials, journal) if journal else {}
            for trial, cost in run([trial for trial in trials if trial not in outcomes]):
                outcomes[trial] = capped_outcome(cost, trial.cap)
                if journal:
                    key = f"{_prefix(trials[trial])}{digest(trial.config)}/{trial.id}"
                    journal.record(key, outcomes[trial], **facts_of(trial))
            for name, instances in self.sets.items():
                own = [trial for trial in trials if trials[trial] == name]
                checked = [_checked(trial, outcomes[trial], name, answers) for trial in own]
                scores[name][label] = TestScore(instances, checked, unsolved, bool(self.cutoff))
        return scores


def _prefix(name: str) -> str:
    """Keep the sets apart in a journal, since two folders may have files of the same name."""
    return f"{TEST}/" if name == TEST else f"{TEST} {name}/"


def _recalled(trials: Mapping[Trial, str], journal: Journal) -> dict[Trial, Outcome]:
    found = {t: journal.outcome_of(_prefix(name), facts_of(t)) for t, name in trials.items()}
    return {trial: outcome for trial, outcome in found.items() if outcome is not None}


def _checked(
    trial: Trial, outcome: Outcome, name: str, answers: dict[tuple[str, int], str]
) -> Outcome:
    """Fail a run whose answer contradicts the instance list, or an earlier configuration."""
    answer = getattr(outcome, "answer", None)
    if not answer:
        return outcome
    right = answers.setdefault((name, trial.id), getattr(trial.instance, "answer", None) or answer)
    if answer == right:
        return outcome
    warnings.warn(
        f"{plain(trial.config)} answered {answer} on {trial.instance}, not {right}", stacklevel=2
    )
    return Failed("a wrong answer")
