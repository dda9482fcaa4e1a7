"""The names of methods, benchmarks and settings, for help texts and for quick errors."""

from __future__ import annotations

import difflib
import glob
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from baselines.settings.catalogue import ENTRIES, Entry, benchmark_rules, method_name
from baselines.settings.descriptions import HYPERPARAMETERS, RUN_SETTINGS, descriptions
from baselines.settings.errors import unknown

_LIKENESS_OF_A_TYPO = 0.8
# The fields of `RunSettings` that only hold the method, the benchmark and their settings.
_NOT_SETTINGS = {"learner", "benchmark", "hyperparameters", "learner_settings"}


def methods_help() -> str:
    q_learners = [name for name, entry in ENTRIES.items() if entry.is_q_learner]
    others = [name for name in ENTRIES if name not in q_learners]
    return (
        f"A Q-learner ({', '.join(q_learners)}), another method ({', '.join(others)}), one of the "
        "benchmark's rules (also as RULE-tuned), or module:Class."
    )


def refuse_typos(
    methods: Sequence[str], benchmark: Mapping[str, Any], preset: str, settings: Mapping[str, Any]
) -> None:
    """Refuse unknown names before the imports that take seconds.

    A user's own benchmark, method or rule can bring any name, so what involves one passes here.
    """
    from baselines.formats.files import shipped_name
    from baselines.settings import presets

    name = benchmark.get("name", "piecewise-linear")
    _refuse_a_near_miss(name)
    if not shipped_name(preset, presets.PRESETS):
        presets.read_settings_file(presets.preset_file(preset, [], name))
    if name in benchmark_rules():  # DACBench's benchmarks also take the names of its own files.
        _check_files(benchmark)
        rules = [rule + suffix for rule in benchmark_rules()[name] for suffix in ("", "-tuned")]
        methods = [each if ":" in each else method_name(each, rules) for each in methods]
    if settings and all(method in ENTRIES for method in methods):
        _check_settings([ENTRIES[method] for method in methods], settings)


def _refuse_a_near_miss(benchmark: str) -> None:
    """Refuse a name that is close to one of ours. Any other may be another package's."""
    key = re.sub(r"[\W_]|benchmark$", "", benchmark.casefold())
    ours = [name.replace("-", "") for name in benchmark_rules()]
    is_foreign = re.search(r":|/|-v\d+$", benchmark)
    is_close = difflib.get_close_matches(key, ours, cutoff=_LIKENESS_OF_A_TYPO)
    if is_close and key not in ours and not is_foreign:
        others = ", one of DACBench's, a Gymnasium id, or module:Class"
        raise ValueError(unknown("benchmark", benchmark, benchmark_rules()) + others)


def _check_files(benchmark: Mapping[str, Any]) -> None:
    for given in filter(None, map(benchmark.get, ("instances", "test_instances"))):
        for path in given.values() if isinstance(given, Mapping) else [given]:
            if not (Path(path).expanduser().exists() or glob.has_magic(str(path))):
                raise ValueError(f"there is no instance file at {path}")


def _check_settings(entries: Sequence[Entry], settings: Mapping[str, Any]) -> None:
    from pydantic import ValidationError

    from baselines.settings.hyperparameters import Hyperparameters
    from baselines.settings.presets import paper_settings

    homes = [RUN_SETTINGS, HYPERPARAMETERS, *(entry.home for entry in entries)]
    known = {key for home in homes for key in descriptions(home)} - _NOT_SETTINGS
    for key in settings:
        if key not in known:
            raise ValueError(unknown("setting", key, known))
    if any(entry.is_q_learner for entry in entries):
        given = {key: settings[key] for key in settings if key in Hyperparameters.model_fields}
        try:
            Hyperparameters(**{**paper_settings("iql"), **given})
        except ValidationError as error:
            # Whether the settings fit together depends on the preset.
            if any(fault["loc"] for fault in error.errors()):
                raise
