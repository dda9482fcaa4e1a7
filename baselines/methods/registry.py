"""The methods by name. A new one is a file, and an entry here."""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from baselines import NEEDS_TORCH
from baselines.methods.base import Method
from baselines.methods.rules import rule_methods
from baselines.methods.rungs import Rung
from baselines.settings.errors import unknown
from baselines.settings.lookup import import_object

MethodSource = str | type | Method
"""A name, `module:Class`, the class of a method or of a Q-learner, or a method."""

_Q = "q.method:QLearning"


@dataclass(frozen=True)
class Entry:
    """Its class is imported on first use, since some need torch."""

    title: str
    rung: Rung
    home: str


ENTRIES = {
    "ddqn": Entry("DDQN", Rung.NETWORK, _Q),
    "iql": Entry("IQL", Rung.NETWORK, _Q),
    "saql": Entry("SAQL", Rung.NETWORK, _Q),
    "simsdqn": Entry("simSDQN", Rung.NETWORK, _Q),
    "vdn": Entry("VDN", Rung.NETWORK, _Q),
    "qmix": Entry("QMIX", Rung.NETWORK, _Q),
    "saql-vdn": Entry("SAQL-VDN", Rung.NETWORK, _Q),
    "saql-messages": Entry("SAQL-messages", Rung.NETWORK, _Q),
    "sadn": Entry("SADN", Rung.NETWORK, _Q),
    "ppo": Entry("PPO", Rung.NETWORK, "ppo:PPO"),
    "linear": Entry("linear", Rung.FEEDBACK, "evolution:Linear"),
    "schedule": Entry("schedule", Rung.SCHEDULE, "evolution:Schedule"),
    "static": Entry("static", Rung.CONSTANT, "fixed:Static"),
    "default": Entry("default", Rung.DEFAULT, "fixed:Default"),
    "random": Entry("random", Rung.CHANCE, "fixed:Random"),
}


def _class_at(home: str) -> Any:
    module, _, name = home.partition(":")
    try:
        return getattr(importlib.import_module(f"baselines.methods.{module}"), name)
    except ModuleNotFoundError as error:
        if error.name == "torch":
            raise ModuleNotFoundError(NEEDS_TORCH, name="torch") from None
        raise


def find_method(source: MethodSource, rules: Mapping[str, Any] | None = None) -> Method:
    """`rules` are the benchmark's. Each is a method under its name, and with `-tuned` after it."""
    if isinstance(source, Method):
        return source if source.name else _named(source, _class_name(type(source)))
    if isinstance(source, str) and ":" not in source:
        name = source.casefold().replace("_", "-")
        own = rule_methods(rules or {})
        if name in own.keys() & ENTRIES.keys():
            raise ValueError(f"the benchmark's rule {name} has a built-in method's name; rename it")
        if name in own:
            return _named(own[name](), name)
        if name not in ENTRIES:
            raise ValueError(unknown("learner", source, [*ENTRIES, *own]) + ", or module:Class")
        home = ENTRIES[name].home
        return _class_at(_Q)(name) if home == _Q else _named(_class_at(home)(), name)
    cls = import_object(source) if isinstance(source, str) else source
    if isinstance(cls, type) and issubclass(cls, Method):
        return _named(cls(), source if isinstance(source, str) else _class_name(cls))
    return _class_at(_Q)(source)


def _class_name(cls: type) -> str:
    home = f"{cls.__module__}:{cls.__qualname__}"
    built_in = {f"baselines.methods.{entry.home}": name for name, entry in ENTRIES.items()}
    return built_in.get(home, home)


def _named(method: Method, name: str) -> Method:
    method.name = name
    return method
