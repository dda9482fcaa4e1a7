"""Methods that step the training envs themselves, and learn from each step."""

from __future__ import annotations

import time
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from baselines.formats.versions import Arrays, Content
from baselines.methods import training
from baselines.methods.base import Cost, EnvProfile, Method
from baselines.methods.training import Event, Log, Training
from baselines.policies.base import Policy
from baselines.problems.envs import training_envs
from baselines.problems.global_state import GlobalState, borrowed_generators
from baselines.problems.problem import Problem
from baselines.problems.randomness import env_seed, stream
from baselines.settings.config import RunSettings
from baselines.settings.rungs import Rung

_STATE = "state."


@dataclass
class OnlineRun:
    """What an `OnlineMethod` works with, for one seed."""

    problem: Problem
    rng: np.random.Generator
    state: Arrays
    """All that the method has learned, as numpy arrays by name. Checkpoints hold nothing else."""
    progress: float = 0.0
    """The share of the budget that is spent."""


class Experience(NamedTuple):
    """One step of each env that has moved. Every array has a row for each."""

    observation: np.ndarray
    action: np.ndarray
    reward: np.ndarray
    next_observation: np.ndarray
    """What the step led to, before any restart."""
    bootstraps: np.ndarray
    """Whether the value of `next_observation` counts."""
    ended: np.ndarray
    """Whether the episode is over."""
    env: np.ndarray
    """The env's number, from 0."""


class OnlineMethod(Method):
    """A method that learns step by step. Write `begin`, `act`, `learn` and `policy`.

    Curves, checkpoints and the final result come with it. A killed run resumes exactly if the
    method keeps all that it learns in `run.state`, and draws from `run.rng` or from the global
    generators of Python, numpy and torch. Set `needs_bins = True` if it takes no ranges.
    """

    rung = Rung.NETWORK
    seconds_a_step = 5e-5

    n_envs: Annotated[int, Field(ge=1)] = 16
    """The envs that step together. It is one for a live env, or one without `lockstep = True`."""

    @abstractmethod
    def begin(self, run: OnlineRun) -> None:
        """Put the first arrays into `run.state`."""

    @abstractmethod
    def act(self, run: OnlineRun, observation: np.ndarray) -> np.ndarray:
        """Return actions [env, dimension] for observations [env, feature], exploration included.

        An entry is a choice's index, or a range's value.
        """

    @abstractmethod
    def learn(self, run: OnlineRun, steps: Experience) -> None:
        """Update `run.state` from the latest steps."""

    @abstractmethod
    def policy(self, run: OnlineRun) -> Policy:
        """Return the policy to evaluate and store, such as one from `greedy_policy`."""

    def check(self, settings: RunSettings, problem: Problem, profile: EnvProfile) -> Cost:
        """Begin a trial run, so that a problem that the method cannot take is refused at once."""
        with borrowed_generators():
            run = OnlineRun(problem, stream(0, "begin"), {})
            self.begin(run)
            self.policy(run)
        if problem.cheap:  # One call steps all envs.
            profile = replace(profile, step_seconds=profile.step_seconds / self.n_envs)
        return super().check(settings, problem, profile)

    def start(
        self,
        settings: RunSettings,
        seeds: Sequence[int],
        problem: Problem,
        device: str = "cpu",
        prepared: Mapping[str, Any] | None = None,
    ) -> OnlineTraining:
        return OnlineTraining(self.configured(settings), settings, seeds, problem)


class OnlineTraining(Training):
    """The loop around an `OnlineMethod`, for one seed."""

    def __init__(
        self, method: OnlineMethod, settings: RunSettings, seeds: Sequence[int], problem: Problem
    ) -> None:
        super().__init__(settings, seeds, problem)
        (self._seed,) = seeds
        self._method = method
        n_envs = method.n_envs if problem.lockstep else 1
        self._envs = training_envs(problem, seeds, settings, n_envs)
        self._horizon = problem.episode_steps(settings)
        self._total_steps = settings.steps or (self._horizon or 0) * settings.budget
        self._bootstraps_truncated = settings.bootstrap_truncated
        if self._bootstraps_truncated is None:
            self._bootstraps_truncated = problem.bootstrap_truncated
        dimensions = problem.actions.dimensions
        self._lowest = np.array([each.low - each.offset for each in dimensions])
        self._highest = np.array([each.high - each.offset for each in dimensions])
        self._steps = self._ticks = 0
        self._generators = GlobalState()
        self._run = OnlineRun(problem, stream(self._seed, "method"), {})
        with borrowed_generators():
            self._generators.seed(env_seed(self._seed, "begin", 0))
            method.begin(self._run)
        self._check_state()

    @property
    def _episodes(self) -> int:
        """Count the episodes. With a fixed horizon, that is the steps over the horizon."""
        return self._steps // self._horizon if self._horizon else int(self._envs.episodes.sum())

    @property
    def clock(self) -> int:
        return self._steps if self.settings.steps else self._episodes

    @property
    def progress(self) -> float:
        return min(1.0, self.clock / self.settings.budget)

    @property
    def finished(self) -> bool:
        return self.clock >= self.settings.budget or bool(self.logs[0].failure)

    def __iter__(self) -> Iterator[Event]:
        interval = self.settings.evaluation_interval
        while not self.finished:
            due = min(self.settings.budget, (self.clock // interval + 1) * interval)
            started = time.thread_time()
            pause = time.monotonic() + training.SECONDS_BETWEEN_EVENTS
            with borrowed_generators():
                self._step()
                while self.clock < due and time.monotonic() < pause:
                    self._step()
                self._check_state()
                evaluated = self.clock >= due
                rows = self._evaluate() if evaluated else []
            (log,) = self.logs
            log.cpu_seconds += time.thread_time() - started
            log.curve += [{**row, "cpu_seconds": round(log.cpu_seconds, 3)} for row in rows]
            yield Event(self.progress, evaluated)

    def _step(self) -> None:
        run = self._run
        run.progress = self.progress
        self._generators.seed(env_seed(self._seed, "generators", self._ticks))
        seen = self._envs.observation[0].copy()
        action = self._checked(self._method.act(run, seen), len(seen))
        left = self._total_steps - self._steps if self._total_steps else len(seen)
        *outcome, moved = self._envs.step(action[None], left)
        moved = np.arange(len(seen)) if moved is None else moved
        self._ticks += 1
        self._steps += len(moved)
        if not len(moved):  # Every env of a vector env has spent this step on a restart.
            return
        following, reward, terminated, truncated = (array[0, moved] for array in outcome)
        ended = terminated | truncated
        bootstraps = ~(terminated if self._bootstraps_truncated else ended)
        self._generators.take()
        steps = Experience(seen[moved], action[moved], reward, following, bootstraps, ended, moved)
        self._method.learn(run, steps)

    def _checked(self, given: Any, n_envs: int) -> np.ndarray:
        """Refuse actions that are not valid, since batched dynamics would play them anyway."""
        action = np.asarray(given)
        shape = (n_envs, len(self._lowest))
        if action.shape != shape:
            raise ValueError(f"act gave the shape {action.shape}; it must be {shape}")
        if not (self.problem.actions.ranges or action.dtype.kind in "iu"):
            raise ValueError(f"act gave entries of the type {action.dtype}; give whole indices")
        if not ((self._lowest <= action) & (action <= self._highest)).all():
            raise ValueError(
                f"act gave entries from {action.min(0)} to {action.max(0)}; "
                f"they must lie between {self._lowest} and {self._highest}"
            )
        return action

    def _check_state(self) -> None:
        for name, value in self._run.state.items():
            if not isinstance(value, np.ndarray | np.number):
                raise ValueError(
                    f"state[{name!r}] is a {type(value).__name__}; a checkpoint holds only arrays"
                )

    def _evaluate(self) -> list[dict[str, Any]]:
        (log,) = self.logs
        for name, array in self._run.state.items():
            if np.isnan(array).any():
                log.failure = f"diverged by step {self._steps}: {name} holds NaN"
                return []
        rows = []
        for split in self.splits:
            result = self._score_in_common(0, split)
            rows.append(self._row(0, split, result))
            if self.finished:
                self._keep_final(0, split, result)
                log.common[split] = result.columns()
        self._envs.after_evaluation()
        return rows

    def policy(self, index: int) -> Policy:
        policy = self._method.policy(self._run)
        policy.origin = self._origin(index)
        return policy

    def summary(self, index: int) -> Content:
        counts = {"episodes": self._episodes, "steps": self._steps, "updates": self._ticks}
        return {"engine": "none", **counts}

    def export(self, index: int) -> tuple[Arrays, Content]:
        state = {_STATE + name: np.array(array) for name, array in self._run.state.items()}
        counters = np.array([self._steps, self._ticks])
        facts = {
            "log": asdict(self.logs[0]),
            "rng": self._run.rng.bit_generator.state,
            "scalars": [name for name, array in state.items() if not array.ndim],
        }
        return {"counters": counters, **state, **self._envs.export(0)}, facts

    def restore(self, index: int, arrays: Arrays, facts: Content) -> None:
        self._steps, self._ticks = arrays["counters"].tolist()
        self._run.state = {
            name.removeprefix(_STATE): np.array(array).reshape(
                () if name in facts["scalars"] else array.shape
            )
            for name, array in arrays.items()
            if name.startswith(_STATE)
        }
        self._run.rng.bit_generator.state = facts["rng"]
        with borrowed_generators():
            self._envs.restore(0, arrays)
        self.logs[0] = Log(**facts["log"])
