"""Frozen, validated settings. A run's id is a hash of them."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from baselines.messages import unknown

Share = Annotated[float, Field(ge=0, le=1)]

OWN_BENCHMARKS: dict[str, tuple[str, dict[str, Any]]] = {
    "piecewise-linear": (
        "PiecewiseLinearBenchmark",
        {"dim": 5, "n_actions": 3, "importance_decay": 0.5, "importances": None},
    ),
    "sigmoid": ("SigmoidBenchmark", {"dim": 5, "n_actions": 3}),
    "onemax-ga": ("OneMaxGABenchmark", {"size": 100}),
}
"""By name: the class, and the settings that it takes with their defaults."""


def name_key(name: str) -> str:
    """What the spellings `piecewise-linear` and `PiecewiseLinearBenchmark` have in common."""
    return "".join(filter(str.isalnum, name.casefold())).removesuffix("benchmark")


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(unknown("key", str(key), cls.model_fields))
        return data

    @field_validator(
        "exploration", "lr_schedule", "reward_shift", "order", mode="before", check_fields=False
    )
    @classmethod
    def _spell_words_one_way(cls, value: Any) -> Any:
        return value.strip().casefold().replace("_", "-") if isinstance(value, str) else value

    def replace(self, **changes: Any) -> Any:
        """A validated copy with some settings changed."""
        return self.model_validate({**self.model_dump(), **changes})


class Hyperparameters(Settings):
    """The first six are the paper's; the rest default to the paper's behaviour.

    Ids leave out settings at their default, so a default must never change.
    """

    lr: Annotated[float, Field(gt=0)]
    batch_size: PositiveInt
    gamma: Share
    start_e: Share
    target_update_freq: PositiveInt
    tau: Annotated[float, Field(gt=0, le=1)]

    end_e: Share = 0.01
    exploration_fraction: Annotated[float, Field(gt=0, le=1)] = 0.5
    exploration: Literal["joint", "per-dimension"] = "joint"
    learning_starts: PositiveInt = 2500
    replay_size: PositiveInt = 2500
    update_every: PositiveInt = 1
    lr_schedule: Literal["constant", "linear"] = "constant"
    standardise: bool = False
    hide_previous_action: bool = False
    width: Annotated[int, Field(ge=2)] = 120
    n_step: PositiveInt = 1
    reward_shift: float | Literal["auto"] = 0.0
    reward_scale: Annotated[float, Field(gt=0)] = 1.0

    @model_validator(mode="after")
    def _check_window(self) -> Hyperparameters:
        if self.n_step > self.replay_size:
            raise ValueError(f"n_step is {self.n_step}; it must be at most replay_size")
        return self

    @property
    def hidden(self) -> tuple[int, int]:
        """The hidden layers, in the paper's proportion of 120 to 84."""
        return self.width, round(0.7 * self.width)


class InstanceFile(Settings):
    """An instance file. Its content identifies a run, not its path."""

    path: str
    sha256: str

    @classmethod
    def at(cls, path: str | Path) -> InstanceFile:
        path = Path(path).expanduser().resolve()
        if not path.is_file():
            raise ValueError(f"there is no instance file at {path}")
        digest = hashlib.sha256()
        with path.open("rb") as file:
            while block := file.read(2**20):
                digest.update(block)
        return cls(path=str(path), sha256=digest.hexdigest())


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
    options: dict[str, Any] = {}
    """Further keys of a benchmark's config, or arguments of an env's class."""

    @field_validator("instances", "test_instances", mode="before")
    @classmethod
    def _fingerprint(cls, value: Any) -> Any:
        return InstanceFile.at(value) if isinstance(value, str | Path) else value

    @model_validator(mode="before")
    @classmethod
    def _spell_one_way(cls, data: Any) -> Any:
        """Fill in our benchmarks' defaults, so that equal settings have equal ids."""
        if not isinstance(data, dict):
            return data
        data = {key: value for key, value in data.items() if value is not None}
        name = str(data.get("name", "piecewise-linear"))
        own = next((known for known in OWN_BENCHMARKS if name_key(known) == name_key(name)), None)
        defaults: dict[str, Any] = dict(OWN_BENCHMARKS[own][1]) if own else {"dim": None}
        for key in ("dim", "n_actions", "importance_decay", "importances", "size"):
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
        return {**defaults, **data, "name": own or name}

    def identity(self) -> dict[str, Any]:
        content = self.model_dump(mode="json", exclude_defaults=True)
        for key in ("instances", "test_instances"):
            content.get(key, {}).pop("path", None)
        return {"name": self.name, **content}

    @property
    def label(self) -> str:
        """A short description that differs wherever the settings do."""
        parts = [self.name + (f" {self.dim}D" if self.dim else "")]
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
        for split, file in (("train", self.instances), ("test", self.test_instances)):
            if file:
                parts.append(f"{split}={Path(file.path).name}@{file.sha256[:6]}")
        return ", ".join(parts)


class RunSettings(Settings):
    """Everything but the seed that decides a run's result."""

    learner: str
    hyperparameters: Hyperparameters
    benchmark: BenchmarkSettings = BenchmarkSettings()
    episodes: PositiveInt | None = None
    steps: PositiveInt | None = None
    eval_every: PositiveInt | None = None
    """In the budget's unit. By default every 100 episodes, or 20 times in a budget of steps."""
    eval_episodes: PositiveInt | None = None
    """The least number of episodes in an evaluation. Every instance is played equally often."""
    order: Literal["given", "reversed", "auto"] | tuple[NonNegativeInt, ...] = "given"
    bootstrap_truncated: bool | None = None
    """Whether a truncated episode's last step bootstraps. By default, as suits the env."""
    max_episode_steps: PositiveInt = 1_000_000
    holdout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The share of the training instances that is set aside as the split `validation`."""
    use_test_set: bool = True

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

    def identity(self) -> dict[str, Any]:
        content = self.model_dump(mode="json", exclude_defaults=True)
        return {**content, "benchmark": self.benchmark.identity()}

    @property
    def id(self) -> str:
        return hashlib.sha256(json.dumps(self.identity(), sort_keys=True).encode()).hexdigest()[:12]
