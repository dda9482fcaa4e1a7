"""Tuning a learner with AC-Band, through the benchmark's DACBench interface."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal

import tomli_w

from baselines.acband import ACBand, Journal, RandomSearch, Result, Tournament, Trial, acband_plan
from baselines.acband.sampling import plain, sample
from baselines.config import RunSettings
from baselines.files import FORMAT_VERSION, write_atomically
from baselines.presets import paper_preset
from baselines.study import CHECKPOINT_SECONDS
from baselines.study.executors import Executor
from baselines.study.planning import Job, Planner, make_tasks
from baselines.study.running import OnProgress, run_tasks
from baselines.study.search_spaces import load_space
from baselines.study.store import Store
from baselines.study.trials import TrialRunner

BUDGETS = {"quick": (0.15, 4), "standard": (0.05, 21), "thorough": (0.02, 54)}
"""AC-Band's α and the number of plays."""
DEFAULT_EPISODES = 2_000
# Reports use the seeds 0, 1, 2, …; these ranges keep clear of them and of each other.
TUNING_SEEDS = range(1_000_000, 2_000_000)
FRESH_SEEDS = range(2_000_000, 3_000_000)
_RACE_EVALUATIONS = 10


@dataclass(frozen=True)
class Search:
    """How to search. The rest comes from the `RunSettings` that the search starts from."""

    space: str | Path = "paper"
    budget: str | int = "quick"
    """A name in `BUDGETS`, or a number of plays."""
    alpha: float | None = None
    delta: float = 0.05
    k: int = 8
    n0: int | Literal["paper"] | None = None
    statistic: str | None = None
    race_to: float | None = None
    """Race to this mean return, instead of comparing final returns."""
    include_start: bool = False
    compare_random: bool = False
    fresh_seeds: int = 3
    seed: int = 0


@dataclass
class Outcome:
    results: dict[str, Result]
    """By method."""
    finalists: dict[str, RunSettings] = field(default_factory=dict)
    """What was measured on fresh seeds, by label. Empty if every run failed."""


class Tuning:
    """Making one checks every sampled configuration; nothing is written before `run`."""

    def __init__(self, start: RunSettings, search: Search, device: str = "cpu") -> None:
        self.start, self.search, self.planner = start, search, Planner(device)
        if isinstance(search.budget, str) and search.budget not in BUDGETS:
            raise ValueError(f"the budget is {search.budget!r}; allowed: {[*BUDGETS]}, or a number")
        alpha, plays = BUDGETS.get(str(search.budget), BUDGETS["standard"])
        alpha = alpha if search.alpha is None else search.alpha
        plays = search.budget if isinstance(search.budget, int) else plays
        racing = search.race_to is not None
        statistic = search.statistic or ("win-frequency" if racing else "mean")
        if racing and statistic != "win-frequency":
            raise ValueError(f"the statistic is {statistic}; a race needs win-frequency")
        if racing and search.compare_random:
            raise ValueError("a race's cost is not known ahead, so random search cannot match it")
        evaluations = _RACE_EVALUATIONS if racing else 1
        self._trial_settings = start.replace(
            use_test_set=False, eval_every=max(1, start.budget // evaluations)
        )
        space = load_space(search.space)
        plan = acband_plan(alpha, search.delta, search.k, search.n0, plays)
        # The start may lie outside the space, so the arms are drawn here and passed as a list.
        default = None
        if search.include_start:
            default = {name: getattr(start.hyperparameters, name) for name in space}
        arms = plain(sample(space, plan.configurations, search.seed))
        self.tournaments: dict[str, Tournament] = {
            "AC-Band": ACBand(
                arms,
                TUNING_SEEDS,
                *(alpha, search.delta, search.k, search.n0, plays, statistic, search.seed, default),
            )
        }
        if search.compare_random:
            arms = plain(sample(space, plan.runs, search.seed + 1))
            self.tournaments["random search"] = RandomSearch(
                arms, TUNING_SEEDS, plan.runs, seed=search.seed + 1, default=default
            )
        self.plan = plan
        self.jobs = [
            self.planner.check(self._with(self._trial_settings, config), TUNING_SEEDS[:1])
            for tournament in self.tournaments.values()
            for config in tournament.configurations
        ]

    @property
    def search_runs(self) -> int:
        return self.plan.runs * len(self.tournaments)

    @property
    def fresh_runs(self) -> int:
        """At most: finalists with equal settings share their runs."""
        return self.search.fresh_seeds * len({*self.tournaments, *self._yardsticks()})

    @property
    def seconds(self) -> float:
        """A rough guess at the CPU time; a race takes less."""
        typical = sum(job.seconds for job in self.jobs) / len(self.jobs)
        return typical * (self.search_runs + self.fresh_runs)

    @staticmethod
    def _with(settings: RunSettings, config: dict[str, Any]) -> RunSettings:
        return settings.replace(hyperparameters={**settings.hyperparameters.model_dump(), **config})

    def _yardsticks(self) -> dict[str, RunSettings]:
        paper = self.start.replace(hyperparameters=paper_preset(self.start.learner))
        return {"paper preset": paper} | ({} if paper == self.start else {"start": self.start})

    def run(
        self,
        out: Path,
        executor: Executor,
        on_progress: OnProgress = lambda share: None,
        checkpoint_seconds: float = CHECKPOINT_SECONDS,
    ) -> Outcome:
        """Search, then measure the winners on fresh seeds. The same call again carries on."""
        total, done = self.search_runs + self.fresh_runs, 0
        runner = TrialRunner(
            Store(out / "search"),
            executor,
            self.planner,
            partial(self._with, self._trial_settings),
            checkpoint_seconds,
            lambda runs: on_progress((done + runs) / total),
        )
        race_to = self.search.race_to
        play: Callable[[Sequence[Trial]], Iterator[tuple[Trial, Any]]] = (
            runner.final_scores if race_to is None else partial(runner.races, threshold=race_to)
        )

        def counted(trials: Sequence[Trial]) -> Iterator[tuple[Trial, Any]]:
            nonlocal done
            done = len(journal.outcomes)
            return play(trials)

        with Journal(out / "journal.jsonl", self._describe()) as journal:
            self.tournaments["AC-Band"].take_up(journal)
            results = {
                name: tournament.run_rounds(counted, journal, f"{name}/", race_to is not None)
                for name, tournament in self.tournaments.items()
            }
        if results["AC-Band"].incumbent is None:
            return Outcome(results)
        finalists = {
            f"{name} incumbent": self._with(self.start, result.incumbent)
            for name, result in results.items()
            if result.incumbent is not None
        } | self._yardsticks()
        outcome = Outcome(results, finalists if self.search.fresh_seeds else {})
        store = Store(out)
        jobs: dict[str, Job] = {}
        for settings in outcome.finalists.values():
            jobs[settings.id] = self.planner.check(settings, FRESH_SEEDS[: self.search.fresh_seeds])
            self.planner.register(store, jobs[settings.id])
        if jobs:
            series = [
                {"id": settings.id, "learner": settings.learner, "label": label}
                for label, settings in finalists.items()
            ]
            panels = [{"benchmark": self.start.benchmark.label, "series": series}]
            store.write_figure(
                "fresh-seeds", {"title": "Fresh seeds", "columns": 1, "panels": panels}
            )
        tasks = make_tasks(
            store, list(jobs.values()), executor.workers, self.planner.device, checkpoint_seconds
        )
        report = lambda share: on_progress(1 - (1 - share) * self.fresh_runs / total)  # noqa: E731
        for _ in run_tasks(tasks, executor, report):
            pass
        return outcome

    def _describe(self) -> dict[str, Any]:
        search = self.search
        tournament = self.tournaments["AC-Band"].describe()
        return {
            **self.start.model_dump(mode="json", exclude_defaults=True),
            "benchmark": self.start.benchmark.identity(),
            "race_to": search.race_to,
            "include_start": search.include_start,
            "k": search.k,
            **tournament,
        }

    def write_settings(self, path: Path, incumbent: dict[str, Any], run: dict[str, Any]) -> None:
        """The file that `--preset` takes. `run` holds run settings to carry, such as `steps`."""
        settings = self._with(self.start, incumbent)
        content = {
            "format_version": FORMAT_VERSION,
            **settings.hyperparameters.model_dump(mode="json", exclude_defaults=True),
            **run,
            **settings.model_dump(
                mode="json", include={"order", "bootstrap_truncated"}, exclude_defaults=True
            ),
        }
        write_atomically(path, tomli_w.dumps(content))
