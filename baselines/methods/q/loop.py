"""The one training loop. It yields events; progress, logs and checkpoints consume them."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import torch

from baselines.engines import choose_engine
from baselines.engines.kernels import single_core
from baselines.formats.versions import CHECKPOINT, Arrays, Content
from baselines.learners import LEARNERS, Learner, get_learner
from baselines.methods.q import automatic, sizing
from baselines.methods.training import SECONDS_BETWEEN_EVENTS, Event, Log, Training
from baselines.policies.base import Policy
from baselines.problems.envs import training_envs
from baselines.problems.evaluation import common_stream
from baselines.problems.global_state import GlobalState, borrowed_generators
from baselines.problems.importance import estimate_importance
from baselines.problems.problem import Problem
from baselines.problems.randomness import env_seed, stream
from baselines.settings.config import RunSettings

_TRAINING_STEPS_AN_EVALUATION_STEP = 3


class Trainer(Training):
    """Trains a stack of seeds.

    `order` is the estimate for `order="auto"`. `hidden_features` are the inputs that a stored run
    hides, if they differ from those that the env names now.
    """

    def __init__(
        self,
        settings: RunSettings,
        seeds: Sequence[int],
        problem: Problem | None = None,
        learner: Learner | None = None,
        device: str = "cpu",
        order: Sequence[int] | None = None,
        dtype: torch.dtype = torch.float32,
        hidden_features: Sequence[int] | None = None,
    ) -> None:
        sizing.check_device(device)
        super().__init__(settings, seeds, problem := problem or Problem.of(settings))
        learner = learner or get_learner(settings.learner, settings.learner_settings)
        self._horizon = problem.episode_steps(settings)
        self._total_steps = settings.steps or (self._horizon or 0) * settings.budget
        if settings.order == "auto":
            # Folders of the first release hold no order, and were begun with this estimate.
            order = order or estimate_importance(problem, interactions=False).order
        layout = sizing.make_layout(learner, problem, settings, tuple(order or ()))
        if hidden_features is not None:
            layout = replace(layout, hidden_features=tuple(hidden_features))
        sizing.check_memory(layout, settings, device)
        engine = choose_engine(learner, layout, settings, device)
        if len(seeds) > 1 and not (engine.stacks_seeds and sizing.can_stack(problem, settings)):
            raise ValueError("the seeds of this run cannot step together; train them one by one")
        hyper = automatic.with_gamma(problem, settings)
        self.engine = engine(learner, layout, hyper, self.seeds, device, dtype)
        self.envs = training_envs(problem, self.seeds, settings, hyper.n_envs)
        # A user's rule may draw from the global generators too.
        self._rule_generators = None if type(learner) in LEARNERS.values() else GlobalState()
        self._rule_seed = env_seed(self.seeds[0], "rule", 0)
        self._bootstrap_truncated = settings.bootstrap_truncated
        if self._bootstrap_truncated is None:
            self._bootstrap_truncated = problem.bootstrap_truncated

    def _episodes(self, index: int) -> int:
        """Count the episodes. With a fixed horizon, steps count whichever envs took them."""
        if self._horizon:
            return self.engine.steps // self._horizon
        return int(self.envs.episodes[index].sum())

    @property
    def clock(self) -> int:
        return self.engine.steps if self.settings.steps else self._episodes(0)

    @property
    def progress(self) -> float:
        if self._total_steps:
            return self.engine.steps / self._total_steps
        return min(1.0, self.clock / self.settings.budget)

    @property
    def finished(self) -> bool:
        return self.clock >= self.settings.budget or all(log.failure for log in self.logs)

    def __iter__(self) -> Iterator[Event]:
        interval = self.settings.evaluation_interval
        while not self.finished:
            due = min(self.settings.budget, (self.clock // interval + 1) * interval)
            started = time.thread_time()
            with single_core(), borrowed_generators():
                self._train_until(due)
                evaluated = self.clock >= due
                rows = self._evaluate() if evaluated else []
            for log in self.logs:
                log.cpu_seconds += (time.thread_time() - started) / len(self.logs)
            for log, row in rows:
                log.curve.append({**row, "cpu_seconds": round(log.cpu_seconds, 3)})
            yield Event(self.progress, evaluated)

    def _train_until(self, due: int) -> None:
        engine = self.engine
        envs = self.envs
        end = self._total_steps or 2**62
        pause = time.monotonic() + SECONDS_BETWEEN_EVENTS
        while self.clock < due and time.monotonic() < pause:
            progress = self.progress
            action = engine.act(envs.observation, progress)
            observation, reward, terminated, truncated, moved = envs.step(
                action, end - engine.steps
            )
            ended = terminated | truncated
            bootstraps = ~(terminated if self._bootstrap_truncated else ended)
            if self._rule_generators:
                self._rule_generators.seed((self._rule_seed + engine.ticks) % 2**32)
            engine.learn(reward, observation, bootstraps, ended, progress, moved)

    def _can_afford_evaluation(self, log: Log) -> bool:
        """Unless the user sets the interval, an env's evaluations take a quarter of its steps."""
        if self.settings.eval_every or self.problem.cheap or not log.evaluation_steps:
            return True
        # This one, and the share of the final one that has fallen due.
        expected = sum(log.evaluation_steps) + log.evaluation_steps[-1] * (1 + self.progress)
        return _TRAINING_STEPS_AN_EVALUATION_STEP * expected <= self.engine.steps

    def _evaluate(self) -> list[tuple[Log, dict[str, Any]]]:
        settings = self.settings
        steps = self.engine.steps
        rows = []
        final = self.clock >= settings.budget
        for index, diverged in enumerate(self.engine.diverged()):
            log = self.logs[index]
            seed = self.seeds[index]
            if diverged and not log.failure:
                log.failure = (
                    f"diverged by step {steps}: the networks are no longer finite; lower lr, or "
                    "reward_scale if the rewards are large"
                )
            if log.failure or not (final or self._can_afford_evaluation(log)):
                continue
            policy = self.policy(index).precise() if final else self.policy(index)
            log.evaluation_steps.append(0)
            for split in self.splits:
                rng = common_stream(seed)
                if not settings.common_episodes:
                    rng = stream(seed, f"evaluation/{split}", steps)
                result = self._score(policy, split, rng)
                log.evaluation_steps[-1] += result.steps
                rows.append((log, self._row(index, split, result)))
                if final:
                    self._keep_final(index, split, result)
                    if self.problem.stochastic and not settings.common_episodes:
                        result = self._score_in_common(index, split)
                    log.common[split] = result.columns()
        self.envs.after_evaluation()
        return rows

    def policy(self, index: int) -> Policy:
        return self.engine.policy(index, self.problem, self._origin(index))

    def summary(self, index: int) -> Content:
        engine = self.engine
        counts = {
            "episodes": self._episodes(index),
            "steps": engine.steps,
            "updates": engine.updates,
        }
        return {
            "engine": engine.name,
            "order": engine.layout.order,
            "gamma": engine.gamma,
            **counts,
        }

    def export(self, index: int) -> tuple[Arrays, Content]:
        arrays = {**self.engine.export(index), **self.envs.export(index)}
        return arrays, {"log": asdict(self.logs[index])}

    def restore(self, index: int, arrays: Arrays, facts: Content) -> None:
        context = self.engine.layout, self.engine.mixer_layers
        arrays, facts = CHECKPOINT.upgrade_arrays(arrays, facts, *context)
        self.engine.restore(index, arrays)
        with borrowed_generators():
            self.envs.restore(index, arrays)
        self.logs[index] = Log(**facts["log"])
