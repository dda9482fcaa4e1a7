"""Exact expected evaluations on LeadingOnes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from dacbench_candid.base.climbing import ClimbingOracle, Observe
from dacbench_candid.base.oracle import BEST_STATIC, Exact, Oracle
from dacbench_candid.upstream.theory import rules


def _visits(instance: Any) -> np.ndarray:
    """Return the chance that a run stops at each fitness below the size.

    The bits behind the first zero are random, so each later fitness is skipped half the time.
    """
    visits = np.full(instance.size, 0.5)
    if instance.initObj != "random":
        visits[: int(instance.initObj)] = 0
        visits[int(instance.initObj)] = 1
    return visits


class TheoryOracle(ClimbingOracle):
    def __init__(self, config: Any, observe: Observe | None) -> None:
        super().__init__(observe)
        self._radii = np.array(rules.radii(config))
        self._gain_weight, self._step_price = rules.REWARDS[config["reward_choice"]]

    def _chances(self, size: int) -> np.ndarray:
        """Return the chances [fitness, action] of an improvement. A test clips the radius."""
        return rules.improvement_chance(size, np.arange(size)[:, None], self._radii.clip(max=size))

    def _optimal_actions(self, size: int) -> np.ndarray:
        return self._chances(size).argmax(1)[:, None]

    def _evaluations(self, actions: np.ndarray, instance: Any) -> float:
        size = instance.size
        chances = self._chances(size)[np.arange(size), actions[:, 0]]
        # The env takes one step even where a random start is the optimum.
        idle = 0.5**size if instance.initObj == "random" else 0
        return float(1 + idle + _visits(instance) @ (1 / np.maximum(chances, 1e-100)))

    def _return(self, evaluations: float, instance: Any) -> float:
        start = 1 - 0.5**instance.size if instance.initObj == "random" else int(instance.initObj)
        return self._gain_weight * (instance.size - start) - self._step_price * (evaluations - 1)

    def outcome(self, name: str, instances: Sequence[Any]) -> Exact:
        if name != BEST_STATIC:
            return self._scored(self._optimal_actions, instances)

        def constant(action: int) -> Exact:
            return self._scored(lambda size: np.full((size, 1), action), instances)

        return max(map(constant, range(len(self._radii))), key=lambda each: each.returns.sum())


def oracle(env: Any) -> Oracle | None:
    """Return None under a cut-off that was asked for, or where a seed fixes an instance's draws."""
    core = env.unwrapped
    config = core.config
    sets = (config.get(key) or {} for key in ("instance_set", "test_set"))
    if any("seed" in instance for instances in sets for instance in instances.values()):
        return None
    if rules.asked_cutoff(config) not in (None, np.inf):
        return None
    if config["reward_choice"] not in rules.REWARDS:
        return None
    return TheoryOracle(config, rules.observer(config))
