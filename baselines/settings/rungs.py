"""The ladder: what a method's policy may depend on. Reports compare by these, not by names."""

from __future__ import annotations

from enum import Enum


class Rung(str, Enum):
    CHANCE = "chance"
    DEFAULT = "default"
    CONSTANT = "constant"
    SCHEDULE = "schedule"
    FEEDBACK = "feedback"
    NETWORK = "network"
    RULE = "rule"
    TUNED_RULE = "tuned rule"
    ORACLE = "oracle"
    OTHER = "other"

    @property
    def is_reference(self) -> bool:
        """Whether it is there to be beaten, and so has one score and no learning curve."""
        return self not in (Rung.SCHEDULE, Rung.FEEDBACK, Rung.NETWORK, Rung.OTHER)
