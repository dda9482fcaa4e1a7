"""What a setting meant in the releases that did not store it. These values never change.

A new setting gets an entry here, with the value that does what earlier releases did. Stored runs
then go on as they were begun, and keep their ids.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from typing import Any

Content = dict[str, Any]

_RUN: Content = {
    "hyperparameters": None,
    "episodes": None,
    "steps": None,
    "eval_every": None,
    "eval_episodes": None,
    "order": "given",
    "bootstrap_truncated": None,
    "max_episode_steps": 1_000_000,
    "holdout": 0.0,
    "use_test_set": True,
    "bins": {},
    "common_episodes": False,
    "engine": "auto",
    "learner_settings": {},
}
_HYPERPARAMETERS: Content = {
    "end_e": 0.01,
    "exploration_fraction": 0.5,
    "exploration": "joint",
    "learning_starts": 2500,
    "replay_size": 2500,
    "update_every": 1,
    "lr_schedule": "constant",
    "standardise": False,
    "hide_previous_action": False,
    "width": 120,
    "n_step": 1,
    "reward_shift": 0.0,
    "reward_scale": 1.0,
    "n_envs": 1,
    "squash": False,
    "squash_rewards": True,
    "depth": 2,
    "activation": "relu",
    "layer_norm": False,
    "loss": "mse",
    "max_grad_norm": None,
    "optimiser": "adam",
    "weight_decay": 0.0,
    "input_sparsity": 0.0,
    "prioritised_replay": 0.0,
    "priority_correction": 0.4,
    "action_gap": 0.0,
}
_STAGES: Content = {"constant_share": 0.25, "race_share": 0.1, "spread": 0.15}
_STRATEGY: Content = {**_STAGES, "rate": 7.0, "clip": 1.0, "groups": 4, "follows_ridges": False}
_OWN: dict[str, Content] = {
    "saql-messages": {"message_size": 32, "head_width": 48},
    "sadn": {"value_width": 64, "anchored": True},
    "ppo": {
        **_STAGES,
        "learning_rate": 0.001,
        "discount": 0.99,
        "gae_lambda": 0.9,
        "n_epochs": 8,
        "ent_coef": 0.0,
        "hidden": 64,
    },
    "schedule": {**_STRATEGY, "knots": 5},
    "linear": {**_STRATEGY, "pruning_share": 0.0, "sees_all_inputs": False},
    "static": {
        "configurator": "auto",
        "most_trials": 600,
        "evolution_share": 0.0,
        "follows_ridges": False,
    },
    "tuned rule": {"evolution_share": 0.0, "follows_ridges": False},
}
_BASE_WITH_THE_SETTING = {"knots": "schedule", "groups": "linear", "most_trials": "static"}
_REAL_DEFAULTS_OF_0_4: Content = {
    "evolution_share": 0.6,
    "pruning_share": 0.08,
    "sees_all_inputs": True,
}
"""Release 0.4.0 declared the values in `_OWN`, and gave these to new runs."""
_UNUSED_HYPERPARAMETERS: Content = {
    "lr": 3.26799e-5,
    "batch_size": 63,
    "gamma": 0.914793,
    "start_e": 0.928929,
    "target_update_freq": 39,
    "tau": 0.125820,
}
"""The first releases stored IQL's with methods that have none. They are part of those ids."""


def _own(learner: str) -> Content:
    return _OWN.get("tuned rule" if learner.endswith("-tuned") else learner, {})


def _had_unused_hyperparameters(learner: str) -> bool:
    return learner in ("static", "random") or learner.startswith("outside/")


def completed(settings: Mapping[str, Any], declared: Mapping[str, Any] | None = None) -> Content:
    """State every setting. `declared` holds the method's defaults, where they were recorded."""
    learner = settings["learner"]
    whole = {**_RUN, **settings}
    if _had_unused_hyperparameters(learner):
        whole["hyperparameters"] = None
    if whole["hyperparameters"] is not None:
        whole["hyperparameters"] = {**_HYPERPARAMETERS, **whole["hyperparameters"]}
    whole["learner_settings"] = _unstated(learner, declared or {}) | whole["learner_settings"]
    return whole


def _unstated(learner: str, declared: Mapping[str, Any]) -> Content:
    """Give a method's own defaults. A user's method has those of the one that it derives from."""
    bases = (base for key, base in _BASE_WITH_THE_SETTING.items() if key in declared)
    base = next(bases, "") if "race_share" in declared or "configurator" in declared else ""
    return {**_own(base or learner), **declared}


def state_every_setting(content: Content) -> Content:
    """Migrate a run description, or the start of a `tune` journal, that left defaults out."""
    rest = {key: value for key, value in content.items() if key != "learner_defaults"}
    declared = content.get("learner_defaults", {})
    settings = content["settings"]
    defaults = _unstated(settings["learner"], declared)
    stated = settings.get("learner_settings", {})
    for key, value in _REAL_DEFAULTS_OF_0_4.items():
        if key in declared and key in stated:
            defaults[key] = value
    migrated = {"settings": completed(settings, declared), "method_defaults": defaults}
    return {**rest, **migrated, **_hidden_features(settings)}


def _hidden_features(settings: Mapping[str, Any]) -> Content:
    """Keep the inputs that a run on Luby hid under DACBench's wrong names for them."""
    benchmark = settings.get("benchmark") or {}
    is_luby = benchmark.get("name", "").casefold().startswith("luby")
    if not (is_luby and (settings.get("hyperparameters") or {}).get("hide_previous_action")):
        return {}
    was_named = benchmark.get("options", {}).get("hist_length", 5) == 5
    return {"hidden_features": [0, 2, 4] if was_named else []}


def state_every_exported_setting(content: Content) -> Content:
    if "series" not in content:
        return content
    series = [{**each, "settings": completed(each["settings"])} for each in content["series"]]
    return {**content, "series": series}


def run_id(settings: Mapping[str, Any]) -> str:
    """Hash a run's settings, so that the same settings have the same id in every release."""
    learner = settings["learner"]
    content = dict(settings)
    content["learner_settings"] = _without(settings["learner_settings"], _own(learner))
    if _had_unused_hyperparameters(learner):
        content["hyperparameters"] = _UNUSED_HYPERPARAMETERS
    elif settings["hyperparameters"] is not None:
        content["hyperparameters"] = _without(settings["hyperparameters"], _HYPERPARAMETERS)
    text = json.dumps(_without(content, _RUN), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _without(values: Mapping[str, Any], unstated: Mapping[str, Any]) -> Content:
    return {k: v for k, v in values.items() if k not in unstated or unstated[k] != v}
