"""Configuring an external program: try its default, search, and compare on test instances."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Callable, Mapping
from concurrent import futures
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from ConfigSpace import Configuration

from baselines.acband.core import old_journals
from baselines.acband.core.budgeted import SearchResult
from baselines.acband.core.calls import Calls
from baselines.acband.core.journal import Journal, recorded_settings
from baselines.acband.core.search import Trial
from baselines.acband.core.task import SearchTask
from baselines.acband.methods.anytime.analysis import MOST_PARAMETERS, Analysis
from baselines.acband.methods.extending import ExtendableSearch
from baselines.acband.programs.command import GIVEN, Command
from baselines.acband.programs.scenario import Scenario, default_of
from baselines.acband.programs.validation import (
    DefaultFailedError,
    TestScore,
    try_the_default,
    validate,
)
from baselines.formats import fingerprints
from baselines.formats.plain import plain
from baselines.formats.template import Template, switches_of
from baselines.spaces.rules.space import RoundedFloat

_COMMAND_FIELDS = (
    *("success_codes", "penalty", "protocol", "cpu_time", "folder", "timeout"),
    *("cutoff_digits", "retries", "crash_cost", "charges_clock"),
)
_ABLATION_STEPS = 8
_TRAJECTORY_SHARES = (0.1, 0.25, 0.5)


@dataclass(frozen=True)
class ProgramResult:
    search: SearchResult
    test: dict[str, TestScore] = field(default_factory=dict)
    """Of "default" and "incumbent", if there are test instances."""
    importance: dict[str, float] = field(default_factory=dict)
    ablation: dict[str, TestScore] = field(default_factory=dict)
    """By the change that each step makes to the one before."""
    trajectory: dict[float, TestScore] = field(default_factory=dict)
    """The leader's, by the budget spent."""

    @property
    def test_accidents(self) -> int:
        scores = [*self.test.values(), *self.ablation.values(), *self.trajectory.values()]
        return sum(score.accidents for score in scores)


class ProgramSearch:
    """A scenario, checked and ready to run. Making one writes nothing.

    Args:
        out: The folder for the journal, and for the output of failed runs.
        accept_changes: Go on although the program or an instance has changed.
    """

    def __init__(self, scenario: Scenario, out: Path, accept_changes: bool = False) -> None:
        self.scenario = scenario
        self._journal_path = out / "journal.jsonl"
        self._accept_changes = accept_changes
        budget = scenario.budget()
        space = scenario.space
        recorded = recorded_settings(self._journal_path)
        self._training = old_journals.as_recorded(scenario.instances, recorded, self._journal_path)
        self.test_instances = old_journals.labelled_like(
            scenario.test_instances, self._training, scenario.instances
        )
        self.command = self._command(out)
        self.default = _as_begun(default_of(space, scenario.default), recorded)
        self.search = ExtendableSearch(
            SearchTask(space, self._training, budget, scenario.seed, self.default),
            method=scenario.method,
            recorded=recorded,
            repeats=scenario.repeats,
            initial=[default_of(space, each) for each in scenario.initial] or None,
            deterministic=scenario.deterministic,
            **scenario.method_options,
        )
        self._warn()

    def _command(self, out: Path) -> Command:
        scenario = self.scenario
        switches = switches_of(scenario.space)
        if scenario.protocol == "irace-aclib":
            switches = {name: f"-{switch} " for name, switch in switches.items()}
        template = Template(scenario.command, scenario.switch, switches)
        template.check(scenario.space, GIVEN)
        template.check_use(scenario.space, len(self._training))
        instance_ids = {}
        if "instance_id" in template.names:
            names = dict.fromkeys(map(str, [*self._training, *self.test_instances]))
            instance_ids = {name: number for number, name in enumerate(names, start=1)}
        return Command(
            template,
            scenario.goal,
            cutoff=scenario.cutoff or math.inf,
            memory=int(scenario.memory * 10**6) if scenario.memory else None,
            failures=out.resolve() / "failures",
            instance_ids=instance_ids,
            **{name: getattr(scenario, name) for name in _COMMAND_FIELDS},
        )

    def _warn(self) -> None:
        if shared := set(self.test_instances) & set(self._training):
            warnings.warn(f"{len(shared)} test instances are training instances too.", stacklevel=3)
        scenario = self.scenario
        repeats_itself = scenario.goal == "quality" and (scenario.runs or 0) > 4 * len(
            self._training
        )
        if repeats_itself and not (scenario.deterministic or "seed" in self.command.template.names):
            warnings.warn(
                "the command has no {seed}, so some command lines will be run again. Add {seed}, "
                "or --deterministic if the same line always gives the same cost",
                stacklevel=3,
            )

    def _describe(self) -> dict[str, Any]:
        command = self.command
        scenario = self.scenario
        described = command.template.describe()
        if home := scenario.home or scenario.folder:  # Its paths are absolute, and it may move.
            root = os.path.commonpath([home, *filter(os.path.isabs, described["command"][:1])])
            described["command"] = [
                os.path.relpath(word, home) if root != os.sep and word.startswith(root) else word
                for word in described["command"]
            ]
        later = {
            "protocol": command.protocol != "auto" and command.protocol,
            "cpu_time": command.cpu_time,
            "crash_cost": command.crash_cost is not None and str(command.crash_cost),
        }
        return {
            **self.search.first.describe(),
            **described,
            "objective": command.objective,
            "cutoff": command.cutoff,
            "penalty": command.penalty,
            "memory": command.memory,
            "success_codes": sorted(command.success_codes),
            **{key: value for key, value in later.items() if value},
        }

    def _journal(self, path: Path, settings: Mapping[str, Any]) -> Journal:
        if old_journals.predates_the_corrections(path):
            self._check_earlier_runs(path)
        folder = self.scenario.folder
        fingerprint = fingerprints.of_command(self.command.template.describe()["command"], folder)
        fingerprint["the training set"] = fingerprints.of_instances(self._training, folder)
        for instance in self.test_instances:
            name = f"the test instance {plain(instance)}"
            fingerprint[name] = fingerprints.of_instances([instance], folder)
        return Journal(path, settings, fingerprint, self._accept_changes)

    def _check_earlier_runs(self, path: Path) -> None:
        """Up to release 0.3.0, some runners got other arguments, or were read otherwise."""
        command = self.command
        switches = command.template.describe()["switches"]
        causes = []
        if list(switches) != [name for name in self.scenario.space if name in switches]:
            cause = "its runs got the parameters sorted by name, and new ones get the file's order"
            if all(switch.strip() for switch in switches.values()):
                warnings.warn(
                    f"{path}: {cause}. If the runner reads them by position, use a new folder",
                    stacklevel=2,
                )
            else:
                causes.append(cause)
        if command.protocol == "irace" and command.objective == "runtime":
            causes.append("it holds the runner's times, where irace minimises the first number")
        has_timeouts = b"it reached the cutoff" in path.read_bytes()
        if command.protocol == "smac" and command.objective == "quality" and has_timeouts:
            causes.append("its timeouts count as failures, where SMAC keeps their quality")
        if causes and not self._accept_changes:
            fingerprints.refuse(path, causes)

    def _calls(self, executor: futures.Executor, on_run: Callable[[Trial, Any], None]) -> Calls:
        def on_result(trial: Trial, cost: Any) -> None:
            self.command.overhead.learn(cost)
            on_run(trial, cost)

        return Calls(self.command, executor, on_result=on_result)

    def run(
        self,
        executor: futures.Executor,
        on_run: Callable[[Trial, Any], None] = lambda *_: None,
        explain: bool = False,
    ) -> ProgramResult:
        """The same call again carries on. `explain` makes further runs on the test instances."""
        calls = self._calls(executor, on_run)
        with self._journal(self._journal_path, self._describe()) as journal:
            if not journal.outcomes:
                self._try_the_default(calls, journal)
            result = self.search.run(calls, journal)
            found = ProgramResult(result)
            if result.incumbent is None or result.interrupted:
                return found
            score = partial(self._validate, calls, journal)
            if self.test_instances:
                both = {"default": self.default, "incumbent": result.incumbent}
                found = replace(found, test=score(both))
            space = self.scenario.space
            if len(space) <= MOST_PARAMETERS:
                analysis = Analysis(space, result.history, self.default, result.incumbent)
                found = replace(found, importance=analysis.importance())
                if explain:
                    steps = dict(analysis.ablation_path(_ABLATION_STEPS))
                    found = replace(found, ablation=score({"default": self.default, **steps}))
            return replace(found, trajectory=score(self._leaders(result))) if explain else found

    def _try_the_default(self, calls: Calls, journal: Journal) -> None:
        self.search.first.resume(journal)
        try:
            try_the_default(self.search.first, calls, journal, self._training)
        except DefaultFailedError:
            self._journal_path.unlink()  # It holds no run, and would refuse the mended command.
            raise

    def _validate(
        self, calls: Calls, journal: Journal, configurations: Mapping[Any, Any]
    ) -> dict[Any, TestScore]:
        instances = self.test_instances or self._training
        return validate(configurations, self.command, instances, calls, journal)

    def _leaders(self, result: SearchResult) -> dict[float, Any]:
        leaders = {0.0: self.default}
        for share in _TRAJECTORY_SHARES:
            by_then = [c for spent, c in result.trajectory if spent <= share * result.spent]
            leaders[share * result.spent] = by_then[-1] if by_then else self.default
        return {**leaders, result.spent: result.incumbent}

    def validate(
        self,
        configurations: Mapping[str, Configuration],
        executor: futures.Executor,
        on_run: Callable[[Trial, Any], None] = lambda *_: None,
    ) -> dict[str, TestScore]:
        """Without a search: on the test instances or, if there are none, the training ones."""
        searched = self.search.first.describe()
        facts = {key: value for key, value in self._describe().items() if key not in searched}
        settings = {**facts, "cutoff": self.command.cutoff}
        with self._journal(self._journal_path.with_name("validation.jsonl"), settings) as journal:
            return self._validate(self._calls(executor, on_run), journal, configurations)


def _as_begun(default: Configuration, recorded: Mapping[str, Any] | None) -> Configuration:
    """Up to release 0.3.0 a default was not rounded to irace's digits. A journal keeps its own."""
    begun = (recorded or {}).get("default") or {}
    space = default.config_space
    unrounded = {
        name: value
        for name, value in begun.items()
        if isinstance(space.get(name), RoundedFloat)
        and space[name].to_value(space[name].to_vector(value)) == default.get(name)
    }
    return default_of(space, {**default, **unrounded})
