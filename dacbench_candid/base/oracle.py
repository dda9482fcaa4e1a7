"""Exact knowledge of a benchmark: its optimum, its best constant, and a policy's return."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

OPTIMAL = "optimal"
BEST_STATIC = "best static"

Memoryless = Callable[[np.ndarray], np.ndarray]
"""A policy from observations [row, feature] alone to actions [row, dimension]."""
Stepwise = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""A policy from observations [row, feature] and steps [row] to actions [row, dimension]."""


@dataclass(frozen=True)
class Exact:
    """Expected values, each an array [instance]."""

    returns: np.ndarray
    figures: dict[str, np.ndarray] = field(default_factory=dict)


class Oracle(ABC):
    """The reference policies of one env, and their returns on any of its instances."""

    names: Sequence[str] = (OPTIMAL, BEST_STATIC)
    horizon: int | None = None
    """The length of every episode, if it is fixed. The returns are those of whole episodes."""
    notes: Mapping[str, str] = {}
    """The caveat that belongs beside a reference's figure, by the reference's name."""

    @abstractmethod
    def outcome(self, name: str, instances: Sequence[Any]) -> Exact:
        """Work out what a reference earns. `best static` is the best on these instances.

        Raises ValueError where that cannot be done.
        """

    def policy(self, name: str, instances: Sequence[Any]) -> Stepwise:
        """Return the reference policy for these instances, or raise ValueError."""
        raise ValueError(f"{name} is scored exactly, but has no actions that a policy could play")

    def references(self, instances: Sequence[Any]) -> dict[str, float]:
        """Return the mean return of each reference that can be worked out."""
        known = {}
        for name in self.names:
            try:
                known[name] = float(self.outcome(name, instances).returns.mean())
            except (ValueError, NotImplementedError):
                continue
        return known

    def exact(self, policy: str | Memoryless, instances: Sequence[Any]) -> Exact | None:
        """Score a reference by its name, or a deterministic policy. None means: play it."""
        return self.outcome(policy, instances) if isinstance(policy, str) else None


class EnvOracle(Oracle):
    """The oracle of a `CandidEnv`, from that env's `reference_returns`."""

    def __init__(self, env: Any) -> None:
        self._env = env
        self.names = env.reference_names
        self.horizon = env.dynamics.horizon

    def outcome(self, name: str, instances: Sequence[Any]) -> Exact:
        view = copy.copy(self._env)
        view.instance_set = dict(enumerate(instances))
        view.instance_id_list = list(view.instance_set)
        return Exact(view.reference_returns(name))
