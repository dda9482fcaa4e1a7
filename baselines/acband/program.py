"""Configuring an external program: try its default, search, and compare on test instances."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent import futures
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ConfigSpace import Configuration, ConfigurationSpace
from ConfigSpace.util import deactivate_inactive_hyperparameters

from baselines.acband.configuring import runner
from baselines.acband.guided import GuidedResult, GuidedSearch
from baselines.acband.journal import Journal
from baselines.acband.ranking import Failed, Outcome, Stopped, mean
from baselines.acband.sampling import choices_of, key_of
from baselines.acband.search import Runner, Search, Trial
from baselines.acband.targets.command import Command
from baselines.settings.messages import unknown


class DefaultFailedError(RuntimeError):
    """The program does not run as it is."""


@dataclass(frozen=True)
class Standing:
    """A configuration's record on the test instances."""

    cost: float
    """The mean; for a runtime with the penalty, and for a quality over the runs that have one."""
    timeouts: int
    failures: int
    costs: list[float]


@dataclass(frozen=True)
class ProgramResult:
    search: GuidedResult
    test: dict[str, Standing]
    """Of "default" and "incumbent", if there are test instances."""
    test_accidents: int


def default_of(space: ConfigurationSpace, changes: Mapping[str, str]) -> Configuration:
    """The space's default, with some values replaced by those that the texts spell."""
    values = {name: parameter.default_value for name, parameter in space.items()}
    for name, text in changes.items():
        if name not in space:
            raise ValueError("the default: " + unknown("parameter", name, space))
        parameter: Any = space[name]
        choices = choices_of(parameter)
        try:
            values[name] = (
                {str(c): c for c in choices}[text] if choices else type(parameter.lower)(text)
            )
        except (KeyError, ValueError):
            raise ValueError(f"the default {name}={text} is not a value of {parameter}") from None
    return deactivate_inactive_hyperparameters(values, space)


class _Comparison(Search):
    """Some configurations, each once on every instance, with shared seeds."""

    def __init__(
        self, configurations: Sequence[Any], instances: Sequence[Any], cap: float | None
    ) -> None:
        super().__init__()
        self.configurations, self._instances, self._cap = list(configurations), instances, cap

    def _outcome_of(self, trial: Trial, cost: Any) -> Outcome:
        reached = self._cap and isinstance(cost, float) and cost >= self._cap
        return Stopped() if reached else super()._outcome_of(trial, cost)

    def _play_rounds(self) -> Iterator[bool]:
        for play, instance in enumerate(self._instances):
            start = len(self._trials)
            self._open(
                [
                    Trial(start + arm, arm, config, instance, 0, 0, 0, play, self._cap, play + 1)
                    for arm, config in enumerate(self.configurations)
                ]
            )
        yield False

    def describe(self) -> dict[str, Any]:
        return {}

    def take_up(self, journal: Journal) -> None:
        """Its trials are fixed."""


def configure_program(
    command: Command,
    search: GuidedSearch,
    default: Configuration,
    test_instances: Sequence[str],
    journal_path: Path,
    executor: futures.Executor,
    on_run: Callable[[Trial, Any], None] = lambda *_: None,
) -> ProgramResult:
    """`search` must start from `default`. The same call again carries on."""
    call = runner(command, executor)
    cap = command.cutoff if command.objective == "runtime" else None
    facts = {
        **command.template.describe(),
        "objective": command.objective,
        "cutoff": command.cutoff,
        "penalty": command.penalty,
        "memory": command.memory,
        "success_codes": sorted(command.success_codes),
    }

    def run(trials: Sequence[Trial]) -> Iterator[tuple[Trial, Any]]:
        for trial, cost in call(trials):
            on_run(trial, cost)
            yield trial, cost

    def default_first(trials: Sequence[Trial]) -> Iterator[tuple[Trial, Any]]:
        if not journal.outcomes:
            yield from _try_default(run, [trial for trial in trials if trial.arm == 0])
            trials = [trial for trial in trials if trial.arm != 0]
        yield from run(trials)

    with Journal(journal_path, {**search.describe(), **facts}) as journal:
        search.take_up(journal)
        try:
            result = search.run_rounds(default_first, journal)
        except DefaultFailedError:
            journal_path.unlink()  # It holds no run, and would refuse the mended command.
            raise
        if result.incumbent is None or not test_instances:
            return ProgramResult(result, {}, 0)
        both = list({key_of(config): config for config in (default, result.incumbent)}.values())
        tested = _Comparison(both, test_instances, cap).run_rounds(run, journal, "test/")
    unsolved = command.penalty * (cap or math.nan)
    standings = [
        _standing([outcome for trial, outcome in tested.history if trial.arm == arm], unsolved)
        for arm in range(len(both))
    ]
    return ProgramResult(
        result, {"default": standings[0], "incumbent": standings[-1]}, len(tested.accidents)
    )


def _try_default(run: Runner, trials: Sequence[Trial]) -> list[tuple[Trial, Any]]:
    outcomes = list(run(trials))
    errors = [
        getattr(cost, "reason", cost)
        for _, cost in outcomes
        if isinstance(cost, Failed | Exception)
    ]
    if errors and len(errors) == len(outcomes):
        raise DefaultFailedError(f"the default configuration does not run: {errors[0]}")
    return outcomes


def _standing(outcomes: Sequence[Outcome], unsolved: float) -> Standing:
    costs = [outcome if isinstance(outcome, float) else unsolved for outcome in outcomes]
    counts = (sum(isinstance(outcome, kind) for outcome in outcomes) for kind in (Stopped, Failed))
    timeouts, failures = counts
    return Standing(
        mean([cost for cost in costs if not math.isnan(cost)]), timeouts, failures, costs
    )
