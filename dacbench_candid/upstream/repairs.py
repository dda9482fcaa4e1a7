"""What DACBench's own envs need before a learner can be trained and judged on them."""

from __future__ import annotations

from typing import Any

import gymnasium


class CMAESBudget(gymnasium.Wrapper):
    """End an episode when `config.budget` evaluations are spent, and report the best fitness.

    The env shows that budget in its observation, but runs on for a thousand times as long.
    """

    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, info = self.env.step(action)
        core: Any = self.unwrapped
        run = core.es.parameters
        figures = {"best_fitness": run.fopt, "regret": run.fopt - core.objective.fmin}
        over = terminated or run.used_budget >= core.budget
        return observation, reward, over, truncated, {**info, **figures}


def repair(env: Any) -> Any:
    return CMAESBudget(env) if type(env.unwrapped).__name__ == "CMAESEnv" else env
