"""What DACBench's own envs need before a learner can be trained and judged on them."""

from __future__ import annotations

from typing import Any

import gymnasium
from dacbench.envs.env_utils.toy_functions import Polynomial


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


class Line(Polynomial):
    """DACBench's polynomial, which is a + bx, with the same numbers in less time.

    The original builds one of numpy's polynomials in every call.
    """

    def __call__(self, x: Any) -> Any:
        return self.a + self.b * x

    def deriv(self, x: Any, m: int = 1) -> Any:
        return self.b + 0 * x if m == 1 else super().deriv(x, m)


def repair(env: Any) -> Any:
    core = env.unwrapped
    if type(core).__name__ == "ToySGDEnv":
        for instance in (*core.instance_set.values(), *(core.test_set or {}).values()):
            if type(instance.function) is Polynomial:
                instance.function = Line(instance.function.a, instance.function.b)
    return CMAESBudget(env) if type(core).__name__ == "CMAESEnv" else env
