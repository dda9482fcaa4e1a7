"""`tune`."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from baselines.acband.core.journal import recorded_settings
from baselines.api.context import Benchmark, open_context, single_env_settings, split_benchmark
from baselines.formats.versions import PRESET
from baselines.methods.registry import MethodSource
from baselines.methods.settings import Request, StoredSettings, method_on
from baselines.reporting.tuning import DisplayedTuning, write_tuning
from baselines.runs import CHECKPOINT_SECONDS
from baselines.runs.monitor import Callback, Monitor
from baselines.runs.planning import Planner
from baselines.runs.running import Resources
from baselines.runs.starts import read_start
from baselines.settings.config import RunSettings
from baselines.tuning.options import DEFAULT_EPISODES, SearchOptions
from baselines.tuning.search import Tuning, TuningResult

_SET_BY_THE_SEARCH = ("episodes", "steps", "eval_every", "holdout", "use_test_set")
_WARM_UP_SHARE = 1 / 8
"""The share of a run spent on warming up, where the run is too short for its preset's warm-up."""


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
    accept_changes: bool = False,
    monitor: Monitor | None = None,
    **options: Any,
) -> TuningResult:
    """Search a method's settings. The outcome's `incumbent` holds the best values.

    Args:
        out: Gets the journal, `incumbent.toml` and a report; the same call again resumes.
        preset: Gives the settings that are not searched.
        options: The fields of `SearchOptions`, such as `method` (one, or a list), `runs`, `space`
            (a name, a file or a `ConfigurationSpace`), `fresh_seeds` and `seed`; and fixed
            settings, as for `train`. The other arguments are as for `train` too.
    """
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
    loaded = method.preset(preset, chosen.preset_name)
    if not {"episodes", "steps"} & {*values, *loaded}:
        values["episodes"] = DEFAULT_EPISODES
    with open_context(
        out,
        Resources(workers, device, scheduler, checkpoint_seconds, time_limit),
        source=source,
        monitor=monitor,
        callback=callback,
        dry_run=dry_run,
        accept_changes=accept_changes,
    ) as context:
        context.check_preview(chosen)
        request = Request(method, chosen, preset, values, values)
        start = _start(context.planner, request, read_start(recorded, chosen))
        tuning = Tuning(start, search, context.planner, method, recorded)
        context.monitor.planned((tuning, context.resources))
        if dry_run:
            return TuningResult({})
        with context.resources.executor(tuning.jobs) as executor:
            context.monitor.stage("Tuning")
            outcome = tuning.run(context.provenance, context.resources, executor, context.monitor)
        if out is not None:
            _write_incumbent(tuning, outcome, context.store.root, loaded)
            write_tuning(tuning, outcome, context.store.root)
        outcome = DisplayedTuning(tuning, outcome, context.store.root)
    for caveat in filter(None, (result.caveat() for result in outcome.results.values())):
        warnings.warn(caveat, stacklevel=3)
    context.monitor.concluded(outcome, outcome.errors)
    return outcome


def _start(planner: Planner, request: Request, begun: Sequence[StoredSettings]) -> RunSettings:
    """Return the settings that are not searched. A Q-learner must have time to learn."""
    start = planner.resolve(request, [])
    if start.hyperparameters is None:
        return planner.resolve(request, begun) if begun else start
    steps = planner.steps_of(start)
    is_too_long = start.hyperparameters.learning_starts > steps / 2
    if is_too_long and "learning_starts" not in request.overrides:
        shorter = start.hyperparameters.replace(learning_starts=max(1, int(_WARM_UP_SHARE * steps)))
        start = start.replace(hyperparameters=shorter)
    if any(each.settings.id != start.id for each in begun):
        start = planner.resolve(request, begun)
    assert start.hyperparameters is not None
    warm_up = start.hyperparameters.learning_starts
    if warm_up >= steps and (start.steps or planner.problem(start).horizon):
        raise ValueError(
            f"a run ends after {steps:.0f} steps, and learning starts at step {warm_up}, so there "
            "is nothing to tune; make the runs longer, or lower learning_starts in a new folder"
        )
    return start


def _write_incumbent(
    tuning: Tuning, outcome: TuningResult, folder: Path, preset: Mapping[str, Any]
) -> None:
    if outcome.incumbent is None:
        return
    # The preset's own run length is carried on, not the shortened one of the search.
    found = tuning.settings_of(outcome.incumbent).flat()
    content = {key: value for key, value in found.items() if key not in _SET_BY_THE_SEARCH}
    content |= {key: preset[key] for key in _SET_BY_THE_SEARCH if key in preset}
    PRESET.write(folder / "incumbent.toml", {k: v for k, v in content.items() if v is not None})
