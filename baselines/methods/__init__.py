"""The ways to get a policy. To add your own, subclass `PolicySearch`, or else `Method`."""

from baselines.methods.base import Cost, Method
from baselines.methods.episodes import Episodes
from baselines.methods.rungs import Rung
from baselines.methods.search import PolicySearch
from baselines.methods.training import Training

__all__ = ["Cost", "Episodes", "Method", "PolicySearch", "Rung", "Training"]
