"""The method `fpi`: it plays and fits in turn, and ends with a race."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from baselines.engines.kernels import single_core
from baselines.formats.versions import Arrays
from baselines.methods.base import Cost, EnvProfile
from baselines.methods.constants import best_constant, first_constant
from baselines.methods.episodes import Episodes
from baselines.methods.fpi import race
from baselines.methods.fpi.behaviour import Behaviour
from baselines.methods.fpi.learner import Fitting, Learner
from baselines.methods.fpi.probe import Findings, probe
from baselines.methods.fpi.transitions import Memory
from baselines.methods.fpi.values import shows_state
from baselines.methods.search import PolicySearch
from baselines.policies.base import Policy
from baselines.policies.messages import Layers, MessagePolicy
from baselines.problems.global_state import borrowed_generators
from baselines.problems.problem import Problem
from baselines.problems.randomness import stream
from baselines.problems.spaces import feature_names
from baselines.settings.config import RunSettings
from baselines.settings.rungs import Rung

DEFAULT_STEPS = 100_000
LEAST_STEPS = 500
MOST_CHOICES = 1_000
_BINS = 11
_FIRST_EXPLORATION = 0.6
_MOST_ENVS = 16
_MOST_BATCHED_ENVS = 256
_STATES_FOR_CONSTANTS = 2_000
_FEWEST_EPISODES_FOR_CONSTANTS = 48
_SEARCH_SHARE = 0.75
"""Of the episodes for constants, the search gets this share, and the race the rest."""
_SECONDS_AN_UPDATE = 1e-3
_DESIGNS_IN_WORDS = {
    "smooth": "a smooth network",
    "sparse": "a network in which each parameter reads few observations",
    "detailed": "a detailed network",
}


class FPI(PolicySearch):
    """Fitted policy iteration. It finds what differs between problems from the env and the data."""

    rung = Rung.NETWORK
    needs_bins = True
    plays_formulas = False
    spreads_episodes = False
    seconds_a_step = 2e-5
    search_space = {"lr": (1e-3, 2e-2), "exploration": (0.1, 1.0), "softness": (0.1, 2.0)}  # noqa: RUF012

    rounds: Annotated[int, Field(ge=6, le=1_000)] = 24
    """The number of times that it plays a part of the budget, and then fits the network."""
    updates: Annotated[int, Field(ge=1)] = 200
    """The gradient steps of a round. The first and the last fit of a network take more."""
    lr: Annotated[float, Field(gt=0, le=1)] = 6e-3
    """The learning rate at the start. It falls during the run."""
    exploration: Annotated[float, Field(gt=0, le=1)] = 0.4
    """The mean number of parameters that depart from the policy in a step of the last rounds."""
    softness: Annotated[float, Field(gt=0)] = 0.5
    """TD errors that are smaller than this multiple of their median count as near ties."""
    race_share: Annotated[float, Field(ge=0, le=0.3)] = 0.05
    """The largest share of the budget for the last race against constants and an earlier round."""
    constant_share: Annotated[float, Field(ge=0, le=0.6)] = 0.3
    """The share of the budget for finding the best constant and racing it, in place of that race.
    It is spent only where the observation may hide a part of the state."""

    def preset(self, preset: str | Path, benchmark: str) -> dict[str, Any]:
        given = super().preset(preset, benchmark)
        return given if "episodes" in given else {"steps": DEFAULT_STEPS, **given}

    def implied_bins(self, preset: str | Path) -> Mapping[str, Any]:
        return {"levels": [_BINS]}

    def check(self, settings: RunSettings, problem: Problem, profile: EnvProfile) -> Cost:
        steps = settings.steps or settings.budget * profile.episode_length
        if steps < LEAST_STEPS or settings.budget < self.rounds:
            raise ValueError(
                f"{self.name} needs a budget of at least {LEAST_STEPS} steps, and of "
                f"{self.rounds} episodes if it is given in those; it has {settings.budget:,} "
                f"{settings.unit}s. Raise --{settings.unit}s"
            )
        for dimension in problem.actions.dimensions:
            if dimension.count > MOST_CHOICES:
                raise ValueError(
                    f"the parameter {dimension.name} has {dimension.count:,} values, and "
                    f"{self.name} takes {MOST_CHOICES:,}; use --bins {dimension.name}={_BINS}"
                )
        n_envs = _count_envs(settings, problem, profile.episode_length, self.rounds)
        step_seconds = profile.step_seconds / (n_envs if problem.cheap else 1)
        fitting = self.rounds * self.updates * _SECONDS_AN_UPDATE
        return Cost(fitting + steps * (step_seconds + self.seconds_a_step))

    def search(self, episodes: Episodes) -> Iterator[Policy]:
        self._run = run = _Iteration(self, episodes)
        yield from run.learn()
        yield from run.race()

    def remarks(self, policy: Any) -> list[str]:
        return [self._run.findings_in_words(policy)]


def _count_envs(settings: RunSettings, problem: Problem, length: float, rounds: int) -> int:
    """Return as many envs as can each finish an episode in a round."""
    if not problem.lockstep:
        return 1
    episodes = settings.episodes or settings.budget / length
    most = _MOST_BATCHED_ENVS if problem.cheap else _MOST_ENVS
    return int(np.clip(0.9 * episodes / rounds, 1, most))


class _Iteration:
    """One seed's run. All that it has learned is in `episodes.state` whenever it yields."""

    def __init__(self, method: FPI, episodes: Episodes) -> None:
        self._method = method
        self._episodes = episodes
        stored = episodes.state
        if stored:
            length, is_myopic = stored["findings"].tolist()
            self._findings = Findings(length, bool(is_myopic), stored["echoes"])
        else:
            self._findings = probe(episodes)
        problem = episodes.problem
        fitting = Fitting(method.rounds, method.updates, method.lr, method.softness)
        self._learner = Learner(problem.actions.dimensions, self._findings, fitting)
        self._memory = Memory()
        self._n_envs = _count_envs(episodes.settings, problem, self._findings.length, method.rounds)
        self._behaviour = Behaviour(episodes, self._n_envs)
        self._blocks = 0
        self._start = episodes.clock
        self._end = episodes.settings.budget
        """The rounds divide the budget's clock between these two."""
        self._searches_constant = False
        self._earlier: Policy | None = None
        if stored:
            self._restore(stored)

    def learn(self) -> Iterator[Policy]:
        episodes = self._episodes
        learner = self._learner
        while learner.rounds_done < self._method.rounds:
            policy = self._policy() if learner.rounds_done else first_constant(episodes)
            acting = (learner.inputs, learner.layers()) if learner.rounds_done else None
            until = self._end_of_round()
            while episodes.clock < until:
                rng = stream(episodes.seed, "play", self._blocks)
                with single_core(), borrowed_generators():
                    self._behaviour.envs.after_evaluation()
                    played = self._behaviour.play(acting, self._exploration(), until, rng)
                self._memory.add(played, rng)
                self._blocks += 1
                if episodes.clock < until:
                    episodes.state = self._export()
                    yield policy
            with single_core():
                rng = stream(episodes.seed, "fit", learner.rounds_done)
                learner.fit(self._memory.transitions, rng)
            if learner.rounds_done == 1:
                self._reserve_for_constants()
            if learner.rounds_done == 2 * self._method.rounds // 3 and not self._searches_constant:
                self._end -= self._race_budget()
            episodes.state = self._export()
            yield self._policy()

    def race(self) -> Iterator[Policy]:
        episodes = self._episodes
        last = self._policy()
        yield last
        if self._end == episodes.settings.budget:
            return
        self._earlier = self._policy("earlier")
        if self._searches_constant:
            constant = yield from self._best_constant(meanwhile=last)
            yield from race.race(episodes, [last, self._earlier, constant], race.ANY_LEAD)
        else:
            states = self._memory.transitions.state[-_STATES_FOR_CONSTANTS:]
            runners = [last, self._earlier, *race.constants(episodes, last, states)]
            yield from race.race(episodes, runners, race.CLEAR_LEAD)

    def _best_constant(self, meanwhile: Policy) -> Generator[Policy, None, Policy]:
        episodes = self._episodes
        until = self._end + _SEARCH_SHARE * (episodes.settings.budget - self._end)
        search = best_constant(episodes, int(_SEARCH_SHARE * episodes.left()), from_defaults=True)
        constant: Policy = first_constant(episodes)
        # The clock decides, since a good constant's episodes may be longer than those so far.
        while episodes.clock < until and (leader := next(search, None)):
            constant = leader
            yield meanwhile
        return constant

    def _reserve_for_constants(self) -> None:
        """Set a share aside if the state may be partly hidden, since values can then mislead."""
        budget = self._episodes.settings.budget
        reserve = int(self._method.constant_share * budget)
        length = self._findings.length if self._episodes.settings.steps else 1
        if self._findings.is_myopic or reserve < _FEWEST_EPISODES_FOR_CONSTANTS * length:
            return
        if not shows_state(self._memory.transitions, self._learner.inputs.places):
            self._searches_constant = True
            self._end = budget - reserve

    def _end_of_round(self) -> int:
        settings = self._episodes.settings
        share = (self._learner.rounds_done + 1) / self._method.rounds
        # The envs may all end an episode in the same tick.
        end = self._end if settings.steps else self._end - self._n_envs + 1
        return self._start + math.ceil(share * (end - self._start))

    def _exploration(self) -> float:
        """Return each parameter's chance to depart. With many, fewer do, or all would be noise."""
        n_parameters = len(self._episodes.problem.n_actions)
        first = _FIRST_EXPLORATION * min(1, 2 / n_parameters**0.5)
        last = self._method.exploration / n_parameters
        progress = min(1, 1.3 * self._learner.rounds_done / (self._method.rounds - 1))
        return first + progress * (last - first)

    def _race_budget(self) -> int:
        episodes = self._episodes
        length = episodes.steps / episodes.count if episodes.settings.steps else 1
        affordable = self._method.race_share * episodes.settings.budget / length
        return int(race.race_episodes(affordable) * length)

    def _policy(self, snapshot: str = "played") -> MessagePolicy:
        layers = Layers.from_arrays(self._learner.layers(snapshot).arrays(), float)
        n_features = self._episodes.problem.n_features
        return MessagePolicy(layers, self._learner.inputs, n_features, *self._episodes.shared)

    def findings_in_words(self, result: Policy) -> str:
        problem = self._episodes.problem
        found = ["actions may change later rewards"]
        if self._findings.is_myopic:
            found = ["actions do not change later rewards"]
        names = np.array(feature_names(problem.observation_space, problem.n_features))
        if echoes := ", ".join(names[self._findings.echoes]):
            found.append(f"the policy ignores observations that repeat the last action ({echoes})")
        found.append(f"the data chose {_DESIGNS_IN_WORDS[self._learner.design]}")
        if result is self._earlier:
            found.append("an earlier round's policy won the last race")
        elif not isinstance(result, MessagePolicy):
            found.append("a constant won the last race")
        return "; ".join(found)

    def _export(self) -> Arrays:
        episodes = self._episodes
        return {
            "findings": np.array([self._findings.length, self._findings.is_myopic]),
            "echoes": self._findings.echoes,
            "clocks": np.array([episodes.steps, episodes.count, self._blocks]),
            "span": np.array([self._start, self._end]),
            "searches_constant": np.array([self._searches_constant]),
            **self._memory.export(),
            **self._learner.export(),
            **self._behaviour.export(),
        }

    def _restore(self, arrays: Arrays) -> None:
        episodes = self._episodes
        episodes.steps, episodes.count, self._blocks = arrays["clocks"].tolist()
        self._start, self._end = arrays["span"].tolist()
        (self._searches_constant,) = arrays["searches_constant"].tolist()
        self._memory.restore(arrays)
        self._learner.restore(arrays)
        with borrowed_generators():
            self._behaviour.restore(arrays)
