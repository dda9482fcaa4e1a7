"""The settings that a search of `tune` starts from, as its journal stores them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from baselines.formats.old_settings import state_every_setting
from baselines.methods.base import Method
from baselines.methods.settings import StoredSettings
from baselines.settings.config import BenchmarkSettings, RunSettings

_DEFAULTS = ("method_defaults", "learner_defaults")


def read_start(
    recorded: Mapping[str, Any] | None, benchmark: BenchmarkSettings
) -> list[StoredSettings]:
    """Read the start from a journal's settings. The list is empty if there is none."""
    if not recorded or "learner" not in recorded:
        return []
    own = {key: value for key, value in recorded.items() if key in RunSettings.model_fields}
    description = {**recorded, "settings": {**own, "benchmark": {}}, "requests": ()}
    if "method_defaults" not in recorded:
        description = state_every_setting(description)
    description["settings"]["benchmark"] = benchmark
    return [StoredSettings.read(description)]


def describe_start(
    start: RunSettings, method: Method, recorded: Mapping[str, Any] | None
) -> dict[str, Any]:
    """Describe the start for a journal's settings. A begun journal keeps its own spelling."""
    if recorded and any(
        each.settings.id == start.id for each in read_start(recorded, start.benchmark)
    ):
        keys = (*RunSettings.model_fields, *_DEFAULTS)
        stored = {key: recorded[key] for key in keys if key in recorded}
        return {**stored, "benchmark": start.benchmark.identity()}
    return {**start.identity(), "method_defaults": method.own_defaults()}
