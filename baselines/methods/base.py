"""What a method is to those who plan, run and report it."""

from __future__ import annotations

import copy
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from ConfigSpace import ConfigurationSpace

from baselines.formats import fingerprints
from baselines.formats.files import shipped_name
from baselines.methods.training import Training
from baselines.problems.problem import Problem
from baselines.settings import own_settings, presets
from baselines.settings.config import RUN_KEYS, BenchmarkSettings, RunSettings
from baselines.settings.rungs import Rung
from dacbench_candid.ranges import ranges_as_space

_ONLY_FOR_Q_LEARNERS = ("order", "engine")


@dataclass(frozen=True)
class EnvProfile:
    """What a few random episodes have shown, and where the runs will be made."""

    episode_length: float
    step_seconds: float
    device: str = "cpu"
    here: bool = True
    """Whether that is on this machine."""


@dataclass(frozen=True)
class Cost:
    """What one seed is expected to need."""

    seconds: float
    memory: int = 0
    stack: int = 1
    """How many seeds should be made together."""


class Method(ABC):
    """An annotated attribute with a plain default, such as `rate: float = 0.1`, is a setting."""

    rung: ClassVar[Rung] = Rung.OTHER
    common_keys: ClassVar[Collection[str]] = RUN_KEYS
    """The settings that it takes besides its own."""
    needs_bins: ClassVar[bool] = False
    plays_formulas: ClassVar[bool] = False
    spreads_episodes: ClassVar[bool] = False
    """Whether one seed's episodes can be played by several workers."""
    seconds_a_step: ClassVar[float] = 1e-5
    """The method's own time for a step, beside the env's. It serves to estimate a run's time."""
    search_space: ClassVar[Mapping[str, Any]] = {}
    """What `candid tune` searches: a setting's range as (low, high), or a list of its choices."""

    name = ""
    """The name under which its runs are stored. The registry sets it."""

    def own_defaults(self) -> dict[str, Any]:
        """Return the method's own settings, with the values that it has unless others are given."""
        return own_settings.own_values(self)

    def fingerprint(self) -> fingerprints.Fingerprint:
        """Digest the method's code, if that is a user's."""
        return fingerprints.of_code(self, "the method")

    def configured(self, settings: RunSettings) -> Any:
        """A copy whose attributes have the run's values."""
        values = own_settings.validated(type(self), settings.learner_settings)
        method = copy.copy(self)
        vars(method).update({key: getattr(values, key) for key in settings.learner_settings})
        return method

    def preset(self, preset: str | Path, benchmark: str) -> dict[str, Any]:
        """The flat settings that it takes from a preset. Others' settings are passed over."""
        preset = shipped_name(preset, presets.PRESETS) or preset
        if preset == "paper":
            return {}
        # A searched preset gives its length and its evaluation.
        content = presets.read_settings_file(
            presets.preset_file(preset, [self.name, "iql"], benchmark)
        )
        is_shipped = preset in presets.PRESETS
        keys = {*RUN_KEYS, *(() if is_shipped else self.own_defaults())}
        return {key: content[key] for key in content if key in keys}

    def run_settings(self, benchmark: BenchmarkSettings, values: Mapping[str, Any]) -> RunSettings:
        """Make a run's settings from flat ones, whose keys have been checked."""
        unused = (*_ONLY_FOR_Q_LEARNERS, *["eval_every"] * self.rung.is_reference)
        shared = {key: values[key] for key in RUN_KEYS if key in values and key not in unused}
        own = {key: values.get(key, default) for key, default in self.own_defaults().items()}
        return RunSettings(
            learner=self.name,
            benchmark=benchmark,
            learner_settings=own_settings.completed(type(self), own),
            **{**shared, "common_episodes": True},
        )

    def implied_bins(self, preset: str | Path) -> Mapping[str, Any] | None:
        """Return the rule, such as {"levels": [5]}, for continuous parameters without `bins`."""
        return {"levels": [5]} if self.needs_bins and preset == "auto" else None

    def warn_about(self, preset: str | Path, benchmark: str) -> None:  # noqa: B027
        """Say where a preset is not what its name promises."""

    def tuning_space(self) -> ConfigurationSpace:
        """What `candid tune` searches by default."""
        if not self.search_space:
            if own := ", ".join(self.own_defaults()):
                raise ValueError(
                    f"{self.name} has no ranges to search. Give --space, or give its class a "
                    f'search_space such as {{"name": (0.01, 1.0)}}; its settings are {own}'
                )
            raise ValueError(f"{self.name} has no settings to tune")
        return ranges_as_space(self.search_space)

    def baseline_settings(self, start: RunSettings) -> tuple[str, RunSettings]:
        """What a tuned setting is measured against, with its label."""
        return "defaults", start.replace(learner_settings=self.own_defaults())

    def check(self, settings: RunSettings, problem: Problem, profile: EnvProfile) -> Cost:
        """Raises ValueError for a run that could not start."""
        steps = settings.steps or settings.budget * profile.episode_length
        return Cost(1 + steps * (profile.step_seconds + self.seconds_a_step))

    def prepare(self, settings: RunSettings, problem: Problem) -> dict[str, Any]:
        """What is worked out once for all seeds, and stored with the settings."""
        return {}

    @abstractmethod
    def start(
        self,
        settings: RunSettings,
        seeds: Sequence[int],
        problem: Problem,
        device: str,
        prepared: Mapping[str, Any],
    ) -> Training: ...


def check_device_name(device: str) -> None:
    if not re.fullmatch(r"cpu|cuda(:\d+)?", device):
        raise ValueError(f"the device is {device!r}; it must be cpu or cuda, or such as cuda:1")
