"""Tuning a learner, through the benchmark's DACBench interface."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from ConfigSpace import ConfigurationSpace
from numpy.random import default_rng

from baselines.acband import ACBand, Journal, RandomSearch, Result, Trial, acband_plan, configurator
from baselines.acband.core.search import Search as Configurator
from baselines.acband.methods.candidates import SpaceProposer
from baselines.acband.methods.sampling import sample
from baselines.executors import Executor
from baselines.formats.plain import plain
from baselines.methods.registry import MethodSource
from baselines.methods.settings import method_on, with_values
from baselines.runs.monitor import Monitor, Share
from baselines.runs.planning import Job, Planner
from baselines.runs.running import Resources, run_jobs
from baselines.runs.store import Store
from baselines.settings.config import RunSettings
from baselines.tuning.spaces import as_recorded, load_space
from baselines.tuning.trials import TrialRunner

BUDGETS = {"quick": (0.15, 4), "standard": (0.05, 21), "thorough": (0.02, 54)}
"""The published schedule's α and number of plays."""
DEFAULT_RUNS = 30
DEFAULT_EPISODES = 2_000
# Reports use the seeds 0, 1, 2, …; these ranges keep clear of them and of each other.
TUNING_SEEDS = range(1_000_000, 2_000_000)
FRESH_SEEDS = range(2_000_000, 3_000_000)
_RACE_EVALUATIONS = 10
_CHECKED_AHEAD = 30
_PUBLISHED_OPTIONS = ("budget", "alpha", "k", "n0", "statistic", "race_to")


@dataclass(frozen=True)
class SearchOptions:
    """How to search: with `runs`, or by the published schedule if any of its options is given."""

    space: str | Path | ConfigurationSpace = "paper"
    budget: str | int | None = None
    """A name in `BUDGETS`, or a number of plays."""
    alpha: float | None = None
    delta: float = 0.05
    k: int | None = None
    n0: int | Literal["paper"] | None = None
    statistic: str | None = None
    race_to: float | None = None
    """Race to this mean return, instead of comparing final returns."""
    include_start: bool = False
    compare_random: bool = False
    fresh_seeds: int = 3
    seed: int = 0
    runs: int | None = None
    method: str = "auto"
    """Of `configure`, under a budget of `runs`."""

    @property
    def published_options(self) -> list[str]:
        return [name for name in _PUBLISHED_OPTIONS if getattr(self, name) is not None]

    def resuming(self, recorded: Mapping[str, Any] | None) -> SearchOptions:
        """With the method of a journal that is there, unless one has been asked for."""
        if recorded is None:
            return self
        search = replace(self, space=as_recorded(self.space, recorded.get("configurations", {})))
        if self.method == "auto":
            search = replace(search, method=recorded.get("method", "auto"))
        if self.runs or self.published_options:
            return search
        if "runs" in recorded:
            return replace(search, runs=recorded["runs"])
        return replace(search, budget="quick")


@dataclass
class TuningResult:
    results: dict[str, Result]
    """By method."""
    finalists: dict[str, RunSettings] = field(default_factory=dict)
    """What was measured on fresh seeds, by label. Empty if every run failed."""
    errors: list[BaseException] = field(default_factory=list)
    """Of the runs on fresh seeds."""

    @property
    def incumbent(self) -> dict[str, Any] | None:
        """The searched settings' best values, to pass to `train`."""
        return plain(self.results["AC-Band"].incumbent)


class Tuning:
    """Making one checks sampled configurations; nothing is written before `run`."""

    def __init__(
        self,
        start: RunSettings,
        search: SearchOptions,
        planner: Planner,
        learner: MethodSource | None = None,
    ) -> None:
        self.start = start
        self.search = search
        self.planner = planner
        self._learner = method_on(learner or start.learner, start.benchmark)
        evaluations = 1 if search.race_to is None else _RACE_EVALUATIONS
        self._trial_settings = start.replace(
            use_test_set=False, eval_every=max(1, start.budget // evaluations)
        )
        own = self._learner.own_defaults()
        known = {**own, **dict(start.hyperparameters or {}), **start.learner_settings}
        usual = self._learner.tuning_space() if search.space == "paper" else None
        space = load_space(search.space if usual is None else usual, own)
        for name in space.keys() - known.keys():
            raise ValueError(f"{start.learner} has no setting {name}; it has {', '.join(known)}")
        default = {name: known[name] for name in space} if search.include_start else None
        main: Any
        if search.published_options:
            main = self._published(space, default)
            self.runs = main.plan.runs
            examples = main.configurations
        else:
            runs = DEFAULT_RUNS if search.runs is None else search.runs
            start_at: dict[str, Any] = {
                "seed": search.seed,
                "default": default,
                "delta": search.delta,
            }
            main = configurator(space, TUNING_SEEDS, runs=runs, method=search.method, **start_at)
            self.runs = runs
            examples = SpaceProposer(space).draw(_CHECKED_AHEAD, [], default_rng(0))
        self.configurators: dict[str, Configurator] = {"AC-Band": main}
        if search.compare_random:
            arms = plain(sample(space, self.runs, search.seed + 1))
            rival = RandomSearch(
                arms, TUNING_SEEDS, self.runs, seed=search.seed + 1, default=default
            )
            self.configurators["random search"] = rival
            examples = [*examples, *rival.configurations]
        self.jobs = [self._trial_job(config, TUNING_SEEDS[0]) for config in examples]

    def _published(self, space: ConfigurationSpace, default: Any) -> ACBand:
        search = self.search
        racing = self.search.race_to is not None
        if search.runs is not None:
            raise ValueError(
                f"give runs, or the published schedule's {search.published_options[0]}; not both"
            )
        budget = "quick" if search.budget is None else search.budget
        if isinstance(budget, str) and budget not in BUDGETS:
            raise ValueError(f"the budget is {budget!r}; allowed: {[*BUDGETS]}, or a number")
        alpha, plays = BUDGETS.get(str(budget), BUDGETS["standard"])
        alpha = alpha if search.alpha is None else search.alpha
        plays = budget if isinstance(budget, int) else plays
        k = 8 if search.k is None else search.k
        statistic = search.statistic or ("win-frequency" if racing else "mean")
        if racing and not math.isfinite(search.race_to or 0):
            raise ValueError(f"race_to is {search.race_to}; it must be a finite return")
        if racing and statistic != "win-frequency":
            raise ValueError(f"the statistic is {statistic}; a race needs win-frequency")
        if racing and search.compare_random:
            raise ValueError("a race's cost is not known ahead, so random search cannot match it")
        schedule = alpha, search.delta, k, search.n0, plays
        # The start may lie outside the space, so the arms are drawn here and passed as a list.
        arms = plain(sample(space, acband_plan(*schedule).configurations, search.seed))
        tournament = ACBand(arms, TUNING_SEEDS, *schedule, statistic, search.seed, default)
        tournament.space = space
        return tournament

    @property
    def search_runs(self) -> int:
        return self.runs * len(self.configurators)

    @property
    def fresh_runs(self) -> int:
        """At most: finalists with equal settings share their runs."""
        return self.search.fresh_seeds * len({*self.configurators, *self._baselines()})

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
        self, out: Path, resources: Resources, executor: Executor, monitor: Monitor
    ) -> TuningResult:
        """Search, then measure the winners on fresh seeds. The same call again carries on."""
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

        with Journal(out / "journal.jsonl", self._describe()) as journal:
            self.configurators["AC-Band"].resume(journal)
            results = {
                name: each.run_rounds(play, journal, f"{name}/", race_to is not None)
                for name, each in self.configurators.items()
            }
        if results["AC-Band"].incumbent is None or not self.search.fresh_seeds:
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
        return {
            **self.start.model_dump(mode="json", exclude_defaults=True),
            "benchmark": self.start.benchmark.identity(),
            "race_to": search.race_to,
            "include_start": search.include_start,
            "learner_defaults": self._learner.own_defaults(),
            **({"k": search.k or 8} if search.published_options else {}),
            **self.configurators["AC-Band"].describe(),
        }
