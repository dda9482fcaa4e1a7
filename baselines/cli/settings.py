"""Tables of settings, with name, default and meaning. `--help` and the manual both show them."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from typer.core import TyperCommand

from baselines.cli.console import guarded
from baselines.settings.catalogue import ENTRIES, spelled
from baselines.settings.descriptions import class_descriptions

if TYPE_CHECKING:
    from baselines.methods.base import Method


class Setting(NamedTuple):
    name: str
    default: str
    meaning: str


def run_settings() -> list[Setting]:
    """Return the settings that every method has."""
    from baselines.settings.config import RUN_KEYS, RunSettings

    defaults = {key: RunSettings.model_fields[key].default for key in RUN_KEYS}
    return _table(RunSettings, defaults)


def hyperparameters(preset: Mapping[str, Any]) -> list[Setting]:
    """Return the settings of every Q-learner. `preset` has those that have no default."""
    from baselines.settings.hyperparameters import Hyperparameters

    fields = Hyperparameters.model_fields
    return _table(Hyperparameters, {key: preset.get(key, fields[key].default) for key in fields})


def own_settings(method: Method) -> list[Setting]:
    """Return the settings that a method declares itself, or that its Q-learner does."""
    return _table(getattr(method, "learner", type(method)), method.own_defaults())


def _table(cls: type, defaults: Mapping[str, Any]) -> list[Setting]:
    meanings = class_descriptions(cls)
    return [Setting(key, _as_typed(defaults[key]), meanings.get(key, "")) for key in defaults]


def _as_typed(value: Any) -> str:
    """Write a value as `--set` takes it."""
    if value is None or value == {}:
        return "not set"
    return value if isinstance(value, str) else json.dumps(value)


class ListsSettings(TyperCommand):
    """A command whose `--help` goes on with the settings of the methods that are named."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        methods = []
        for word in args:
            if word.startswith("-"):
                break
            if ":" in word or spelled(word) in ENTRIES:
                methods.append(word)
        ctx.meta["methods"] = methods
        return super().parse_args(ctx, args)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        super().format_help(ctx, formatter)
        if methods := ctx.meta.get("methods"):
            _show_settings(methods)


@guarded
def _show_settings(names: list[str]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    from baselines.methods.registry import find_method

    tables = {"Settings of every method": run_settings()}
    for method in map(find_method, names):
        is_q_learner = hasattr(method, "learner")
        shared = hyperparameters(method.preset("paper", "")) if is_q_learner else []
        tables[f"Settings of {method.name}"] = own_settings(method) + shared
    for title, settings in tables.items():
        table = Table(*Setting._fields, title=title, title_justify="left", box=box.SIMPLE_HEAD)
        for name, default, meaning in settings:
            table.add_row(name, default, meaning.replace("`", ""))
        if settings:
            Console(markup=False, emoji=False, highlight=False).print(table)
