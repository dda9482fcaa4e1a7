"""Configuring an external program: try its default, search, and compare on test instances."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent import futures
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ConfigSpace import Configuration

from baselines.acband.core import instance_sets, old_journals
from baselines.acband.core.budgeted import SearchResult
from baselines.acband.core.calls import Calls
from baselines.acband.core.comparison import Tested
from baselines.acband.core.journal import Journal, recorded_header, recorded_settings
from baselines.acband.core.replay import Replay
from baselines.acband.core.search import Trial
from baselines.acband.core.task import SearchTask
from baselines.acband.core.validation import Scores, Validation, named_sets, pooled
from baselines.acband.methods.anytime.analysis import MOST_PARAMETERS, Analysis
from baselines.acband.methods.extending import ExtendableSearch
from baselines.acband.programs.command import GIVEN, Command
from baselines.acband.programs.first_runs import DefaultFailedError, try_the_default
from baselines.acband.programs.scenario import Scenario, default_of
from baselines.formats import fingerprints
from baselines.formats.template import Template, switches_of

_COMMAND_FIELDS = (
    *("success_codes", "penalty", "protocol", "cpu_time", "folder", "timeout"),
    *("cutoff_digits", "retries", "crash_cost", "charges_clock"),
)
_ABLATION_STEPS = 8
_TRAJECTORY_SHARES = (0.1, 0.25, 0.5)


@dataclass(frozen=True)
class ProgramResult(Tested):
    search: SearchResult
    test_sets: dict[str, Scores] = field(default_factory=dict)
    importance: dict[str, float] = field(default_factory=dict)
    ablation: Scores = field(default_factory=dict)
    """The scores on the way from the default to the incumbent, by the change of each step."""
    trajectory: Scores = field(default_factory=dict)
    """The scores of earlier leaders, by the budget spent."""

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
        given = old_journals.as_recorded(scenario.instances, recorded, self._journal_path)
        self._training = given
        self._stages = instance_sets.TrainingSets(given, self._journal_path)
        self.test_sets = {
            name: old_journals.labelled_like(instances, given, scenario.instances)
            for name, instances in named_sets(scenario.test_instances).items()
        }
        self.command = self._command(out)
        default = default_of(space, scenario.default)
        self.default = default_of(space, old_journals.default_as_recorded(default, recorded))
        self.search = ExtendableSearch(
            SearchTask(space, self._stages.first, budget, scenario.seed, self.default),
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
            names = dict.fromkeys(map(str, [*self._training, *self._tests]))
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
        if shared := set(self._tests) & set(self._training):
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
        command = self.command
        described = command.template.describe()
        misread = old_journals.misread_runs(
            path,
            described["switches"],
            list(self.scenario.space),
            command.protocol,
            command.objective,
        )
        if misread and not self._accept_changes:
            fingerprints.refuse(path, misread)
        folder = self.scenario.folder
        words = described["command"]
        fingerprint = {
            **old_journals.script_digests(recorded_header(path), words, folder or Path()),
            **fingerprints.of_command(words, folder),
            "the training set": fingerprints.of_instances(self._training, folder),
            **instance_sets.of_test_sets(self.test_sets, folder),
        }

        def inputs_or_outputs() -> dict[str, str]:
            in_folders = instance_sets.of_folders([self._training, self._tests], folder)
            return {**fingerprints.of_arguments(words, folder), **in_folders}

        return Journal(path, settings, fingerprint, self._accept_changes, inputs_or_outputs)

    def _runner(
        self, executor: futures.Executor, on_run: Callable[[Trial, Any], None], journal: Journal
    ) -> Replay:
        def on_result(trial: Trial, cost: Any) -> None:
            self.command.overhead.learn(cost)
            on_run(trial, cost)

        calls = Calls(self.command, executor, on_result=on_result)
        if self.command.objective == "runtime":  # Short, rounded times would repeat by chance.
            return Replay(calls, journal, repeats=False)
        return Replay(calls, journal, repeats=self.scenario.deterministic or None)

    def run(
        self,
        executor: futures.Executor,
        on_run: Callable[[Trial, Any], None] = lambda *_: None,
        explain: bool = False,
    ) -> ProgramResult:
        """Search, and test the incumbent. `explain` makes further runs on the test instances."""
        with self._journal(self._journal_path, self._describe()) as journal:
            self._stages.record(journal, self.search.budget)
            runner = self._runner(executor, on_run, journal)
            self.search.first.resume(journal)
            if journal.outcomes:
                runner.check(self.search.first.recall(journal))
            else:
                self._try_the_default(runner, journal)
            result = self.search.run(runner, journal, self._stages.later)
            runner.take_probes()
            found = ProgramResult(result)
            if result.incumbent is None or result.interrupted:
                return found

            def score(configurations: Mapping[Any, Any]) -> dict[str, Scores]:
                return self._validation().run(configurations, runner, journal)

            if self.test_sets:
                both = {"default": self.default, "incumbent": result.incumbent}
                found = replace(found, test_sets=score(both))
            space = self.scenario.space
            if len(space) <= MOST_PARAMETERS:
                analysis = Analysis(space, result.history, self.default, result.incumbent)
                found = replace(found, importance=analysis.importance())
                if explain:
                    steps = dict(analysis.ablation_path(_ABLATION_STEPS))
                    ablation = score({"default": self.default, **steps})
                    found = replace(found, ablation=pooled(ablation.values()))
            if explain:
                found = replace(found, trajectory=pooled(score(self._leaders(result)).values()))
            return found

    def _try_the_default(self, runner: Replay, journal: Journal) -> None:
        try:
            try_the_default(self.search.first, runner, journal, self._training)
        except DefaultFailedError:
            self._journal_path.unlink()  # It holds no run, and would refuse the mended command.
            raise

    @property
    def _tests(self) -> list[str]:
        return [instance for instances in self.test_sets.values() for instance in instances]

    def _validation(self) -> Validation:
        """Measure on the test instances or, if there are none, on the training instances."""
        sets: Mapping[str, Sequence[str]] = self.test_sets or {"training": self._training}
        cutoff = self.command.cutoff if self.command.objective == "runtime" else None
        return Validation(sets, cutoff, self.command.penalty)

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
    ) -> dict[str, Scores]:
        """Measure given configurations without a search, and return their scores by set."""
        searched = self.search.first.describe()
        facts = {key: value for key, value in self._describe().items() if key not in searched}
        settings = {**facts, "cutoff": self.command.cutoff}
        validation = self._validation()
        with self._journal(self._journal_path.with_name("validation.jsonl"), settings) as journal:
            runner = self._runner(executor, on_run, journal)
            runner.check(validation.recall(configurations, journal))
            scores = validation.run(configurations, runner, journal)
            runner.take_probes()
        return scores
