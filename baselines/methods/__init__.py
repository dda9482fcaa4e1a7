"""The ways to get a policy. To add your own, subclass `OnlineMethod` or `PolicySearch`."""

from baselines.methods.base import Cost, Method
from baselines.methods.episodes import Episodes
from baselines.methods.online import Experience, OnlineMethod, OnlineRun
from baselines.methods.search import PolicySearch
from baselines.methods.training import Event, Log, Training
from baselines.policies.mlp import greedy_policy
from baselines.problems.envs import Envs, StepResult, training_envs
from baselines.problems.global_state import borrowed_generators
from baselines.problems.problem import Problem
from baselines.problems.randomness import stream
from baselines.settings.rungs import Rung

__all__ = [
    "Cost",
    "Envs",
    "Episodes",
    "Event",
    "Experience",
    "Log",
    "Method",
    "OnlineMethod",
    "OnlineRun",
    "PolicySearch",
    "Problem",
    "Rung",
    "StepResult",
    "Training",
    "borrowed_generators",
    "greedy_policy",
    "stream",
    "training_envs",
]
