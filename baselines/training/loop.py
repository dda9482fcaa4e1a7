"""The one training loop. It yields events; progress, logs and checkpoints consume them."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from baselines.config import RunSettings
from baselines.learners import Learner, get_learner
from baselines.training.envs import BatchedEnvs, SerialEnvs
from baselines.training.evaluation import score
from baselines.training.importance import estimate_importance
from baselines.training.kernels import single_core
from baselines.training.policy import Policy
from baselines.training.problem import Problem
from baselines.training.randomness import stream
from baselines.training.sizing import check_device, check_memory, make_layout
from baselines.training.stack import Stack

_SECONDS_BETWEEN_EVENTS = 0.5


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
    """For each split, the last evaluation's return on each instance."""
    cpu_seconds: float = 0.0
    failure: str | None = None


class Trainer:
    """Trains a stack of seeds. Iterate over it until it is finished."""

    def __init__(
        self,
        settings: RunSettings,
        seeds: Sequence[int],
        problem: Problem | None = None,
        learner: Learner | None = None,
        device: str = "cpu",
    ) -> None:
        check_device(device)
        self.settings, self.seeds = settings, list(seeds)
        self.problem = problem = problem or Problem(settings.benchmark, settings.holdout)
        learner = learner or get_learner(settings.learner)
        self._total_steps = settings.steps or (problem.horizon or 0) * settings.budget
        if len(seeds) > 1 and not (self._total_steps and problem.make_env):
            raise ValueError("the seeds of this run cannot step together; train them one by one")
        order = None
        if settings.order == "auto":
            order = estimate_importance(problem, interactions=False).order
        layout = make_layout(learner, problem, settings, order)
        check_memory(layout, settings, device)
        self.stack = Stack(learner, layout, settings.hyperparameters, self.seeds, device)
        self.envs: BatchedEnvs | SerialEnvs
        if problem.batched_training and (problem.horizon or np.inf) <= settings.max_episode_steps:
            self.envs = BatchedEnvs(problem, self.seeds)
        else:
            self.envs = SerialEnvs(problem, self.seeds, settings.max_episode_steps)
        self._bootstrap_truncated = settings.bootstrap_truncated
        if self._bootstrap_truncated is None:
            self._bootstrap_truncated = problem.bootstrap_truncated
        self.splits = [s for s in problem.splits if s != "test" or settings.use_test_set]
        self.logs = [Log() for _ in self.seeds]

    @property
    def clock(self) -> int:
        """The steps or episodes done, in the budget's unit."""
        return self.stack.steps if self.settings.steps else int(self.envs.episodes[0])

    @property
    def progress(self) -> float:
        if self._total_steps:
            return self.stack.steps / self._total_steps
        return self.clock / self.settings.budget

    @property
    def finished(self) -> bool:
        return self.clock >= self.settings.budget or all(log.failure for log in self.logs)

    def __iter__(self) -> Iterator[Event]:
        interval = self.settings.evaluation_interval
        while not self.finished:
            due = min(self.settings.budget, (self.clock // interval + 1) * interval)
            started = time.thread_time()
            with single_core():
                self._train_until(due)
                evaluated = self.clock == due
                scores = self._evaluate() if evaluated else []
            for log in self.logs:
                log.cpu_seconds += (time.thread_time() - started) / len(self.logs)
            for log, row in scores:
                log.curve.append({**row, "cpu_seconds": round(log.cpu_seconds, 3)})
            yield Event(self.progress, evaluated)

    def _train_until(self, due: int) -> None:
        stack, envs = self.stack, self.envs
        pause = time.monotonic() + _SECONDS_BETWEEN_EVENTS
        while self.clock < due and time.monotonic() < pause:
            progress = self.progress
            observation, reward, terminated, truncated = envs.step(
                stack.act(envs.observation, progress)
            )
            ended = terminated | truncated
            bootstraps = ~(terminated if self._bootstrap_truncated else ended)
            stack.learn(reward, observation, bootstraps, ended, progress)

    def _evaluate(self) -> list[tuple[Log, dict[str, Any]]]:
        settings, steps, rows = self.settings, self.stack.steps, []
        final = self.clock == settings.budget
        for index, (log, diverged) in enumerate(zip(self.logs, self.stack.diverged(), strict=True)):
            if diverged and not log.failure:
                log.failure = f"diverged by step {steps}: the networks are no longer finite"
            if log.failure:
                continue
            policy = self.policy(index).precise() if final else self.policy(index)
            for split in self.splits:
                result = score(
                    policy.act_batch,
                    self.problem,
                    split,
                    stream(self.seeds[index], f"evaluation/{split}", steps),
                    settings.eval_episodes,
                    settings.max_episode_steps,
                )
                if not np.isfinite(result.mean):
                    log.failure = f"the {split} return at step {steps} is {result.mean}"
                    break
                row = {
                    "episode": int(self.envs.episodes[index]),
                    "step": steps,
                    "updates": self.stack.networks.updates,
                    "split": split,
                    "mean_return": result.mean,
                    **{f"mean_{name}": value for name, value in result.info.items()},
                }
                rows.append((log, row))
                if final:
                    log.final_returns[split] = result.per_instance.tolist()
        self.envs.after_evaluation()
        return rows

    def policy(self, index: int) -> Policy:
        """One seed's greedy policy. On the CPU it shares the weights; `precise()` copies them."""
        origin = {"settings": self.settings.model_dump(mode="json"), "seed": self.seeds[index]}
        return self.stack.policy(index, self.problem, origin)

    def export(self, index: int) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """One seed's checkpoint: arrays, and facts for JSON."""
        return {**self.stack.export(index), **self.envs.export(index)}, vars(self.logs[index])

    def restore(self, index: int, arrays: dict[str, np.ndarray], facts: dict[str, Any]) -> None:
        """Take up a checkpoint. All seeds of a stack must come from the same step."""
        self.stack.restore(index, arrays)
        self.envs.restore(index, arrays)
        self.logs[index] = Log(**facts)
