"""Tuning a learner, through the benchmark's DACBench interface."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.random import default_rng

from baselines.acband import Journal, Result, Trial
from baselines.acband.methods.candidates import SpaceProposer
from baselines.acband.methods.published.tournament import Tournament
from baselines.executors import Executor
from baselines.formats.plain import plain
from baselines.methods.registry import MethodSource
from baselines.methods.settings import method_on, with_values
from baselines.runs.monitor import Monitor, Share
from baselines.runs.planning import Job, Planner
from baselines.runs.provenance import Provenance
from baselines.runs.running import Resources, run_jobs
from baselines.runs.store import Store
from baselines.settings.config import RunSettings
from baselines.tuning.options import SearchOptions
from baselines.tuning.searches import AC_BAND, FRESH_SEEDS, TUNING_SEEDS, USUAL_K, make_searches
from baselines.tuning.spaces import as_recorded, load_space
from baselines.tuning.trials import TrialRunner

_FIRST_PREFIX = "AC-Band/"
"""In a journal, of the first search's runs, whatever its method."""
_RACE_EVALUATIONS = 10
_CHECKED_AHEAD = 30


@dataclass
class TuningResult:
    results: dict[str, Result]
    """By the search's title. The first gives the incumbent."""
    finalists: dict[str, RunSettings] = field(default_factory=dict)
    """What was measured on fresh seeds, by label. Empty if every run failed."""
    errors: list[BaseException] = field(default_factory=list)
    """Of the runs on fresh seeds."""

    @property
    def first(self) -> Result:
        return next(iter(self.results.values()))

    @property
    def incumbent(self) -> dict[str, Any] | None:
        """The searched settings' best values, to pass to `train`."""
        return plain(self.first.incumbent)


class Tuning:
    """Making one checks sampled configurations; nothing is written before `run`."""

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
        recorded = recorded or {}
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
            given = as_recorded(search.space, recorded.get("configurations", {}))
            self.space = load_space(given, own)
        if foreign := sorted(self.space.keys() - known.keys()):
            raise ValueError(
                f"{start.learner} has no setting {foreign[0]}; it has {', '.join(known)}"
            )
        self.start_values = {name: known[name] for name in self.space}
        self.unsearched = {name: known[name] for name in own if name not in self.space}
        """Of the learner's own settings."""
        first = self.start_values if search.include_start else None
        self.searches, self.runs = make_searches(search, self.space, first, recorded)
        examples = []
        for each in self.searches.values():
            if isinstance(each, Tournament):
                examples += each.configurations
        examples = examples or SpaceProposer(self.space).draw(_CHECKED_AHEAD, [], default_rng(0))
        self.jobs = [self._trial_job(config, TUNING_SEEDS[0]) for config in examples]

    @property
    def search_runs(self) -> int:
        """A tournament's plan may leave some of the budget."""
        searches = self.searches.values()
        return sum(
            each.plan.runs if isinstance(each, Tournament) else self.runs for each in searches
        )

    @property
    def fresh_runs(self) -> int:
        """At most: finalists with equal settings share their runs."""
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
            Store(out / "search"), executor, self.planner, resources, self._trial_job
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
            self.planner.check_provenance(known, job)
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
        return {
            **self.start.model_dump(mode="json", exclude_defaults=True),
            "benchmark": self.start.benchmark.identity(),
            "race_to": search.race_to,
            "include_start": search.include_start,
            "learner_defaults": self._learner.own_defaults(),
            **asked,
            **first.describe(),
        }
