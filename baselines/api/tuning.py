"""`tune`."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from baselines.acband.core.journal import recorded_settings
from baselines.api.training import Benchmark, single_env_settings, split_benchmark
from baselines.api.workplace import open_workplace
from baselines.formats.versions import PRESET
from baselines.methods.registry import MethodSource
from baselines.methods.settings import Request, StoredSettings, method_on
from baselines.reporting.tuning import write_tuning
from baselines.runs import CHECKPOINT_SECONDS
from baselines.runs.monitor import Callback, Monitor
from baselines.runs.planning import Planner
from baselines.settings.config import BenchmarkSettings, RunSettings
from baselines.tuning.options import DEFAULT_EPISODES, SearchOptions
from baselines.tuning.search import Tuning, TuningResult

_SET_BY_THE_SEARCH = ("episodes", "steps", "eval_every", "holdout", "use_test_set")
_WARM_UP_SHARE = 1 / 8
"""Of a run that is too short for its preset's warm-up. The paper's has it at 2,000 episodes."""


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
    arguments = dict(locals())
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
    with open_workplace(arguments, source) as place:
        place.check_preview(chosen)
        request = Request(method, chosen, preset, values, values)
        start = _start(place.planner, request, _begun(recorded, chosen))
        tuning = Tuning(start, search, place.planner, method, recorded)
        place.monitor.planned((tuning, place.resources))
        if dry_run:
            return TuningResult({})
        with place.resources.executor(tuning.jobs) as executor:
            place.monitor.stage("Tuning")
            outcome = tuning.run(place.provenance, place.resources, executor, place.monitor)
        if out is not None:
            _write_incumbent(tuning, outcome, place.store.root, loaded)
            write_tuning(tuning, outcome, place.store.root)
    for caveat in filter(None, (result.caveat() for result in outcome.results.values())):
        warnings.warn(caveat, stacklevel=3)
    place.monitor.concluded(outcome, outcome.errors)
    return outcome


def _begun(
    recorded: Mapping[str, Any] | None, benchmark: BenchmarkSettings
) -> list[StoredSettings]:
    """The settings that a journal's search started from."""
    if recorded is None or "learner" not in recorded:
        return []
    own = {key: value for key, value in recorded.items() if key in RunSettings.model_fields}
    return [StoredSettings(RunSettings.model_validate({**own, "benchmark": benchmark}))]


def _start(planner: Planner, request: Request, begun: Sequence[StoredSettings]) -> RunSettings:
    """The settings that are not searched. A Q-learner's warm-up must leave it time to learn."""
    start = planner.settle(request, [])
    if start.hyperparameters is None:
        return planner.settle(request, begun) if begun else start
    steps = planner.steps_of(start)
    is_too_long = start.hyperparameters.learning_starts > steps / 2
    if is_too_long and "learning_starts" not in request.overrides:
        shorter = start.hyperparameters.replace(learning_starts=max(1, int(_WARM_UP_SHARE * steps)))
        start = start.replace(hyperparameters=shorter)
    if any(each.settings.id != start.id for each in begun):
        start = planner.settle(request, begun)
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
