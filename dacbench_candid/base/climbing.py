"""The shared part of LeadingOnes and the OneMax GA, whose fitness climbs to the size n.

The state is the size and the fitness. A policy that sees no more can be scored exactly.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from dacbench_candid.base import checks
from dacbench_candid.base.oracle import OPTIMAL, Exact, Memoryless, Oracle, Stepwise

SCALE_FREE = "scale-free"
STATES = ("absolute", SCALE_FREE)
TRAINING_CUTOFF = 0.8
"""A training episode is cut off at this times n² evaluations."""

Observe = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""A function from sizes [...] and fitnesses [...] to observations [..., feature]."""


def is_scale_free(config: Any) -> bool:
    return checks.word("state", config.get("state", STATES[0]), STATES) == SCALE_FREE


def evaluation_limit(size: int) -> float:
    """Return the expected evaluations beyond which a policy counts as one that never finishes."""
    return max(1e6, 25.0 * size**2)


@contextmanager
def testing(env: Any) -> Iterator[None]:
    """Let Theory's episodes go on past the cut-off for training. Other envs stay as they are."""
    core = env.unwrapped
    owner = getattr(core, "dynamics", core)
    if not hasattr(owner, "test_env"):
        yield
        return
    before = owner.test_env
    owner.test_env = True
    try:
        yield
    finally:
        owner.test_env = before


class ClimbingOracle(Oracle):
    """Exact expected evaluations, with no cut-off. An instance has a `size`.

    Args:
        observe: None if the observation holds more than the size and the fitness tell.
    """

    def __init__(self, observe: Observe | None) -> None:
        self._observe = observe

    @abstractmethod
    def _optimal_actions(self, size: int) -> np.ndarray:
        """Return the actions [fitness, dimension] for the fitnesses below the size."""

    @abstractmethod
    def _evaluations(self, actions: np.ndarray, instance: Any) -> float:
        """Return what the actions [fitness, dimension] need, the first evaluation included."""

    @abstractmethod
    def _return(self, evaluations: float, instance: Any) -> float: ...

    def _as_exact(self, evaluations: Sequence[float], instances: Sequence[Any]) -> Exact:
        limits = np.array([evaluation_limit(instance.size) for instance in instances])
        charged = np.minimum(evaluations, limits)
        returns = np.array(list(map(self._return, charged, instances)))
        return Exact(returns, {"evaluations": charged, "never_finishes": 1.0 * (charged == limits)})

    def _scored(self, actions_at: Callable[[int], np.ndarray], instances: Sequence[Any]) -> Exact:
        actions = {size: actions_at(size) for size in {instance.size for instance in instances}}
        evaluations = [self._evaluations(actions[each.size], each) for each in instances]
        return self._as_exact(evaluations, instances)

    def _observations(self, size: int) -> np.ndarray:
        assert self._observe is not None
        return self._observe(np.full(size, size), np.arange(size))

    def exact(self, policy: str | Memoryless, instances: Sequence[Any]) -> Exact | None:
        if isinstance(policy, str):
            return self.outcome(policy, instances)
        if self._observe is None:
            return None
        return self._scored(lambda n: np.asarray(policy(self._observations(n)), int), instances)

    def policy(self, name: str, instances: Sequence[Any]) -> Stepwise:
        if name != OPTIMAL or self._observe is None:
            return super().policy(name, instances)
        sizes = sorted({instance.size for instance in instances})
        seen = np.concatenate([self._observations(size) for size in sizes])
        actions = np.concatenate([self._optimal_actions(size) for size in sizes])

        def act(observations: np.ndarray, _: np.ndarray) -> np.ndarray:
            nearest = [np.abs(seen - row).sum(1).argmin() for row in observations]
            if not np.allclose(seen[nearest], observations):
                raise ValueError(f"this policy is optimal only at the sizes {sizes}")
            return actions[nearest]

        return act
