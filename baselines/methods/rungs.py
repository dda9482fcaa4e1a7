"""The ladder of methods."""

from baselines.settings.rungs import Rung

__all__ = ["Rung"]
