"""Frozen, validated settings. A run's id is a hash of them."""

from __future__ import annotations

import glob
import hashlib
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from baselines.formats.files import file_digest
from baselines.formats.instance_lists import file_instance, read_instances
from baselines.formats.old_settings import run_id
from baselines.formats.text import content_lines, decode
from baselines.settings.base import Settings
from baselines.settings.bins import read_bins
from baselines.settings.dacbench_imports import name_key, registry
from baselines.settings.hyperparameters import Hyperparameters
from dacbench_candid.upstream.files import find_file

OUTSIDE = "outside/"
PROGRAM = "program"
LIVE = "live/"
"""Begins the name of a benchmark that was given as an object or a function."""
_NAMED = ("dim", "n_actions", "importance_decay", "importances", "size")


def _lists_files(path: Path) -> bool:
    """Whether the first of its lines is a path. A table of numbers may be long, and is not read."""
    with path.open("rb") as file:
        head = file.read(100_000)
    try:
        lines = content_lines(decode(head.rpartition(b"\n")[0] or head))[:1]
    except ValueError:
        return False
    return any(file_instance(line, str(path.parent)) for _, line in lines)


class InstanceFile(Settings):
    """An instance file. Its content identifies a run, not its path."""

    path: str
    sha256: str

    @classmethod
    def at(cls, path: str | Path) -> InstanceFile:
        """A file; or a folder, a pattern or a list of files, with all that they hold."""
        path = Path(path).expanduser().resolve()
        if not (path.exists() or glob.has_magic(str(path))):
            raise ValueError(f"there is no instance file at {path}")
        digests = [file_digest(path)] if path.is_file() else []
        if not digests or _lists_files(path):
            files = (Path(instance.path) for instance in read_instances(path))
            digests += [file_digest(file) for file in files if file.is_file()]
        whole = hashlib.sha256(" ".join(digests).encode()).hexdigest()
        return cls(path=str(path), sha256=digests[0] if len(digests) == 1 else whole)

    def unchanged_path(self) -> str:
        if InstanceFile.at(self.path) != self:
            raise ValueError(f"{self.path} has changed since this run was planned")
        return self.path


class BenchmarkSettings(Settings):
    """`name` is one of ours, a DACBench benchmark, a Gymnasium id or `module:Class`."""

    name: str = "piecewise-linear"
    dim: PositiveInt | None = None
    n_actions: int | tuple[int, ...] | None = None
    importance_decay: float | None = None
    importances: tuple[float, ...] | None = None
    size: int | tuple[int, ...] | None = None
    instances: InstanceFile | None = None
    test_instances: InstanceFile | None = None
    test_sets: dict[str, InstanceFile] = {}  # noqa: RUF012
    """Several test sets, by name, in place of `test_instances`."""
    command: str | None = None
    """A program that speaks the line protocol, in place of a name. It needs a `space`."""
    space: InstanceFile | None = None
    options: dict[str, Any] = {}  # noqa: RUF012
    """Further keys of a benchmark's config, or arguments of an env's class."""

    @field_validator("instances", "test_instances", "space", mode="before")
    @classmethod
    def _fingerprint(cls, value: Any) -> Any:
        return InstanceFile.at(value) if isinstance(value, str | Path) else value

    @field_validator("test_sets", mode="before")
    @classmethod
    def _fingerprint_each(cls, sets: Any) -> Any:
        for name in sets:
            if name in ("train", "validation") or not re.fullmatch(r"[\w.-]+", name):
                raise ValueError(f"a test set cannot be called {name!r}")
        return {name: cls._fingerprint(file) for name, file in sets.items()}

    @field_validator("options")
    @classmethod
    def _refuse_nan(cls, options: dict[str, Any]) -> dict[str, Any]:
        for key, value in options.items():
            if isinstance(value, float) and math.isnan(value):
                raise ValueError(f"{key} is nan; it must be a number")
        return options

    @model_validator(mode="before")
    @classmethod
    def _spell_one_way(cls, data: Any) -> Any:
        """Fill in our benchmarks' defaults, so that equal settings have equal ids."""
        if not isinstance(data, dict):
            return data
        data = {key: value for key, value in data.items() if value is not None}
        if ("command" in data) != ("space" in data):
            raise ValueError("a program needs both --command and --space")
        if "command" in data and data.setdefault("name", PROGRAM) != PROGRAM:
            raise ValueError("give --benchmark or --command, not both")
        tests = data.get("test_instances")
        if isinstance(tests, Mapping) and "sha256" not in tests:
            data["test_sets"] = data.pop("test_instances")
        name = str(data.get("name", "piecewise-linear"))
        for key in ("instances", "test_instances"):
            if isinstance(data.get(key), str | Path):
                data[key] = find_file(name, data[key])
        own = registry.find(name)
        defaults: dict[str, Any] = dict(own.settings) if own else {"dim": None}
        if name_key(name) == "theory":
            defaults["size"] = None
        for key in _NAMED:
            if key in data and key not in defaults:
                raise ValueError(f"{name} has no setting {key}")
        if "importances" in data:
            if "importance_decay" in data:
                raise ValueError("give importance_decay or importances, not both")
            defaults["importance_decay"] = None
        for key in ("importances", "n_actions"):
            if isinstance(data.get(key), list | tuple):
                defaults["dim"] = len(data[key])
        counts = data.get("n_actions")
        if isinstance(counts, list | tuple) and counts == counts[:1] * data.get("dim", len(counts)):
            data["n_actions"] = counts[0] if counts else counts
        return {**defaults, **data, "name": own.name if own else name}

    @property
    def key(self) -> str:
        """What all spellings of the name have in common."""
        return self.name if ":" in self.name else name_key(self.name)

    @property
    def is_live(self) -> bool:
        """Whether it was given as an object or a function, so that its name cannot make it."""
        return self.name.startswith(LIVE)

    @property
    def preset_name(self) -> str:
        """The name under which its presets are looked up."""
        own = registry.find(self.name.removeprefix(LIVE))
        return own.name if own else self.name.removeprefix(LIVE)

    def identity(self) -> dict[str, Any]:
        content = self.model_dump(mode="json", exclude_defaults=True)
        files = [content.get(key, {}) for key in ("instances", "test_instances", "space")]
        for file in (*files, *content.get("test_sets", {}).values()):
            file.pop("path", None)
        return {"name": self.name, **content}

    @property
    def label(self) -> str:
        """A short description that differs wherever the settings do."""
        if self.is_live:
            return f"{self.name.removeprefix(LIVE)} (live)"
        parts = [self.command or self.name + (f" {self.dim}D" if self.dim else "")]
        for symbol, value in (
            ("n", self.n_actions),
            ("λ", self.importance_decay),
            ("w", self.importances),
            ("size", self.size),
            *self.options.items(),
        ):
            if value is not None:
                text = "/".join(map(str, value)) if isinstance(value, tuple) else value
                parts.append(f"{symbol}={text}")
        files = {"space": self.space, "train": self.instances, "test": self.test_instances}
        for split, file in {**files, **self.test_sets}.items():
            if file:
                parts.append(f"{split}={Path(file.path).name}@{file.sha256[:6]}")
        return ", ".join(parts)


class RunSettings(Settings):
    """Everything but the seed that decides a run's result."""

    learner: str
    """The method's name."""
    hyperparameters: Hyperparameters = None  # type: ignore[assignment]
    """The settings that all Q-learners have. For any other method this is None."""
    benchmark: BenchmarkSettings = BenchmarkSettings()
    episodes: PositiveInt | None = None
    """The length of a run, in training episodes."""
    steps: PositiveInt | None = None
    """The length of a run in env steps, in place of `episodes`."""
    eval_every: PositiveInt | None = None
    """The episodes or steps between evaluations. By default that is 100 episodes, or a twentieth
    of the steps."""
    eval_episodes: PositiveInt | None = None
    """The least number of episodes in an evaluation. Every instance is played equally often."""
    order: Literal["given", "reversed", "auto"] | tuple[NonNegativeInt, ...] = "given"
    """The order in which a Q-learner chooses the dimensions: given, reversed, a list of their
    numbers, or auto, which measures their importance and puts the most important first."""
    bootstrap_truncated: bool | None = None
    """Whether a truncated episode's last step counts the value of the next state. By default it
    does in Gymnasium's envs, and not in DACBench's, where truncation is the natural end."""
    max_episode_steps: PositiveInt = 1_000_000
    """The number of steps after which an episode is cut off."""
    holdout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The share of the training instances that is set aside as the split `validation`."""
    use_test_set: bool = True
    """Whether evaluations also play the test instances."""
    bins: dict[str, dict[str, Any]] = {}  # noqa: RUF012
    """How continuous parameters become choices: 5 for five values, 5x3 for three steps that each
    split the remaining interval into five, or x=0.1,0.5 for values of your own."""
    common_episodes: bool = False
    """Whether every evaluation plays the episodes that `evaluate` plays for this seed."""
    engine: Literal["auto", "stacked", "autograd"] = "auto"
    """What computes a Q-learner's updates: autograd is plain torch, stacked is its fast twin, and
    auto picks the fastest that supports the learner and its settings."""
    learner_settings: dict[str, Any] = {}  # noqa: RUF012
    """All of the method's own settings."""

    @model_validator(mode="before")
    @classmethod
    def _allow_no_hyperparameters(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {k: v for k, v in data.items() if k != "hyperparameters" or v is not None}

    @field_validator("bins", mode="before")
    @classmethod
    def _read_bins(cls, value: Any) -> Any:
        return read_bins(value)

    @model_validator(mode="after")
    def _check_budget(self) -> RunSettings:
        if (self.episodes is None) == (self.steps is None):
            raise ValueError("give the run's length as episodes or as steps, not both")
        return self

    @property
    def budget(self) -> int:
        return self.steps or self.episodes or 0

    @property
    def unit(self) -> str:
        return "step" if self.steps else "episode"

    @property
    def evaluation_interval(self) -> int:
        return self.eval_every or (max(1, self.steps // 20) if self.steps else 100)

    @property
    def is_outside(self) -> bool:
        """Whether this stands for someone else's method, of which we hold only scores."""
        return self.learner.startswith(OUTSIDE)

    def flat(self) -> dict[str, Any]:
        """Return the method's own settings, and the common ones that are not at their default.

        The keys are those of `--set` and of settings files.
        """
        content = self.model_dump(
            mode="json", exclude={"learner", "benchmark"}, exclude_defaults=True
        )
        hyperparameters = content.pop("hyperparameters", {})
        own = content.pop("learner_settings", {})
        return {**hyperparameters, **own, **content}

    def identity(self) -> dict[str, Any]:
        """Return every setting, with instance files by their content alone."""
        return {**self.model_dump(mode="json"), "benchmark": self.benchmark.identity()}

    @property
    def id(self) -> str:
        return run_id(self.identity())


RUN_KEYS = tuple(
    key
    for key in RunSettings.model_fields
    if key not in ("learner", "benchmark", "hyperparameters", "learner_settings")
)
COMMON_KEYS = (*Hyperparameters.model_fields, *RUN_KEYS)
"""The settings that every learner has."""


def as_benchmark(benchmark: BenchmarkSettings | Mapping[str, Any] | str) -> BenchmarkSettings:
    if isinstance(benchmark, BenchmarkSettings):
        return benchmark
    given = {"name": benchmark} if isinstance(benchmark, str) else dict(benchmark)
    return BenchmarkSettings.model_validate(given)
