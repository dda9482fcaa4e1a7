"""Configuring an external program: try its default, search, and compare on test instances."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent import futures
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from ConfigSpace import Configuration

from baselines.acband.core.budgeted import SearchResult
from baselines.acband.core.calls import Calls
from baselines.acband.core.journal import Journal, recorded_instances, recorded_settings
from baselines.acband.core.outcomes import Failed, Outcome, Stopped, mean
from baselines.acband.core.search import Search, Stream, Trial
from baselines.acband.core.task import SearchTask
from baselines.acband.methods.anytime.analysis import MOST_PARAMETERS, Analysis
from baselines.acband.methods.extending import ExtendableSearch
from baselines.acband.programs.command import GIVEN, Command
from baselines.acband.programs.scenario import Scenario, default_of
from baselines.formats.instance_lists import Instance
from baselines.formats.plain import digest, plain
from baselines.formats.template import Template, switches_of
from baselines.spaces.configurations import describe_space

_ABLATION_STEPS = 8
_TRAJECTORY_SHARES = (0.1, 0.25, 0.5)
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


@dataclass(frozen=True)
class ProgramResult:
    search: SearchResult
    test: dict[str, TestScore]
    """Of "default" and "incumbent", if there are test instances."""
    test_accidents: int
    importance: dict[str, float] = field(default_factory=dict)
    ablation: dict[str, TestScore] = field(default_factory=dict)
    """By the change that each step makes to the one before."""
    trajectory: dict[float, TestScore] = field(default_factory=dict)
    """The leader's, by the budget spent."""


class _Validation(Search):
    """A configuration once on every instance, with the seeds that all others get there."""

    def __init__(
        self, configuration: Any, arm: int, instances: Sequence[Any], cap: float | None
    ) -> None:
        super().__init__()
        self.configurations = [configuration]
        self._open(
            [
                Trial(play, arm, configuration, instance, 0, 0, 0, play, cap, play + 1)
                for play, instance in enumerate(instances)
            ]
        )

    def _outcome_of(self, trial: Trial, cost: Any) -> Outcome:
        reached = trial.cap and isinstance(cost, float) and cost >= trial.cap
        return Stopped() if reached else super()._outcome_of(trial, cost)

    def _play_rounds(self) -> Iterator[list[Trial]]:
        yield self._trials

    def _recorded(self, journal: Journal | None, prefix: str, trial: Trial) -> Outcome | None:
        """By what was run, whatever its name: earlier releases numbered these runs otherwise."""
        facts = {"instance": trial.instance, "config": trial.config, "seed": trial.seed}
        return journal.outcome_of("test/", plain(facts)) if journal else None

    def describe(self) -> dict[str, Any]:
        return {}

    def resume(self, journal: Journal) -> None:
        """Its trials are fixed."""


class _DefaultFirst(Stream):
    """Stops a search that has never run anything, if the program fails with its default."""

    def __init__(self, calls: Calls, journal: Journal, instances: Sequence[Any]) -> None:
        self._calls = calls
        self._journal = journal
        self._instances = instances

    def stream(
        self, trials: Sequence[Trial], more: Callable[[], Sequence[Trial]], search: Search | None
    ) -> Iterator[tuple[Trial, Any]]:
        first = [] if self._journal.outcomes else [trial for trial in trials if trial.arm == 0]
        results = list(self._calls(first))
        if results and all(isinstance(cost, Failed | Exception) for _, cost in results):
            self._refuse_unless_it_runs_elsewhere(results)
        yield from results
        rest = [trial for trial in trials if trial not in first]
        yield from self._calls.stream([*rest, *more()], more, search)

    def _refuse_unless_it_runs_elsewhere(self, results: Sequence[tuple[Trial, Any]]) -> None:
        """One instance may be at fault. Runs that fail are all that this costs."""
        trial, cost = results[0]
        tried = {each.instance for each, _ in results}
        others = [i for i in self._instances[: 2 * _TRIES_OF_THE_DEFAULT] if i not in tried]
        for instance in others[: max(0, _TRIES_OF_THE_DEFAULT - len(tried))]:
            ((_, other),) = self._calls([replace(trial, instance=instance)])
            if not isinstance(other, Failed | Exception):
                return
        reason = getattr(cost, "reason", cost)
        raise DefaultFailedError(f"the default configuration does not run: {reason}")


class Program:
    """A scenario, checked and ready to run. Making one writes nothing.

    Args:
        out: The folder for the journal, and for the output of failed runs.
    """

    def __init__(self, scenario: Scenario, out: Path) -> None:
        self.scenario = scenario
        self._journal_path = out / "journal.jsonl"
        budget = scenario.budget()
        space = scenario.space
        recorded = recorded_settings(self._journal_path)
        self._training = _as_recorded(scenario.instances, recorded, self._journal_path)
        self.test_instances = _labelled_like(
            scenario.test_instances, self._training, scenario.instances
        )
        template = Template(scenario.command, scenario.switch, switches_of(space))
        template.check(space, GIVEN)
        template.check_use(space, len(self._training))
        everything = dict.fromkeys(map(str, [*self._training, *self.test_instances]))
        self.command = Command(
            template,
            scenario.goal,
            scenario.cutoff or math.inf,
            int(scenario.memory * 10**6) if scenario.memory else None,
            scenario.success_codes,
            out.resolve() / "failures",
            scenario.penalty,
            scenario.protocol,
            scenario.cpu_time,
            {name: number for number, name in enumerate(everything, start=1)}
            if "instance_id" in template.names
            else {},
            scenario.folder,
        )
        self.default = default_of(space, scenario.default)
        self.search = ExtendableSearch(
            SearchTask(space, self._training, budget, scenario.seed, self.default),
            method=scenario.method,
            recorded=recorded,
            repeats=scenario.repeats,
            initial=[default_of(space, each) for each in scenario.initial] or None,
            deterministic=scenario.deterministic,
        )
        self._warn()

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
        if scenario.folder:  # A scenario file's paths are absolute, and its folder may move.
            root = os.path.commonpath(
                [scenario.folder, *filter(os.path.isabs, described["command"][:1])]
            )
            described["command"] = [
                os.path.relpath(w, scenario.folder) if root != os.sep and w.startswith(root) else w
                for w in described["command"]
            ]
        later = {
            "protocol": command.protocol != "auto" and command.protocol,
            "cpu_time": command.cpu_time,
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
        with Journal(self._journal_path, self._describe()) as journal:
            try:
                result = self.search.run(_DefaultFirst(calls, journal, self._training), journal)
            except DefaultFailedError:
                self._journal_path.unlink()  # It holds no run, and would refuse the mended command.
                raise
            if result.incumbent is None or result.interrupted:
                return ProgramResult(result, {}, 0)
            validator = _Validator(
                self.command, self.test_instances or self._training, calls, journal
            )
            both = {"default": self.default, "incumbent": result.incumbent}
            test = validator.scores(both) if self.test_instances else {}
            space = self.scenario.space
            found = ProgramResult(result, test, 0)
            if len(space) <= MOST_PARAMETERS:
                analysis = Analysis(space, result.history, self.default, result.incumbent)
                found = replace(found, importance=analysis.importance())
                if explain:
                    path = {
                        "default": self.default,
                        **dict(analysis.ablation_path(_ABLATION_STEPS)),
                    }
                    found = replace(found, ablation=validator.scores(path))
            if explain:
                found = replace(found, trajectory=validator.scores(self._leaders(result)))
        return replace(found, test_accidents=validator.accidents)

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
        with Journal(self._journal_path.with_name("validation.jsonl"), settings) as journal:
            instances = self.test_instances or self._training
            calls = self._calls(executor, on_run)
            return _Validator(self.command, instances, calls, journal).scores(configurations)


class _Validator:
    def __init__(
        self, command: Command, instances: Sequence[Any], calls: Calls, journal: Journal
    ) -> None:
        self._instances = instances
        self._calls = calls
        self._journal = journal
        self._cap = command.cutoff if command.objective == "runtime" else None
        self._unsolved = command.penalty * (self._cap or math.nan)
        self._answers = {i: getattr(i, "answer", None) for i in instances}
        self.accidents = 0

    def scores(self, configurations: Mapping[Any, Any]) -> dict[Any, TestScore]:
        """The first one's answers are trusted, where the instance list has none."""
        scores = {}
        for arm, (name, configuration) in enumerate(configurations.items()):
            prefix = f"test/{digest(configuration)}/"
            validation = _Validation(configuration, arm, self._instances, self._cap)
            result = validation.run_rounds(self._calls, self._journal, prefix)
            self.accidents += len(result.accidents)
            scores[name] = self._score([self._checked(*run) for run in result.history])
        return scores

    def _checked(self, trial: Trial, outcome: Outcome) -> Outcome:
        answer = getattr(outcome, "answer", None)
        right = self._answers[trial.instance] = self._answers[trial.instance] or answer
        if answer and answer != right:
            warnings.warn(
                f"{plain(trial.config)} answered {answer} on {trial.instance}, not {right}",
                stacklevel=2,
            )
            return Failed("a wrong answer")
        return outcome

    def _score(self, outcomes: Sequence[Outcome]) -> TestScore:
        costs = [float(o) if isinstance(o, float) else self._unsolved for o in outcomes]
        return TestScore(
            cost=math.nan if np.isnan(costs).any() else mean(costs),
            timeouts=sum(isinstance(outcome, Stopped) for outcome in outcomes),
            failures=sum(isinstance(outcome, Failed) for outcome in outcomes),
            costs=costs,
        )


def _relabelled(instance: str, label: str) -> Instance:
    return Instance(getattr(instance, "path", instance), getattr(instance, "specifics", ""), label)


def _as_recorded(
    instances: Sequence[str], recorded: Mapping[str, Any] | None, journal: Path
) -> Sequence[str]:
    """Earlier releases recorded absolute paths. Such a journal goes on, also after a move."""
    if not recorded or recorded.get("instances") == describe_space(instances):
        return instances
    paths = [getattr(instance, "path", instance) for instance in instances]
    now = [os.path.realpath(path) if os.path.isabs(path) else path for path in paths]  # noqa: PTH117
    candidates = [now]
    for old in recorded_instances(journal)[:1]:
        for new in (path for path in now if Path(path).name == Path(str(old)).name):
            shared = len(os.path.commonprefix([str(old)[::-1], new[::-1]]))  # noqa: RUF071
            was = str(old)[: len(str(old)) - shared]
            root = new[: len(new) - shared]
            candidates.append([was + path.removeprefix(root) for path in now])
    for labels in candidates:
        if recorded.get("instances") == describe_space(labels):
            return [_relabelled(*pair) for pair in zip(instances, labels, strict=True)]
    return instances


def _labelled_like(
    tests: Sequence[str], training: Sequence[str], given: Sequence[str]
) -> Sequence[str]:
    """With absolute labels too, if the training instances have had to take theirs."""
    if training is given:
        return tests
    paths = (getattr(test, "path", test) for test in tests)
    labels = (os.path.realpath(path) if os.path.isabs(path) else path for path in paths)  # noqa: PTH117
    return [_relabelled(*pair) for pair in zip(tests, labels, strict=True)]
