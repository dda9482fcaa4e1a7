"""Learners by name."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from baselines.learners.base import Learner
from baselines.settings import own_settings
from baselines.settings.catalogue import ENTRIES, spelled
from baselines.settings.errors import unknown
from baselines.settings.lookup import import_object

LEARNERS: dict[str, type[Learner]] = {
    name: entry.load() for name, entry in ENTRIES.items() if entry.is_q_learner
}
"""The built-in Q-learners by name."""


def learner_name(learner: str | type[Learner]) -> str:
    """The one spelling under which a learner's runs are stored."""
    if isinstance(learner, str):
        return learner if ":" in learner else spelled(learner)
    built_in = {cls: name for name, cls in LEARNERS.items()}
    return built_in.get(learner, f"{learner.__module__}:{learner.__qualname__}")


def learner_class(learner: str | type[Learner]) -> type[Learner]:
    """A learner's class from its name, from `module:Class`, or from itself."""
    cls: object = learner
    if isinstance(learner, str):
        name = learner_name(learner)
        if ":" not in name and name not in LEARNERS:
            raise ValueError(unknown("learner", learner, LEARNERS) + ", or module:Class")
        cls = LEARNERS.get(name) or import_object(name)
    if not (isinstance(cls, type) and issubclass(cls, Learner)):
        raise ValueError(f"{learner} must be a subclass of baselines.learners.Learner")
    if cls.heads not in ("joint", "independent", "sequential"):
        raise ValueError(unknown("heads", cls.heads, ["joint", "independent", "sequential"]))
    lookaheads = ["next-step", "next-head", "first-head"]
    if cls.lookahead not in lookaheads:
        raise ValueError(unknown("lookahead", cls.lookahead, lookaheads))
    if cls.lookahead == "first-head" and not cls.shared_batch:
        raise ValueError("a learner with lookahead 'first-head' needs shared_batch = True")
    return cls


def get_learner(learner: str | type[Learner], settings: Mapping[str, Any] | None = None) -> Learner:
    """A learner with these values of its own settings, which its `__init__` can read already."""
    cls = learner_class(learner)
    instance = cls.__new__(cls)
    if settings:
        values = own_settings.validated(cls, settings)
        vars(instance).update({key: getattr(values, key) for key in settings})
    instance.__init__()  # type: ignore[misc]
    return instance
