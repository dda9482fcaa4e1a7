"""Putting a run's settings together from a method, a preset and overrides."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from baselines.formats.files import shipped_name
from baselines.methods import old_requests
from baselines.methods.base import Method
from baselines.methods.registry import MethodSource, find_method
from baselines.problems.making import rules_of
from baselines.settings import own_settings, presets
from baselines.settings.config import BenchmarkSettings, RunSettings, as_benchmark
from baselines.settings.errors import differences, unknown

_LENGTH_KEYS = ("episodes", "steps", "eval_every")


def method_on(learner: MethodSource, benchmark: Any) -> Method:
    """The benchmark's rules are looked up only for a name that is no other method's."""
    is_name = isinstance(learner, str) and ":" not in learner
    return find_method(learner, rules_of(benchmark) if is_name else {})


def _keys(method: Method) -> tuple[str, ...]:
    return (*method.common_keys, *method.own_defaults())


def check_keys(values: Mapping[str, Any], learner: MethodSource) -> None:
    known = _keys(find_method(learner))
    for key in values:
        if key not in known:
            raise ValueError(unknown("setting", key, known))


def settings_for(
    learner: MethodSource, values: Mapping[str, Any], others: Sequence[MethodSource]
) -> dict[str, Any]:
    """Pick one method's values from those that were given to several.

    Bins are for those that need them, so that the rest search the true ranges.
    """
    method = find_method(learner)
    beside = list(map(find_method, others))
    foreign = {key for other in beside for key in _keys(other)} - {*_keys(method)}
    if not method.needs_bins and any(other.needs_bins for other in beside):
        foreign.add("bins")
    return {key: value for key, value in values.items() if key not in foreign}


def make_settings(
    learner: MethodSource,
    benchmark: BenchmarkSettings | Mapping[str, Any] | str = "piecewise-linear",
    preset: str | Path = "paper",
    **overrides: Any,
) -> RunSettings:
    """A run's settings. `overrides` are common settings, and the method's own."""
    benchmark = as_benchmark(benchmark)
    method = method_on(learner, benchmark)
    overrides = {key: value for key, value in overrides.items() if value is not None}
    check_keys(overrides, method)
    values = method.preset(preset, benchmark.preset_name)
    if "episodes" in overrides or "steps" in overrides:
        for key in _LENGTH_KEYS:
            values.pop(key, None)
    envs = values.get("n_envs")
    room = overrides.get("replay_size")
    if isinstance(envs, int) and isinstance(room, int) and 0 < room < envs:
        values["n_envs"] = 1  # A preset's envs give way to the replay that the user asks for.
    values.update(overrides)
    if "steps" not in values:
        values.setdefault("episodes", presets.DEFAULT_EPISODES)
    return method.run_settings(benchmark, values)


def with_values(
    settings: RunSettings, values: Mapping[str, Any], learner: MethodSource | None = None
) -> RunSettings:
    """A copy with some flat settings changed."""
    method = method_on(learner or settings.learner, settings.benchmark)
    check_keys(values, method)
    return method.run_settings(settings.benchmark, {**settings.flat(), **values})


@dataclass(frozen=True)
class StoredSettings:
    """Settings that a folder holds."""

    settings: RunSettings
    requests: Sequence[Any] = ()
    """The requests that have led to them."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """The method's own defaults when they were stored."""

    @classmethod
    def read(cls, description: Mapping[str, Any]) -> StoredSettings:
        settings = RunSettings.model_validate(description["settings"])
        return cls(
            settings, description.get("requests", ()), description.get("method_defaults", {})
        )


@dataclass(frozen=True)
class Request:
    """What a user asks for. A preset may mean other settings in a later release."""

    method: Method
    benchmark: BenchmarkSettings
    preset: str | Path
    overrides: Mapping[str, Any]
    """The overrides that the method gets."""
    all_overrides: Mapping[str, Any]
    """These overrides, and any that were meant for the other methods of the command."""

    @property
    def record(self) -> dict[str, Any]:
        given = {key: value for key, value in self.overrides.items() if value is not None}
        content = {"preset": shipped_name(self.preset, presets.PRESETS), "overrides": given}
        return to_jsonable_python(content, fallback=str)

    def settings(self) -> RunSettings:
        return make_settings(self.method, self.benchmark, self.preset, **self.overrides)

    def resumed(self, wanted: RunSettings, begun: Iterable[StoredSettings]) -> RunSettings:
        """Return `wanted`, unless a folder has begun the same request with other settings."""
        own = [
            each
            for each in begun
            if each.settings.learner == wanted.learner
            and each.settings.benchmark.identity() == wanted.benchmark.identity()
        ]
        if any(each.settings.id == wanted.id for each in own):
            return wanted
        matches = [
            each.settings.replace(benchmark=wanted.benchmark)
            for each in own
            if self._began(each, wanted)
        ]
        if not matches:
            self.method.warn_about(self.preset, self.benchmark.preset_name)
            return wanted
        stored = min(matches, key=lambda match: len(differences(match.flat(), wanted.flat())))
        warnings.warn(
            f"{wanted.learner} on {wanted.benchmark.label} goes on with the settings that it was "
            "begun with; a new folder gets the present ones: "
            + "; ".join(differences(stored.flat(), wanted.flat())),
            stacklevel=2,
        )
        return stored

    def _began(self, begun: StoredSettings, wanted: RunSettings) -> bool:
        """Tell whether the request stood for the stored settings when they were begun."""
        if self._has_edited_default(begun, wanted):
            return False
        if self.with_defaults_of(begun, wanted).id == begun.settings.id:
            return True
        if not begun.requests:
            return old_requests.may_have_begun(self, begun)
        # A settings file may have been edited, and a record lacks the bins of other methods.
        has_others_bins = "bins" in self.all_overrides.keys() - self.overrides.keys()
        if not self.record["preset"] or (has_others_bins and begun.settings.bins != wanted.bins):
            return False
        return self.record in begun.requests

    def _has_edited_default(self, begun: StoredSettings, wanted: RunSettings) -> bool:
        """Tell whether the user has edited a default of their class, to ask for another value."""
        users = own_settings.users_defaults(getattr(self.method, "learner", type(self.method)))
        stored = begun.settings.learner_settings
        return any(stored[key] != wanted.learner_settings.get(key) for key in users.keys() & stored)

    def with_defaults_of(self, begun: StoredSettings, settings: RunSettings) -> RunSettings:
        """Put the stored defaults in place of today's, where the request leaves a setting open."""
        asked = {
            *self.record["overrides"],
            *self.method.preset(self.preset, self.benchmark.preset_name),
        }
        today = self.method.own_defaults()
        own = {}
        for key, value in settings.learner_settings.items():
            if key in begun.settings.learner_settings:
                own[key] = value if key in asked else begun.defaults.get(key, value)
            elif value != today[key]:  # The method has gained this setting since.
                own[key] = value
        return settings.replace(learner_settings=own)
