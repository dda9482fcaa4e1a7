"""Learners by name."""

from __future__ import annotations

from baselines.learners.base import Learner
from baselines.learners.factorised import QMIX, SAQLVDN, VDN
from baselines.learners.paper import DDQN, IQL, SAQL, SimSDQN
from baselines.lookup import import_object
from baselines.messages import unknown

LEARNERS: dict[str, type[Learner]] = {
    "ddqn": DDQN,
    "iql": IQL,
    "saql": SAQL,
    "simsdqn": SimSDQN,
    "vdn": VDN,
    "qmix": QMIX,
    "saql-vdn": SAQLVDN,
}


def learner_name(learner: str | type[Learner]) -> str:
    """The one spelling under which a learner's runs are stored."""
    if isinstance(learner, str):
        return learner if ":" in learner else learner.casefold().replace("_", "-")
    built_in = {cls: name for name, cls in LEARNERS.items()}
    return built_in.get(learner, f"{learner.__module__}:{learner.__qualname__}")


def get_learner(learner: str | type[Learner]) -> Learner:
    """A learner from its name, from `module:Class`, or from its class."""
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
    return cls()
