"""Runs outside a search: of the default before it, and on the test instances after it."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from baselines.acband.core.calls import Calls
from baselines.acband.core.journal import Journal
from baselines.acband.core.outcomes import Failed, Outcome, Stopped, capped_outcome, mean
from baselines.acband.core.search import Search, Trial, facts_of
from baselines.acband.programs.command import Command
from baselines.formats.plain import digest, plain

_TRIES_OF_THE_DEFAULT = 3


class DefaultFailedError(RuntimeError):
    """The program does not run as it is."""


@dataclass(frozen=True)
class TestScore:
    """A configuration's record on the test instances."""

    cost: float
    """The mean; for a runtime with the penalty. A quality with a failed run has none: NaN."""
    timeouts: int
    failures: int
    costs: list[float]
    accidents: int = 0


def _failure_in(cost: Any) -> Any:
    return cost if isinstance(cost, Failed | Exception) else getattr(cost, "failure", None)


def try_the_default(
    search: Search, calls: Calls, journal: Journal, instances: Sequence[Any]
) -> None:
    """Make a new search's first runs of the default. Raises if it fails on several instances."""
    results = list(calls([trial for trial in search.ask_round() if trial.arm == 0]))
    if results and all(_failure_in(cost) for _, cost in results):
        trial, cost = results[0]
        tried = {each.instance for each, _ in results}
        others = [each for each in instances[: 2 * _TRIES_OF_THE_DEFAULT] if each not in tried]
        retried = (
            other
            for instance in others[: max(0, _TRIES_OF_THE_DEFAULT - len(tried))]
            for _, other in calls([replace(trial, instance=instance)])
        )
        if all(map(_failure_in, retried)):
            reason = getattr(_failure_in(cost), "reason", cost)
            raise DefaultFailedError(f"the default configuration does not run: {reason}")
    for trial, cost in results:
        search.record(trial, cost, journal)


def validate(
    configurations: Mapping[Any, Any],
    command: Command,
    instances: Sequence[Any],
    calls: Calls,
    journal: Journal,
) -> dict[Any, TestScore]:
    """Each once on every instance, all with the same seeds.

    The first one's answers are trusted, where the instance list has none.
    """
    cap = command.cutoff if command.objective == "runtime" else None
    answers = {instance: getattr(instance, "answer", None) for instance in instances}
    scores = {}
    for arm, (name, configuration) in enumerate(configurations.items()):
        trials = [
            Trial(play, arm, configuration, instance, 0, 0, 0, play, cap, seed=play + 1)
            for play, instance in enumerate(instances)
        ]
        outcomes = _recalled_or_run(trials, calls, journal)
        checked = [_checked(trial, outcomes[trial], answers) for trial in trials]
        scores[name] = _score(checked, unsolved=command.penalty * (cap or math.nan))
    return scores


def _recalled_or_run(trials: Sequence[Trial], calls: Calls, journal: Journal) -> dict[Trial, Any]:
    # By what was run, whatever its name: earlier releases numbered these runs otherwise.
    outcomes = {trial: journal.outcome_of("test/", facts_of(trial)) for trial in trials}
    for trial, cost in calls([trial for trial in trials if outcomes[trial] is None]):
        outcomes[trial] = outcome = capped_outcome(cost, trial.cap)
        journal.record(f"test/{digest(trial.config)}/{trial.id}", outcome, **facts_of(trial))
    return outcomes


def _checked(trial: Trial, outcome: Outcome, answers: dict[Any, str | None]) -> Outcome:
    answer = getattr(outcome, "answer", None)
    right = answers[trial.instance] = answers[trial.instance] or answer
    if answer and answer != right:
        warnings.warn(
            f"{plain(trial.config)} answered {answer} on {trial.instance}, not {right}",
            stacklevel=2,
        )
        return Failed("a wrong answer")
    return outcome


def _score(outcomes: Sequence[Outcome], unsolved: float) -> TestScore:
    costs = [float(outcome) if isinstance(outcome, float) else unsolved for outcome in outcomes]
    failed = [outcome for outcome in outcomes if isinstance(outcome, Failed)]
    return TestScore(
        cost=math.nan if np.isnan(costs).any() else mean(costs),
        timeouts=sum(isinstance(outcome, Stopped) for outcome in outcomes),
        failures=len(failed),
        costs=costs,
        accidents=sum(failure.accident for failure in failed),
    )
