"""The settings that say "auto" and are fixed before the first step, alike for all seeds."""

from __future__ import annotations

from baselines.problems.importance import estimate_importance
from baselines.problems.inspection import episode_length
from baselines.problems.problem import Problem
from baselines.settings.config import RunSettings
from baselines.settings.hyperparameters import Hyperparameters


def automatic_order(problem: Problem, settings: RunSettings) -> tuple[int, ...]:
    limit = settings.max_episode_steps
    return estimate_importance(problem, interactions=False, max_steps=limit).order


def with_gamma(problem: Problem, settings: RunSettings) -> Hyperparameters:
    hyper = settings.hyperparameters
    if hyper.gamma != "auto":
        return hyper
    horizon = episode_length(problem, settings.max_episode_steps)
    # An episode's last reward then counts for about 1 − 1/horizon of its first. With the usual
    # 1 − 1/horizon, a learner that pays for each step prefers to put the end off.
    return hyper.replace(gamma=1 - 1 / horizon**2)
