"""Named settings, and putting a run's settings together from a preset and overrides."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from baselines.config import BenchmarkSettings, Hyperparameters, RunSettings
from baselines.files import DATA, read_toml, shipped_name
from baselines.learners import LEARNERS, Learner, get_learner
from baselines.learners.registry import learner_name
from baselines.messages import unknown

PRESETS = ("paper", "tuned")
DEFAULT_EPISODES = 10_000
RUN_KEYS = tuple(
    key
    for key in RunSettings.model_fields
    if key not in ("learner", "benchmark", "hyperparameters")
)

_PAPER_KEYS = ("lr", "batch_size", "gamma", "start_e", "target_update_freq", "tau")
# Table 2 of Bordne et al. (2024).
_PAPER = {
    "ddqn": (1.00762e-4, 220, 0.934989, 0.238236, 15, 0.261362),
    "iql": (3.26799e-5, 63, 0.914793, 0.928929, 39, 0.125820),
    "saql": (7.75901e-5, 67, 0.908612, 0.460737, 12, 0.619696),
    "simsdqn": (3.08554e-4, 105, 0.969631, 0.134137, 33, 0.476515),
}


def paper_preset(learner: str | type[Learner]) -> dict[str, Any]:
    source = get_learner(learner).paper_preset
    if source not in _PAPER:
        raise ValueError(unknown("paper_preset", source, _PAPER))
    return dict(zip(_PAPER_KEYS, _PAPER[source], strict=True))


def read_settings_file(path: Path) -> dict[str, Any]:
    """The flat settings of a TOML file, such as `candid tune` writes."""
    content = read_toml(path)
    if not content:
        raise ValueError(f"{path} holds no settings")
    try:
        _check_keys(content)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return content


def _tuned_file(learner: str | type[Learner], benchmark: str) -> Path:
    # A user's learner takes the settings of the built-in one that it derives from.
    names = [n for n in map(learner_name, type(get_learner(learner)).__mro__) if n in LEARNERS]
    files = {path.stem: path for path in sorted((DATA / "presets").glob("*.toml"))}
    for stem in [*(f"{benchmark}.{name}" for name in names), benchmark]:
        if stem in files:
            return files[stem]
    raise ValueError(
        f"there is no tuned preset for {learner_name(learner)} on {benchmark}; make one with "
        f"`candid tune`. These exist: {', '.join(files)}"
    )


def load_preset(
    preset: str | Path, learner: str | type[Learner], benchmark: str = "piecewise-linear"
) -> dict[str, Any]:
    """The flat settings of `paper`, `tuned` or a settings file, which adds to `paper`."""
    paper, preset = paper_preset(learner), shipped_name(preset, PRESETS) or preset
    if preset == "paper":
        return paper
    if preset != "tuned" and not Path(preset).is_file():
        raise ValueError(f"the preset is {str(preset)!r}; it must be paper, tuned or a TOML file")
    path = _tuned_file(learner, benchmark) if preset == "tuned" else Path(preset)
    return {**paper, **read_settings_file(path)}


def _check_keys(values: Mapping[str, Any]) -> None:
    known = (*Hyperparameters.model_fields, *RUN_KEYS)
    for key in values:
        if key not in known:
            raise ValueError(unknown("setting", key, known))


def make_settings(
    learner: str | type[Learner],
    benchmark: BenchmarkSettings | Mapping[str, Any] | str = "piecewise-linear",
    preset: str | Path = "paper",
    **overrides: Any,
) -> RunSettings:
    """A run's settings. `overrides` are hyperparameters and fields of `RunSettings`."""
    benchmark = BenchmarkSettings.model_validate(
        {"name": benchmark} if isinstance(benchmark, str) else benchmark
    )
    overrides = {key: value for key, value in overrides.items() if value is not None}
    _check_keys(overrides)
    values = load_preset(preset, learner, benchmark.name)
    if "episodes" in overrides or "steps" in overrides:
        for key in ("episodes", "steps", "eval_every"):
            values.pop(key, None)
    values.update(overrides)
    if "steps" not in values:
        values.setdefault("episodes", DEFAULT_EPISODES)
    run = {key: values.pop(key) for key in RUN_KEYS if key in values}
    return RunSettings(
        learner=learner_name(learner),
        benchmark=benchmark,
        hyperparameters=Hyperparameters(**values),
        **run,
    )
