"""The methods that learn nothing: random play, and the best constant action."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from ConfigSpace import ConfigurationSpace

from baselines.acband import Trial, configurator
from baselines.formats.versions import Arrays, Content
from baselines.policies.base import BasePolicy
from baselines.policies.fixed import ConstantPolicy, RandomPolicy
from baselines.problems.evaluation import play_many
from baselines.problems.problem import Problem
from baselines.problems.randomness import stream
from baselines.settings.config import RunSettings
from baselines.training.base import SECONDS_BETWEEN_EVENTS, Event, Log, Method

_MOST_TRIALS = 600
_MOST_LISTED = 5_000
_PILOT_EPISODES = 8


class _Reference(Method):
    """One seed, with one evaluation at its end."""

    steps = episodes = 0

    @property
    def clock(self) -> int:
        return self.steps if self.settings.steps else self.episodes

    @property
    def progress(self) -> float:
        return min(1.0, self.clock / self.settings.budget)

    @property
    def finished(self) -> bool:
        return bool(self.logs[0].curve)

    def _evaluate(self) -> None:
        (log,), started = self.logs, time.thread_time()
        results = {split: self._score_in_common(0, split) for split in self.splits}
        log.cpu_seconds += time.thread_time() - started
        for split, result in results.items():
            log.curve.append(
                {**self._row(0, split, result), "cpu_seconds": round(log.cpu_seconds, 3)}
            )
            self._keep_final(0, split, result)
            log.common[split] = result.columns()

    def summary(self, index: int) -> Content:
        return {"engine": "none", "episodes": self.episodes, "steps": self.steps, "updates": 0}

    def _spaces(self) -> tuple[Any, Any, Any]:
        return self.problem.observation_space, self.problem.action_space, self._origin(0)


class RandomPlay(_Reference):
    def __iter__(self) -> Iterator[Event]:
        self._evaluate()
        yield Event(1.0, evaluated=True)

    def policy(self, index: int) -> BasePolicy:
        return RandomPolicy(*self._spaces())

    def export(self, index: int) -> tuple[Arrays, Content]:
        return {"counters": np.zeros(1, np.int64)}, {}

    def restore(self, index: int, arrays: Arrays, facts: Content) -> None:
        """It has nothing to carry on with."""


class StaticSearch(_Reference):
    """`configure` over constant actions, on the training instances, within the run's length.

    A trial is a block of episodes. Where episodes are uneven and the budget is in steps, a few
    random constants tell how many will fit, and the search stops short if they do not.
    """

    def __init__(self, settings: RunSettings, seeds: Sequence[int], problem: Problem) -> None:
        super().__init__(settings, seeds, problem)
        self._played: list[np.ndarray] = []
        """Each block's mean return, steps and episodes, and then its action."""
        self._stored: list[np.ndarray] = []
        self._best = np.array(problem.n_actions) // 2

    def _hold(self, action: np.ndarray, block: int, size: int) -> float | None:
        """The mean return of a block; None if the budget does not reach."""
        settings, limit = self.settings, self.settings.max_episode_steps
        if settings.steps:
            limit = min(limit, (settings.steps - self.steps) // size)
        known = self._stored[len(self._played) : len(self._played) + 1]
        if known and (known[0][3:] == action).all():
            record = known[0]
        elif limit < (self.problem.episode_steps(settings) or 1):
            return None
        else:
            self._stored, count = [], len(self.problem.splits["train"])
            order = stream(self.seeds[0], "static instances").permutation(count)
            numbers = order[np.arange(block * size, (block + 1) * size) % count]
            rng = stream(self.seeds[0], "static episodes", block)
            choose = lambda seen, _: np.tile(action, (len(seen), 1))  # noqa: E731
            result = play_many(choose, self.problem, "train", numbers, rng, limit)
            # An episode that our budget has cut short would look cheap.
            cut = result.longest == limit < settings.max_episode_steps and not self.problem.horizon
            record = np.r_[math.nan if cut else result.mean, result.steps, size, action]
        self._played.append(record)
        self.steps, self.episodes = self.steps + int(record[1]), self.episodes + int(record[2])
        return None if math.isnan(record[0]) else float(record[0])

    def _affordable_episodes(self) -> int:
        settings, length = self.settings, self.problem.episode_steps(self.settings)
        if not settings.steps or length:
            return settings.episodes or settings.budget // (length or 1)
        rng = stream(self.seeds[0], "static pilot")
        while self.episodes < _PILOT_EPISODES and self.steps <= settings.budget / 20:
            self._hold(rng.integers(self.problem.n_actions), self.episodes, 1)
        return (settings.budget - self.steps) * self.episodes // max(1, self.steps)

    def _space(self) -> Any:
        counts = {f"{m:04d}": count for m, count in enumerate(self.problem.n_actions)}
        if math.prod(counts.values()) > _MOST_LISTED:
            return ConfigurationSpace({name: (0, n - 1) for name, n in counts.items() if n > 1})
        joint = itertools.product(*map(range, counts.values()))
        return [dict(zip(counts, action, strict=True)) for action in joint]

    def _action(self, config: Any) -> np.ndarray:
        return np.array([config.get(f"{m:04d}", 0) for m in range(len(self._best))])

    def __iter__(self) -> Iterator[Event]:
        episodes = max(1, self._affordable_episodes())
        size = -(-episodes // _MOST_TRIALS)
        search = configurator(
            self._space(), range(episodes // size), runs=episodes // size, seed=self.seeds[0]
        )
        pause, started = time.monotonic() + SECONDS_BETWEEN_EVENTS, time.thread_time()
        seen: list[tuple[float, Trial]] = []
        while trial := search.ask():
            value = self._hold(self._action(trial.config), trial.play, size)
            if value is None:
                break
            seen.append((value, trial))
            search.tell(trial, -value)
            if time.monotonic() > pause and len(self._played) >= len(self._stored):
                self.logs[0].cpu_seconds += time.thread_time() - started
                yield Event(self.progress, evaluated=False)
                pause, started = time.monotonic() + SECONDS_BETWEEN_EVENTS, time.thread_time()
        if seen:
            self._best = self._action(
                search.leader or max(seen, key=lambda pair: pair[0])[1].config
            )
        self.logs[0].cpu_seconds += time.thread_time() - started
        self._evaluate()
        yield Event(1.0, evaluated=True)

    def policy(self, index: int) -> BasePolicy:
        return ConstantPolicy(self._best, *self._spaces())

    def summary(self, index: int) -> Content:
        names = self.problem.dimension_names()
        return {
            **super().summary(index),
            "choices": dict(zip(names, self._best.tolist(), strict=True)),
        }

    def export(self, index: int) -> tuple[Arrays, Content]:
        arrays = {"counters": np.array([self.steps]), "blocks": np.array(self._played)}
        return arrays, {"log": asdict(self.logs[0])}

    def restore(self, index: int, arrays: Arrays, facts: Content) -> None:
        """The search is run again, with the stored blocks in place of the env."""
        self._stored, self.logs[0] = list(arrays["blocks"]), Log(**facts["log"])


METHODS = {"static": StaticSearch, "random": RandomPlay}
