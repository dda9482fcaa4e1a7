"""Finding a method by its name or class. The built-in ones are listed in `settings.catalogue`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from baselines import NEEDS_TORCH
from baselines.methods.base import Method
from baselines.methods.rules import rule_methods
from baselines.settings.catalogue import ENTRIES, method_name
from baselines.settings.lookup import import_object

MethodSource = str | type | Method
"""A name, `module:Class`, the class of a method or of a Q-learner, or a method."""


def find_method(source: MethodSource, rules: Mapping[str, Any] | None = None) -> Method:
    """Return the method that `source` stands for.

    `rules` are the benchmark's. Each is a method under its name, and with `-tuned` after it.
    """
    if isinstance(source, Method):
        return source if source.name else _named(source, _class_name(type(source)))
    if isinstance(source, str) and ":" not in source:
        own = rule_methods(rules or {})
        name = method_name(source, own)
        if name in own and name in ENTRIES:
            raise ValueError(f"the benchmark's rule {name} has a built-in method's name; rename it")
        if name in own:
            return _named(own[name](), name)
        entry = ENTRIES[name]
        return _q_learning(name) if entry.is_q_learner else _named(entry.load()(), name)
    cls = import_object(source) if isinstance(source, str) else source
    if isinstance(cls, type) and issubclass(cls, Method):
        return _named(cls(), source if isinstance(source, str) else _class_name(cls))
    return _q_learning(source)


def _q_learning(learner: str | type) -> Method:
    try:
        from baselines.methods.q.method import QLearning
    except ModuleNotFoundError as error:
        if error.name == "torch":
            raise ModuleNotFoundError(NEEDS_TORCH, name="torch") from None
        raise
    return QLearning(learner)


def _class_name(cls: type) -> str:
    home = f"{cls.__module__}:{cls.__qualname__}"
    built_in = {entry.home: name for name, entry in ENTRIES.items()}
    return built_in.get(home, home)


def _named(method: Method, name: str) -> Method:
    method.name = name
    return method
