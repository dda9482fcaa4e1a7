"""What `train`, `study` and `tune` show while their verbs work."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import typer

from baselines.api.training import RunPlan
from baselines.cli.console import (
    duration,
    progress_bar,
    show_plan,
    show_report,
    show_table,
)
from baselines.cli.report import show_verdicts
from baselines.policies.loading import load
from baselines.reporting.numerals import counted
from baselines.reporting.results import FINISHED, Results
from baselines.reporting.sources import read_results
from baselines.reporting.tuning import incumbents, remarks, verdicts
from baselines.reporting.verdicts import Verdicts
from baselines.runs.monitor import Monitor
from baselines.runs.planning import unfinished
from baselines.settings.config import RunSettings
from baselines.settings.errors import describe_error
from baselines.settings.rungs import Rung
from baselines.tuning.search import TuningResult

_LONGEST_FORMULA = 12


class _Console(Monitor):
    """A context manager, which takes its bar down at the end."""

    def __init__(self) -> None:
        super().__init__()
        self._bar = ExitStack()
        self._update = lambda share: None

    def __enter__(self) -> _Console:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._bar.close()

    def stage(self, name: str) -> None:
        self.close()
        self._update = self._bar.enter_context(progress_bar(name, name in ("Training", "Tuning")))

    def progress(self, share: float) -> None:
        self._update(share)

    def failed(self, settings: RunSettings, seeds: Sequence[int], error: BaseException) -> None:
        typer.echo(
            f"Failed: {settings.learner}, seed {seeds[0]}: {describe_error(error)}", err=True
        )


def _show_estimate(runs: int, seconds: float, workers: int) -> None:
    count = max(1, min(runs, workers))
    typer.echo(
        f"{counted(runs, 'run')} to make; estimated time {duration(seconds / count)} "
        f"on {counted(count, 'worker')}."
    )


class TrainingConsole(_Console):
    def __init__(self, dry_run: bool, metric: str | None) -> None:
        super().__init__()
        self._dry_run = dry_run
        self._metric = metric

    def planned(self, plan: RunPlan) -> None:
        self.close()
        self._plan = plan
        for settings in plan.skipped:
            name = f"{settings.learner} on {settings.benchmark.label}"
            typer.echo(f"Skipping {name}: it needs --device cuda or --include-slow.")
        if not self._dry_run:
            return
        cells = (cell for study in plan.studies for panel in study.panels for cell in panel)
        labels = {cell.settings.id: cell.label for cell in cells if cell.label}
        rows: list[list[object]] = [["learner", "benchmark", "id", "seeds", "to run", "CPU time"]]
        runs = 0
        seconds = 0.0
        for job in plan.jobs:
            left = len(unfinished(plan.store, job) if plan.store else job.seeds)
            run = job.settings
            names = [labels.get(run.id, run.learner), run.benchmark.label, run.id]
            rows.append([*names, len(job.seeds), left, duration(left * job.seconds)])
            runs = runs + left
            seconds = seconds + left * job.seconds
        show_table("Plan", rows)
        _show_estimate(runs, seconds, plan.resources.count)

    def concluded(self, outcome: Results, errors: Sequence[BaseException]) -> None:
        self.close()
        show_verdicts(Verdicts(outcome, outcome.metric(self._metric)))
        self._show_formulas()
        if store := self._plan.store:
            typer.echo(f"Curves, figures and tables are in {store.root}; policies are under runs/.")
            show_report(store.root)
        states = [
            outcome.series[job.settings.id].states[s] for job in self._plan.jobs for s in job.seeds
        ]
        if errors or any(state != FINISHED for state in states):
            raise typer.Exit(1)

    def _show_formulas(self) -> None:
        """Print the formula of each method's first seed, where that is short enough to read."""
        store = self._plan.store
        jobs = self._plan.jobs
        if store and not self._plan.studies:
            for job in jobs:
                run = store.folder(job.settings).run(job.seeds[0])  # type: ignore[union-attr]
                if job.learner.rung not in (Rung.NETWORK, Rung.CHANCE) and run.policy_path.exists():
                    with contextlib.suppress(ValueError):  # It has none.
                        lines = load(run.policy_path).formula().splitlines()
                        if len(lines) <= _LONGEST_FORMULA:
                            typer.echo(
                                "\n  ".join([f"{job.settings.learner}, seed {run.seed}:", *lines])
                            )


class TuningConsole(_Console):
    def __init__(self, out: Path | None) -> None:
        super().__init__()
        self._out = out or Path()

    def planned(self, plan: Any) -> None:
        self._tuning, resources = plan
        tuning = self._tuning
        for search in tuning.searches.values():
            show_plan(search)
        length = f"A run has {tuning.start.budget:,} {tuning.start.unit}s"
        warm_up = getattr(tuning.start.hyperparameters, "learning_starts", None)
        typer.echo(f"{length}, and learns from step {warm_up:,}." if warm_up else f"{length}.")
        if tuning.unsearched:
            listed = ", ".join(f"{name} = {value}" for name, value in tuning.unsearched.items())
            typer.echo(f"Not searched, unless --space names them: {listed}.")
        _show_estimate(tuning.search_runs + tuning.fresh_runs, tuning.seconds, resources.count)

    def concluded(self, outcome: TuningResult, errors: Sequence[BaseException]) -> None:
        self.close()
        result = outcome.first
        if outcome.incumbent is None:
            cause = (
                "All runs failed"
                if result.failures == len(result.history)
                else "No run reached the race's return"
            )
            typer.echo(f"{cause}, so there is no incumbent; runs.csv says more.", err=True)
            raise typer.Exit(1)
        show_table("Incumbent", incumbents(self._tuning, outcome))
        for line in remarks(outcome):
            typer.echo(line)
        unsound = bool(errors) or any(each.accidents for each in outcome.results.values())
        if outcome.finalists:
            results = read_results([self._out])
            typer.echo("Re-measured on fresh seeds:")
            show_verdicts(Verdicts(results))
            typer.echo("\n".join(verdicts(outcome, results)))
            unsound |= bool(results.series[next(iter(outcome.finalists.values())).id].failures)
        learner = self._tuning.start.learner
        typer.echo(
            f"The incumbent is stored as a preset, at the usual run length: "
            f"candid train {learner} --preset {self._out}/incumbent.toml ..."
        )
        show_report(self._out)
        if unsound:
            raise typer.Exit(1)
