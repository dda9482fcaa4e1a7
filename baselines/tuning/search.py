"""Tuning a learner, through the benchmark's DACBench interface."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.random import default_rng

from baselines.acband import Journal, Result, Trial
from baselines.acband.methods.candidates import SpaceProposer
from baselines.acband.methods.published.schedule import USUAL_K
from baselines.acband.methods.published.tournament import Tournament
from baselines.executors import Executor
from baselines.formats.plain import plain
from baselines.methods.registry import MethodSource
from baselines.methods.settings import method_on, with_values
from baselines.runs.monitor import Monitor, Share
from baselines.runs.planning import Job, Planner
from baselines.runs.provenance import Provenance
from baselines.runs.running import Resources, run_jobs
from baselines.runs.starts import describe_start
from baselines.runs.store import Store
from baselines.settings.config import RunSettings
from baselines.tuning import old_journals
from baselines.tuning.options import SearchOptions
from baselines.tuning.searches import AC_BAND, FRESH_SEEDS, TUNING_SEEDS, make_searches, tuning_task
from baselines.tuning.spaces import load_space
from baselines.tuning.trials import UNSOLVED_PENALTY, TrialRunner

_FIRST_PREFIX = "AC-Band/"
"""The prefix of the first search's runs in a journal, whatever its method."""
_RACE_EVALUATIONS = 10
_CHECKED_AHEAD = 30
_MOST_CHECKED = 1_000


@dataclass
class TuningResult:
    """The result of `tune`."""

    results: dict[str, Result]
    """Each search's result, by its title. The first gives the incumbent."""
    finalists: dict[str, RunSettings] = field(default_factory=dict)
    """The settings that were trained on fresh seeds, by label. Empty if every run failed."""
    errors: list[BaseException] = field(default_factory=list)
    """The errors that the runs on fresh seeds met."""

    @property
    def first(self) -> Result:
        return next(iter(self.results.values()))

    @property
    def incumbent(self) -> dict[str, Any] | None:
        """The searched settings' best values, to pass to `train`."""
        return plain(self.first.incumbent)


class Tuning:
    """A planned tuning, whose sampled configurations are checked. Only `run` writes files."""

    def __init__(
        self,
        start: RunSettings,
        search: SearchOptions,
        planner: Planner,
        learner: MethodSource | None = None,
        recorded: Mapping[str, Any] | None = None,
    ) -> None:
        self.start = start
        self.search = search = search.resuming(recorded)
        self._recorded = recorded = recorded or {}
        self.planner = planner
        self._learner = method_on(learner or start.learner, start.benchmark)
        evaluations = 1 if search.race_to is None else _RACE_EVALUATIONS
        self._trial_settings = start.replace(
            use_test_set=False, eval_every=max(1, start.budget // evaluations)
        )
        own = self._learner.own_defaults()
        known = {**own, **dict(start.hyperparameters or {}), **start.learner_settings}
        if search.space == "paper":
            self.space = self._learner.tuning_space()
        else:
            given = old_journals.space_as_begun(search.space, recorded)
            self.space = load_space(given, own)
        if foreign := sorted(self.space.keys() - known.keys()):
            raise ValueError(
                f"{start.learner} has no setting {foreign[0]}; it has {', '.join(known)}"
            )
        self.start_values = {name: known[name] for name in self.space}
        self.unsearched = {name: known[name] for name in own if name not in self.space}
        """The learner's own settings that the space leaves out."""
        first = self.start_values if search.include_start else None
        task = tuning_task(search, self.space, first)
        self.runs = int(task.budget.total)
        self.searches = make_searches(search, task)
        self.searches |= old_journals.searches_as_begun(search, task, recorded)
        self._is_old = old_journals.is_old(recorded)
        has_cost = planner.problem(start).cost is not None
        self.unsolved_penalty = UNSOLVED_PENALTY if has_cost and not self._is_old else 0.0
        examples = []
        for each in self.searches.values():
            if isinstance(each, Tournament):
                examples += each.configurations[:_MOST_CHECKED]
        examples = examples or SpaceProposer(self.space).draw(_CHECKED_AHEAD, [], default_rng(0))
        self.jobs = [self._trial_job(config, TUNING_SEEDS[0]) for config in examples]

    @property
    def search_runs(self) -> int:
        """Return the runs of all searches. A plan may leave some of its budget."""
        return sum(each.planned_runs for each in self.searches.values())

    @property
    def fresh_runs(self) -> int:
        """Return the most runs on fresh seeds. Finalists with equal settings share theirs."""
        return self.search.fresh_seeds * len({*self.searches, *self._baselines()})

    @property
    def seconds(self) -> float:
        """A rough guess at the CPU time; a race takes less."""
        typical = sum(job.seconds for job in self.jobs) / len(self.jobs)
        return typical * (self.search_runs + self.fresh_runs)

    def settings_of(self, config: Mapping[str, Any]) -> RunSettings:
        return with_values(self.start, plain(config), self._learner)

    def _trial_job(self, config: Mapping[str, Any], seed: int) -> Job:
        settings = with_values(self._trial_settings, plain(config), self._learner)
        return self.planner.check(settings, [seed], self._learner)

    def _baselines(self) -> dict[str, RunSettings]:
        label, usual = self._learner.baseline_settings(self.start)
        return {label: usual} | ({} if usual == self.start else {"start": self.start})

    def run(
        self, known: Provenance, resources: Resources, executor: Executor, monitor: Monitor
    ) -> TuningResult:
        """Search, then measure the winners on fresh seeds. The same call again carries on."""
        out = known.store.root
        total = self.search_runs + self.fresh_runs
        race_to = self.search.race_to
        runner = TrialRunner(
            Store(out / "search"),
            executor,
            self.planner,
            resources,
            self._trial_job,
            self.unsolved_penalty,
        )

        def play(trials: Sequence[Trial]) -> Iterator[tuple[Trial, Any]]:
            done = min(len(journal.outcomes), self.search_runs - len(trials))
            part = Share(monitor, done / total, (done + len(trials)) / total)
            settings = self._trial_settings
            if race_to is None:
                return runner.final_scores(trials, part)
            return runner.races(
                trials, part, race_to, settings.budget, settings.evaluation_interval
            )

        fingerprint = self.planner.benchmark_fingerprint(self.start) | self._learner.fingerprint()
        journal = Journal(
            out / "journal.jsonl", self._describe(), fingerprint, known.accept_changes
        )
        results: dict[str, Result] = {}
        with journal:
            for title, each in self.searches.items():
                # The journal's first line holds the configurations of the first search alone.
                if not (results and isinstance(each, Tournament)):
                    each.resume(journal)
                prefix = f"{title.casefold()}/" if results else _FIRST_PREFIX
                results[title] = each.run_rounds(play, journal, prefix, race_to is not None)
        if TuningResult(results).incumbent is None or not self.search.fresh_seeds:
            return TuningResult(results)
        finalists = {
            f"{name} incumbent": self.settings_of(result.incumbent)
            for name, result in results.items()
            if result.incumbent is not None
        } | self._baselines()
        store = Store(out)
        seeds = FRESH_SEEDS[: self.search.fresh_seeds]
        distinct = {settings.id: settings for settings in finalists.values()}.values()
        jobs = [self.planner.check(settings, seeds, self._learner) for settings in distinct]
        for job in jobs:
            known.check_method(job.settings, job.learner)
        known.write()
        for job in jobs:
            self.planner.register(store, job)
        series = [
            {"id": s.id, "learner": s.learner, "label": label} for label, s in finalists.items()
        ]
        panels = [{"benchmark": self.start.benchmark.label, "series": series}]
        store.write_figure("fresh-seeds", {"title": "Fresh seeds", "columns": 1, "panels": panels})
        rest = Share(monitor, self.search_runs / total, 1)
        return TuningResult(results, finalists, run_jobs(store, jobs, resources, executor, rest))

    def _describe(self) -> dict[str, Any]:
        search = self.search
        title, first = next(iter(self.searches.items()))
        asked: dict[str, Any] = {}
        if isinstance(first, Tournament):
            asked = {"k": search.k or USUAL_K} if title == AC_BAND else {}
            if search.budget is None or title != AC_BAND:
                asked |= {"method": search.methods[0], "runs": self.runs}
        if not self._is_old:
            asked["unsolved_penalty"] = self.unsolved_penalty
        return {
            **describe_start(self.start, self._learner, self._recorded),
            "race_to": search.race_to,
            "include_start": search.include_start,
            **asked,
            **first.describe(),
        }
