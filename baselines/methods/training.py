"""What a run of any method is to those who drive it: events, logs and checkpoints."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from baselines.formats.versions import Arrays, Content
from baselines.policies.base import Policy
from baselines.problems.evaluation import (
    EpisodeFigures,
    Score,
    by_instance,
    common_stream,
    score_policy,
)
from baselines.problems.problem import Problem
from baselines.settings.config import RunSettings

SECONDS_BETWEEN_EVENTS = 0.5


@dataclass(frozen=True)
class Event:
    """A point at which the run can be saved."""

    progress: float
    evaluated: bool


@dataclass
class Log:
    """One seed's record."""

    curve: list[dict[str, Any]] = field(default_factory=list)
    """A row for each evaluation of each split."""
    final_returns: dict[str, list[float]] = field(default_factory=dict)
    """The last evaluation's return on each instance, by split."""
    cpu_seconds: float = 0.0
    failure: str | None = None
    final_figures: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    """The env's own figures in the last evaluation on each instance, by split."""
    common: dict[str, dict[str, float]] = field(default_factory=dict)
    """The final means on the episodes that all methods with this seed play, by split."""
    held: dict[str, dict[str, float]] = field(default_factory=dict)
    """The same means as in `common`, for the policy with its inputs held still."""
    remarks: list[str] = field(default_factory=list)
    """What its user should know about the policy."""
    evaluation_steps: list[int] = field(default_factory=list)
    """The env steps of each evaluation so far."""
    final_episodes: dict[str, EpisodeFigures] = field(default_factory=dict)
    """The last evaluation's single episodes by split, if the benchmark asks for them."""


class Training(ABC):
    """The runs of some seeds, in the making. Iterate over it until it is finished.

    `OnlineMethod` and `PolicySearch` bring their own. Subclass it for a loop that fits neither.
    """

    def __init__(self, settings: RunSettings, seeds: Sequence[int], problem: Problem) -> None:
        self.settings = settings
        self.seeds = list(seeds)
        self.problem = problem
        self.splits = problem.run_splits(settings)
        self.logs = [Log() for _ in self.seeds]

    @property
    @abstractmethod
    def clock(self) -> int:
        """The steps or episodes done, in the budget's unit."""

    @property
    @abstractmethod
    def progress(self) -> float: ...

    @property
    @abstractmethod
    def finished(self) -> bool: ...

    @abstractmethod
    def __iter__(self) -> Iterator[Event]: ...

    @abstractmethod
    def policy(self, index: int) -> Policy: ...

    @abstractmethod
    def summary(self, index: int) -> Content:
        """Return the result's `engine`, and its counts of `episodes`, `steps` and `updates`."""

    @abstractmethod
    def export(self, index: int) -> tuple[Arrays, Content]:
        """Return one seed's checkpoint. Seeds whose `counters` begin alike can go on together."""

    @abstractmethod
    def restore(self, index: int, arrays: Arrays, facts: Content) -> None: ...

    def _origin(self, index: int) -> dict[str, Any]:
        return {"settings": self.settings.model_dump(mode="json"), "seed": self.seeds[index]}

    def _score(self, policy: Policy, split: str, rng: np.random.Generator) -> Score:
        limits = self.settings.eval_episodes, self.settings.max_episode_steps
        return score_policy(policy, self.problem, split, rng, *limits)

    def _score_in_common(self, index: int, split: str) -> Score:
        return self._score(self.policy(index).precise(), split, common_stream(self.seeds[index]))

    def _keep_final(self, index: int, split: str, result: Score) -> None:
        log = self.logs[index]
        log.final_returns[split] = result.per_instance.tolist()
        log.final_figures[split] = {k: v.mean(0).tolist() for k, v in result.figures.items()}
        if episodes := by_instance(result, self.problem, split):
            log.final_episodes[split] = episodes

    def _row(self, index: int, split: str, result: Score) -> dict[str, Any]:
        counts = self.summary(index)
        clocks = {"episode": counts["episodes"], "step": counts["steps"]}
        return {**clocks, "updates": counts["updates"], "split": split, **result.columns()}
