"""Refuses the usual mistakes in a command before the imports that take seconds.

So it has its own lists of what is built in, which a test holds equal to the registries. Whatever
it lets pass is checked in full later.
"""

from __future__ import annotations

import difflib
import glob
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from baselines.formats.files import shipped_name
from baselines.settings import presets
from baselines.settings.errors import unknown
from baselines.settings.hyperparameters import Hyperparameters

METHODS = (
    *("ddqn", "iql", "saql", "simsdqn", "vdn", "qmix", "saql-vdn", "saql-messages", "sadn"),
    *("ppo", "linear", "schedule", "static", "default", "random"),
)
RULES = {
    **dict.fromkeys(("piecewise-linear", "sigmoid", "onemax-ga", "moead"), ()),
    "cma-step": ("csa",),
    "de": ("shade",),
    "qp": ("osqp",),
}
"""By our benchmarks' names."""
FURTHER_SETTINGS = (
    *("episodes", "steps", "eval_every", "eval_episodes", "order", "bootstrap_truncated"),
    *("max_episode_steps", "holdout", "use_test_set", "bins", "common_episodes", "engine"),
    *("message_size", "head_width", "value_width", "anchored", "constant_share", "race_share"),
    *("learning_rate", "spread", "discount", "gae_lambda", "n_epochs", "ent_coef", "hidden"),
    *("rate", "clip", "groups", "pruning_share", "sees_all_inputs", "knots", "configurator"),
    *("most_trials", "evolution_share"),
)
"""Beside the hyperparameters: those of a run, and any built-in method's own."""
_LIKENESS_OF_A_TYPO = 0.8


def refuse_mistakes(
    methods: Sequence[str], benchmark: Mapping[str, Any], preset: str, settings: Mapping[str, Any]
) -> None:
    name = benchmark.get("name", "piecewise-linear")
    _check_benchmark(name)
    _check_files(benchmark)
    if not shipped_name(preset, presets.PRESETS):
        presets.read_settings_file(presets.preset_file(preset, [], name))
    spelled = [method.casefold().replace("_", "-") for method in methods]
    if name in RULES:
        known = [*METHODS, *RULES[name], *(f"{rule}-tuned" for rule in RULES[name])]
        for method, given in zip(spelled, methods, strict=True):
            if method not in known and ":" not in method:
                raise ValueError(unknown("learner", given, known) + ", or module:Class")
    if set(spelled) <= set(METHODS):
        _check_settings(settings)


def _check_benchmark(name: str) -> None:
    key = re.sub(r"[\W_]|benchmark$", "", name.casefold())
    ours = [each.replace("-", "") for each in RULES]
    is_foreign = re.search(r":|/|-v\d+$", name)
    is_close = difflib.get_close_matches(key, ours, cutoff=_LIKENESS_OF_A_TYPO)
    if is_close and key not in ours and not is_foreign:
        others = ", one of DACBench's, a Gymnasium id, or module:Class"
        raise ValueError(unknown("benchmark", name, RULES) + others)


def _check_files(benchmark: Mapping[str, Any]) -> None:
    for given in filter(None, map(benchmark.get, ("instances", "test_instances"))):
        for path in given.values() if isinstance(given, Mapping) else [given]:
            if not (Path(path).expanduser().exists() or glob.has_magic(str(path))):
                raise ValueError(f"there is no instance file at {path}")


def _check_settings(settings: Mapping[str, Any]) -> None:
    known = (*Hyperparameters.model_fields, *FURTHER_SETTINGS)
    for key in settings:
        if key not in known:
            raise ValueError(unknown("setting", key, known))
    given = {key: value for key, value in settings.items() if key not in FURTHER_SETTINGS}
    try:
        Hyperparameters(**{**presets.paper_settings("iql"), **given})
    except ValidationError as error:
        # Whether the settings fit together depends on the preset.
        if any(fault["loc"] for fault in error.errors()):
            raise
