"""Methods that search over policies by playing whole episodes."""

from __future__ import annotations

import contextlib
import time
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any, ClassVar

import numpy as np

from baselines.formats.versions import Arrays, Content
from baselines.methods import training
from baselines.methods.base import Cost, EnvProfile, Method
from baselines.methods.episodes import BudgetSpentError, Episodes
from baselines.methods.training import Event, Log, Training
from baselines.policies.base import Policy
from baselines.policies.linear import WeightedPolicy
from baselines.problems.evaluation import common_stream
from baselines.problems.player import is_test
from baselines.problems.problem import Problem
from baselines.settings.config import RunSettings

_POINTS_OF_A_CHEAP_CURVE = 20
_POINTS_OF_A_CURVE = 4


class PolicySearch(Method):
    """A method that plays whole episodes. Subclass it and write `search`.

    Evaluation, curves and resuming come with it.
    """

    plays_formulas = True
    spreads_episodes = True
    least_episodes: ClassVar[int] = 0
    """A smaller budget is refused."""

    @abstractmethod
    def search(self, episodes: Episodes) -> Iterator[Policy]:
        """Yield the best policy so far, at least once and then often: a run is saved only there.

        It may return, or go on until `episodes.play` ends it at the budget.
        """

    def remarks(self, policy: Any) -> list[str]:
        """Return what a user should know about the policy that the search has found."""
        return []

    def check(self, settings: RunSettings, problem: Problem, profile: EnvProfile) -> Cost:
        problem.actions.check_bounded()
        self.check_budget(
            settings.episodes or int(settings.budget / profile.episode_length), settings
        )
        return super().check(settings, problem, profile)

    def check_budget(self, episodes: int, settings: RunSettings) -> None:
        if episodes < self.least_episodes:
            held = f", which hold about {episodes}" if settings.steps else ""
            raise ValueError(
                f"{self.name} needs a budget of at least {self.least_episodes} episodes for its "
                f"stages, and has {settings.budget:,} {settings.unit}s{held}; "
                f"raise --{settings.unit}s"
            )

    def start(
        self,
        settings: RunSettings,
        seeds: Sequence[int],
        problem: Problem,
        device: str = "cpu",
        prepared: Mapping[str, Any] | None = None,
    ) -> SearchTraining:
        return SearchTraining(self.configured(settings), settings, seeds, problem)


class SearchTraining(Training):
    """The training of one seed by a policy search."""

    def __init__(
        self, method: PolicySearch, settings: RunSettings, seeds: Sequence[int], problem: Problem
    ) -> None:
        super().__init__(settings, seeds, problem)
        self._method = method
        self._episodes = Episodes(settings, self.seeds[0], problem, self._origin(0))
        self._policy: Policy | None = None
        self._clock_restored = 0
        self._started = 0.0

    @property
    def clock(self) -> int:
        return max(self._episodes.clock, self._clock_restored)

    @property
    def progress(self) -> float:
        return min(1.0, self.clock / self.settings.budget)

    @property
    def finished(self) -> bool:
        return bool(self.logs[0].common)

    def _is_evaluation_due(self) -> bool:
        settings = self.settings
        curve = self.logs[0].curve
        points = _POINTS_OF_A_CHEAP_CURVE if self.problem.cheap else _POINTS_OF_A_CURVE
        interval = settings.eval_every or -(-settings.budget // points)
        last = curve[-1][settings.unit] if curve else 0
        now = self._episodes.clock
        is_due = last // interval < now // interval and now < settings.budget
        return is_due and not self._method.rung.is_reference

    def __iter__(self) -> Iterator[Event]:
        self._started = time.thread_time()
        saved = time.monotonic()
        with contextlib.suppress(BudgetSpentError):
            for policy in self._method.search(self._episodes):
                self._policy = policy
                is_due = self._is_evaluation_due()
                if is_due:
                    self._evaluate(final=False)
                is_replaying = self._episodes.clock < self._clock_restored
                if is_due or (
                    not is_replaying and time.monotonic() - saved > training.SECONDS_BETWEEN_EVENTS
                ):
                    self._count_time()
                    yield Event(self.progress, is_due)
                    saved = time.monotonic()
        if self._policy is None:
            raise ValueError(
                f"the budget ended before {self._method.name} had any policy; raise it"
            )
        self._evaluate(final=True)
        yield Event(1.0, evaluated=True)

    def _count_time(self) -> None:
        now = time.thread_time()
        self.logs[0].cpu_seconds += now - self._started
        self._started = now

    def _evaluate(self, final: bool) -> None:
        (log,) = self.logs
        unit = self.settings.unit
        results = {split: self._score_in_common(0, split) for split in self.splits}
        self._count_time()
        log.curve[:] = [row for row in log.curve if row[unit] < self._episodes.clock]
        for split, result in results.items():
            log.curve.append(
                {**self._row(0, split, result), "cpu_seconds": round(log.cpu_seconds, 3)}
            )
            if final:
                self._keep_final(0, split, result)
                log.common[split] = result.columns()
        if final:
            log.remarks = self._method.remarks(self._policy)
            self._score_without_feedback()

    def _score_without_feedback(self) -> None:
        """Score the policy with its inputs held fixed, to tell feedback from better constants."""
        policy = self._policy
        (log,) = self.logs
        if not isinstance(policy, WeightedPolicy):
            return
        held = policy.held_still(self._episodes.typical_features(policy))
        for split in list(filter(is_test, self.splits)) or self.splits:
            if np.array_equal(held.weights, policy.weights):
                log.held[split] = log.common[split]
            else:
                log.held[split] = self._score(held, split, common_stream(self.seeds[0])).columns()

    def policy(self, index: int) -> Policy:
        assert self._policy is not None
        return self._policy

    def summary(self, index: int) -> Content:
        summary: Content = {
            "engine": "none",
            "episodes": self._episodes.count,
            "steps": self._episodes.steps,
            "updates": 0,
        }
        if (action := getattr(self._policy, "indices", None)) is not None:
            summary["choices"] = dict(
                zip(self.problem.dimension_names(), action.tolist(), strict=True)
            )
        return summary

    def export(self, index: int) -> tuple[Arrays, Content]:
        return {**self._episodes.export(), "counters": np.array([self.clock])}, {
            "log": asdict(self.logs[0])
        }

    def restore(self, index: int, arrays: Arrays, facts: Content) -> None:
        self._episodes.restore(arrays)
        self._clock_restored = 0 if "blocks" in arrays else int(arrays["counters"][0])
        self.logs[0] = Log(**facts.get("log", {}))
