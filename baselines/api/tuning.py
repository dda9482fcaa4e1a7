"""`tune`."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from baselines.acband.core.journal import recorded_settings
from baselines.api.training import Benchmark, folder_for, single_env_settings, split_benchmark
from baselines.formats.versions import PRESET
from baselines.methods.registry import MethodSource
from baselines.methods.settings import Request, StoredSettings, method_on
from baselines.reporting import markup
from baselines.reporting.searches import draw_search, runs_table
from baselines.reporting.sources import read_results
from baselines.reporting.writing import write_report
from baselines.runs import CHECKPOINT_SECONDS
from baselines.runs.monitor import Callback, Monitor
from baselines.runs.running import Resources
from baselines.settings.config import BenchmarkSettings, RunSettings
from baselines.tuning.search import DEFAULT_EPISODES, SearchOptions, Tuning, TuningResult

_SET_BY_THE_SEARCH = ("episodes", "steps", "eval_every", "holdout", "use_test_set")


@np.errstate(under="ignore")
def tune(
    learner: MethodSource,
    benchmark: Benchmark = "piecewise-linear",
    *,
    out: str | Path | None = None,
    preset: str | Path = "paper",
    workers: int | None = 1,
    device: str = "cpu",
    scheduler: str | None = None,
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
    time_limit: float | None = None,
    callback: Callback | None = None,
    settings: Mapping[str, Any] | None = None,
    dry_run: bool = False,
    monitor: Monitor | None = None,
    **options: Any,
) -> TuningResult:
    """Search a method's settings. The outcome's `incumbent` holds the best values.

    Args:
        out: Gets the journal, `incumbent.toml` and a report; the same call again resumes.
        preset: Gives the settings that are not searched.
        options: The fields of `SearchOptions`, such as `runs`, `space` (a name, a file or a
            `ConfigurationSpace`), `fresh_seeds` and `seed`; and fixed settings, as for `train`.
            The other arguments are as for `train` too.
    """
    if scheduler and out is None:
        raise ValueError("a cluster hands in its results through a shared folder; give `out` too")
    search = SearchOptions(
        **{f.name: options.pop(f.name) for f in fields(SearchOptions) if f.name in options}
    )
    chosen, source = split_benchmark(benchmark, out)
    method = method_on(learner, chosen if source is None else source)
    given = {**(settings or {}), **options}
    if "n_envs" in method.common_keys:
        given = {**single_env_settings(source), **given}
    values = {key: value for key, value in given.items() if value is not None}
    recorded = None if out is None else recorded_settings(Path(out).expanduser() / "journal.jsonl")
    loaded = method.preset(preset, chosen.name)
    if not {"episodes", "steps"} & {*values, *loaded}:
        values["episodes"] = DEFAULT_EPISODES
    resources = Resources(
        workers, device, scheduler, checkpoint_seconds, time_limit, monitor is not None
    )
    monitor = monitor or Monitor(callback)
    with folder_for(out) as folder, resources.planner(source) as planner:
        start = planner.settle(
            Request(method, chosen, preset, values, values), _begun(recorded, chosen)
        )
        tuning = Tuning(start, search.resuming(recorded), planner, method)
        monitor.planned((tuning, resources))
        if dry_run:
            return TuningResult({})
        with resources.executor(tuning.jobs) as executor:
            monitor.stage("Tuning")
            outcome = tuning.run(folder, resources, executor, monitor)
        if out is not None:
            _write(tuning, outcome, folder, loaded)
    for caveat in filter(None, (result.caveat() for result in outcome.results.values())):
        warnings.warn(caveat, stacklevel=3)
    monitor.concluded(outcome, outcome.errors)
    return outcome


def _begun(
    recorded: Mapping[str, Any] | None, benchmark: BenchmarkSettings
) -> list[StoredSettings]:
    """The settings that a journal's search started from."""
    if recorded is None or "learner" not in recorded:
        return []
    own = {key: value for key, value in recorded.items() if key in RunSettings.model_fields}
    return [StoredSettings(RunSettings.model_validate({**own, "benchmark": benchmark}))]


def _write(tuning: Tuning, outcome: TuningResult, folder: Path, preset: Mapping[str, Any]) -> None:
    markup.write_csv(folder / "runs.csv", runs_table(outcome.results))
    if outcome.incumbent is None:
        return
    racing = tuning.search.race_to is not None
    draw_search(outcome.results["AC-Band"], folder / "tournament.png", racing)
    # The preset's own run length is carried on, not the shortened one of the search.
    found = tuning.settings_of(outcome.incumbent).flat()
    content = {key: value for key, value in found.items() if key not in _SET_BY_THE_SEARCH}
    content |= {key: preset[key] for key in _SET_BY_THE_SEARCH if key in preset}
    PRESET.write(folder / "incumbent.toml", {k: v for k, v in content.items() if v is not None})
    if outcome.finalists:
        write_report(read_results([folder]), folder)
