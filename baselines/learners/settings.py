"""Putting a run's settings together from a learner, a preset and overrides."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from baselines.formats.files import shipped_name
from baselines.learners import own_settings
from baselines.learners.base import Learner
from baselines.learners.registry import LEARNERS, REFERENCES, learner_class, learner_name
from baselines.settings import presets
from baselines.settings.config import (
    COMMON_KEYS,
    RUN_KEYS,
    BenchmarkSettings,
    Hyperparameters,
    RunSettings,
    as_benchmark,
)
from baselines.settings.messages import unknown

LearnerSource = str | type[Learner]


def _class_of(learner: LearnerSource) -> type[Learner]:
    return Learner if learner_name(learner) in REFERENCES else learner_class(learner)


def own_defaults(learner: LearnerSource) -> dict[str, Any]:
    """The learner's own settings, as its class has them."""
    return own_settings.own_defaults(_class_of(learner))


def paper_preset(learner: LearnerSource) -> dict[str, Any]:
    return presets.paper_settings(_class_of(learner).paper_preset)


def _lineage(learner: LearnerSource) -> list[str]:
    """A learner takes the settings of the built-in one that it derives from."""
    name = learner_name(learner)
    if name in REFERENCES:
        return [name, "iql"]  # For its length and its evaluation.
    return [name, *(n for n in map(learner_name, _class_of(learner).__mro__) if n in LEARNERS)]


def load_preset(
    preset: str | Path, learner: LearnerSource, benchmark: str = "piecewise-linear"
) -> dict[str, Any]:
    """The flat settings of `paper`, or of `tuned`, `auto` or a file, which add to `paper`."""
    paper, preset = paper_preset(learner), shipped_name(preset, presets.PRESETS) or preset
    if preset == "paper":
        return paper
    path = presets.preset_file(preset, _lineage(learner), benchmark)
    content = presets.read_settings_file(path)
    try:
        if learner_name(learner) not in REFERENCES:
            check_keys(content, learner)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return {**paper, **content}


def preset_to_use(
    preset: str | Path,
    learner: LearnerSource,
    benchmark: BenchmarkSettings,
    overrides: Mapping[str, Any],
    is_begun: Callable[[RunSettings], bool],
) -> str | Path:
    """The preset; or the earlier `tuned`, if that is what a folder has begun this run with."""
    if (shipped_name(preset, presets.PRESETS) or preset) != "tuned":
        return preset
    lineage = _lineage(learner)
    now = presets.preset_file("tuned", lineage, benchmark.name)
    first = presets.first_tuned_file(lineage, benchmark.name)

    def is_begun_with(path: Path) -> bool:
        return is_begun(make_settings(learner, benchmark, path, **overrides))

    if first and first != now and is_begun_with(first) and not is_begun_with(now):
        warnings.warn(
            f"{lineage[0]} on {benchmark.name} goes on with the earlier tuned preset that it was "
            "begun with; a new folder gets the present one",
            stacklevel=2,
        )
        return first
    _warn_unless_searched(lineage, benchmark.name, now)
    return preset


def _warn_unless_searched(lineage: list[str], benchmark: str, path: Path) -> None:
    name = lineage[0]
    built_in = next((each for each in lineage if each in LEARNERS), name)
    if name not in REFERENCES and not presets.was_searched(built_in, benchmark):
        warnings.warn(
            f"no settings were searched for {name} on {benchmark}, so tuned gives those of "
            f"{path.name}; consider the preset auto, or `candid tune`",
            stacklevel=3,
        )


def check_keys(values: Mapping[str, Any], learner: LearnerSource) -> None:
    known = (*COMMON_KEYS, *own_defaults(learner))
    for key in values:
        if key not in known:
            raise ValueError(unknown("setting", key, known))


def settings_for(
    learner: LearnerSource, values: Mapping[str, Any], others: list[LearnerSource]
) -> dict[str, Any]:
    """Of the values given to several learners, all but those that are only the others' own."""
    foreign = {key for other in others for key in own_defaults(other)} - {*own_defaults(learner)}
    return {key: value for key, value in values.items() if key not in foreign}


def make_settings(
    learner: LearnerSource,
    benchmark: BenchmarkSettings | Mapping[str, Any] | str = "piecewise-linear",
    preset: str | Path = "paper",
    **overrides: Any,
) -> RunSettings:
    """A run's settings. `overrides` are common settings, and the learner's own."""
    benchmark = as_benchmark(benchmark)
    overrides = {key: value for key, value in overrides.items() if value is not None}
    check_keys(overrides, learner)
    values = load_preset(preset, learner, benchmark.name)
    if "episodes" in overrides or "steps" in overrides:
        for key in ("episodes", "steps", "eval_every"):
            values.pop(key, None)
    envs, room = values.get("n_envs"), overrides.get("replay_size")
    if isinstance(envs, int) and isinstance(room, int) and 0 < room < envs:
        values["n_envs"] = 1  # A preset's envs give way to the replay that the user asks for.
    values.update(overrides)
    if "steps" not in values:
        values.setdefault("episodes", presets.DEFAULT_EPISODES)
    if learner_name(learner) in REFERENCES:
        # They learn nothing, so only the run's length and its evaluation are theirs.
        kept = values.keys() & {*RUN_KEYS} - {"eval_every", "order", "engine"}
        values = {**paper_preset(learner), **{key: values[key] for key in kept}}
        values["common_episodes"] = True
    return _from_flat(learner, benchmark, values)


def with_values(
    settings: RunSettings, values: Mapping[str, Any], learner: LearnerSource | None = None
) -> RunSettings:
    """A copy with some flat settings changed."""
    learner = learner or settings.learner
    check_keys(values, learner)
    return _from_flat(learner, settings.benchmark, {**settings.flat(), **values})


def _from_flat(
    learner: LearnerSource, benchmark: BenchmarkSettings, values: Mapping[str, Any]
) -> RunSettings:
    common = Hyperparameters.model_fields
    own = {key: value for key, value in values.items() if key not in COMMON_KEYS}
    return RunSettings(
        learner=learner_name(learner),
        benchmark=benchmark,
        hyperparameters=Hyperparameters(**{k: v for k, v in values.items() if k in common}),
        learner_settings=own_settings.changed(_class_of(learner), own),
        **{key: value for key, value in values.items() if key in RUN_KEYS},
    )
