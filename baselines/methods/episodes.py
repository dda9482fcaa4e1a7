"""The training episodes of a policy search: its budget, and a record from which it resumes."""

from __future__ import annotations

import hashlib
import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from baselines.formats.versions import Arrays
from baselines.methods.old_checkpoints import OldBlocks
from baselines.policies.base import Policy, Shared
from baselines.policies.fixed import ConstantPolicy
from baselines.policies.linear import LinearPolicy
from baselines.policies.units import Coding, Standardiser
from baselines.problems.evaluation import Chooser, Score, play_seeded
from baselines.problems.problem import Problem
from baselines.problems.randomness import stream
from baselines.settings.config import RunSettings
from dacbench_candid.algorithm.env import UNSOLVED_FACTOR

_PILOT_EPISODES = 8
_TYPICAL_EPISODES = 4
_MOST_STEPS_SEEN = 2_000


class BudgetSpentError(Exception):
    """Ends a search. The policy that it last yielded is its result."""


@dataclass(frozen=True)
class ObservationStats:
    """What some episodes showed."""

    standardiser: Standardiser
    length: float
    """The number of steps in a typical episode."""
    returns: np.ndarray


class Episodes:
    """A search that draws from `rng` alone, and learns from `play` alone, resumes exactly.

    It is simply run again, and gets the recorded returns in place of new episodes.
    """

    def __init__(
        self, settings: RunSettings, seed: int, problem: Problem, origin: dict[str, Any]
    ) -> None:
        self.settings = settings
        self.seed = seed
        self.problem = problem
        self.rng = stream(seed, "search")
        self.shared: Shared = problem.observation_space, problem.action_space, origin
        """The last arguments of any policy."""
        self.steps = self.count = 0
        self.state: Arrays = {}
        """What checkpoints store for a search that cannot be run again from its start."""
        self._next_block = 0
        self._lowest_solved = math.inf
        self._records: list[np.ndarray] = []
        """Each has a digest of what was asked, the steps that it took, and its values."""
        self._recorded: deque[np.ndarray] = deque()
        self._old_blocks = OldBlocks()

    @property
    def clock(self) -> int:
        return self.steps if self.settings.steps else self.count

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        return min(1.0, self.clock / self.settings.budget)

    def left(self) -> int:
        """The episodes that the budget still holds. Under a budget of steps, an estimate."""
        settings = self.settings
        length = self.problem.episode_steps(self.settings)
        if not settings.steps:
            return settings.budget - self.count
        if length:
            return (settings.budget - self.steps) // length
        if not self.count:
            rng = stream(self.seed, "static pilot")
            while self.count < _PILOT_EPISODES and self.steps <= settings.budget / 20:
                self.play([self.constant(self.problem.actions.draw(rng))], [self.count])
        return (settings.budget - self.steps) * self.count // max(1, self.steps)

    def constant(self, action: Any) -> ConstantPolicy:
        """Return a constant policy. Give a range's entry as its value, a choice by its index."""
        return ConstantPolicy(np.asarray(action), *self.shared)

    def linear(self, action: Any, standardiser: Standardiser) -> LinearPolicy:
        """The linear policy that always plays this action. Search on from its `weights`."""
        weights = np.zeros((self.coding.size, 1 + len(standardiser.centre)))
        weights[:, 0] = self.coding.units(np.asarray(action, float)[None])[0]
        return LinearPolicy(weights, standardiser, *self.shared)

    @cached_property
    def coding(self) -> Coding:
        return Coding(self.problem.actions.dimensions)

    def fresh(self, count: int) -> list[int]:
        """Blocks that no policy has played. They go through the training instances in turn."""
        self._next_block += count
        return list(range(self._next_block - count, self._next_block))

    def play(self, policies: Sequence[Policy], blocks: Sequence[int], size: int = 1) -> np.ndarray:
        """Each policy's mean return on its block of `size` episodes.

        A block's number decides its instances and seeds, so policies on one block meet the same
        luck. Raises `BudgetSpentError` if the budget does not reach.
        """
        known = []
        for mean, steps in self._old_blocks.take(policies, size):
            self.charge(steps, size)
            known.append(mean)
        self._next_block = max(self._next_block, (1 + max(blocks)) * size)
        policies = policies[len(known) :]
        blocks = blocks[len(known) :]
        if not policies:
            return np.array(known)

        def means() -> tuple[np.ndarray, int]:
            score, _ = self._play(policies, blocks, size, observes=False)
            if self.problem.cost is None:
                return score.returns.reshape(-1, size).mean(1), score.steps
            returns, lowest = self._with_unsolved_last(score)
            return np.r_[returns.reshape(-1, size).mean(1), lowest], score.steps

        values = self._replayed(policies, blocks, size, means)
        if self.problem.cost is not None:
            self._lowest_solved = values[-1]
        return np.r_[known, values[: len(policies)]]

    def _with_unsolved_last(self, score: Score) -> tuple[np.ndarray, float]:
        """Giving up early must not pay: an unsolved run costs more than any solved one so far.

        Also gives the lowest return of those.
        """
        if "solved" not in score.figures:
            raise ValueError(f"an episode was cut off before it gave its {self.problem.cost}")
        is_solved = score.figures["solved"] > 0
        lowest = score.returns[is_solved].min(initial=self._lowest_solved)
        worse = np.minimum(score.returns, lowest - math.log(UNSOLVED_FACTOR))
        return np.where(is_solved, score.returns, worse), lowest

    def observe(self, policies: Sequence[Policy], keeps_flags: bool = False) -> ObservationStats:
        """One fresh episode of each, to learn the units of the observations."""
        blocks = self.fresh(len(policies))

        def summary() -> tuple[np.ndarray, int]:
            score, seen = self._play(policies, blocks, 1, observes=True)
            standardiser = Standardiser.of(np.concatenate(seen), keeps_flags)
            length = np.median([episode[-1, 0] + 1 for episode in seen])
            return np.r_[standardiser.centre, standardiser.gain, length, score.returns], score.steps

        values = self._replayed(policies, blocks, 1, summary)
        width = 1 + self.problem.n_features
        centre, gain, length, returns = np.split(values, [width, 2 * width, 2 * width + 1])
        return ObservationStats(Standardiser(centre, gain), float(length[0]), returns)

    def typical_features(self, policy: Policy) -> np.ndarray:
        """Their mean over a few episodes of this policy. Like an evaluation, it costs no budget."""
        blocks = range(_TYPICAL_EPISODES)
        _, seen = self._play([policy] * len(blocks), blocks, 1, observes=True, is_free=True)
        return np.concatenate(seen).mean(0)[1:]

    def charge(self, steps: int, episodes: int) -> None:
        """Count against the budget what a search has played by stepping the env itself."""
        self.steps += steps
        self.count += episodes

    def _replayed(
        self,
        policies: Sequence[Policy],
        blocks: Sequence[int],
        size: int,
        play: Callable[[], tuple[np.ndarray, int]],
    ) -> np.ndarray:
        if self.settings.episodes and self.count + len(policies) * size > self.settings.budget:
            raise BudgetSpentError
        asked = b"".join(
            [np.array([*blocks, size]).tobytes(), *(each.digest() for each in policies)]
        )
        digest = int.from_bytes(hashlib.blake2b(asked, digest_size=6).digest(), "little")
        if self._recorded and self._recorded[0][0] == digest:
            record = self._recorded.popleft()
        else:
            self._recorded.clear()  # Another processor's rounding has led the search elsewhere.
            values, steps = play()
            record = np.r_[digest, steps, values]
        self._records.append(record)
        self.charge(int(record[1]), len(policies) * size)
        return record[2:]

    def _play(
        self,
        policies: Sequence[Policy],
        blocks: Sequence[int],
        size: int,
        observes: bool,
        is_free: bool = False,
    ) -> tuple[Score, list[np.ndarray]]:
        problem = self.problem
        settings = self.settings
        allowance = settings.steps - self.steps if settings.steps and not is_free else None
        length = problem.episode_steps(settings) or 1
        if allowance is not None and allowance < length * len(policies) * size:
            raise BudgetSpentError
        order = self._instance_order
        numbers = order[(np.array(blocks)[:, None] * size + np.arange(size)).ravel() % len(order)]
        seeds = [
            seed
            for block in blocks
            for seed in stream(self.seed, "static episodes", block)
            .integers(2**32, size=size)
            .tolist()
        ]
        owners = np.repeat(np.arange(len(policies)), size)
        limits = settings.max_episode_steps, allowance, observes
        if problem.workers and problem.dynamics is None and policies[0].plays_alike_anywhere:
            singles = zip(owners.tolist(), numbers, seeds, strict=True)
            plays = [
                _Play([policies[o]], np.zeros(1, int), np.array([n]), [s], *limits)
                for o, n, s in singles
            ]
            results = problem.workers.play(problem, plays)
        else:
            results = [_Play(policies, owners, numbers, seeds, *limits)(problem)]
        scores = [score for score, _ in results if score is not None]
        if allowance is not None and (
            len(scores) < len(results) or sum(s.steps for s in scores) > allowance
        ):
            self.steps += allowance  # Episodes that were cut short would look cheap, and are lost.
            raise BudgetSpentError
        return Score.joined(scores), [episode for _, seen in results for episode in seen]

    @cached_property
    def _instance_order(self) -> np.ndarray:
        return stream(self.seed, "static instances").permutation(len(self.problem.splits["train"]))

    def export(self) -> Arrays:
        records = [*self._records, *self._recorded]
        sizes = np.array([len(record) for record in records], np.int64)
        return {"records": np.concatenate([[], *records]), "record_sizes": sizes, **self.state}

    def restore(self, arrays: Arrays) -> None:
        self.state = {
            key: array
            for key, array in arrays.items()
            if key not in ("records", "record_sizes", "counters")
        }
        self._old_blocks = OldBlocks(arrays.get("blocks", ()))
        if len(arrays.get("record_sizes", ())):
            self._recorded = deque(
                np.split(arrays["records"], np.cumsum(arrays["record_sizes"])[:-1])
            )


@dataclass(frozen=True)
class _Play:
    """Some episodes, as plain data that a worker can play too."""

    policies: Sequence[Policy]
    owners: np.ndarray
    numbers: np.ndarray
    seeds: Sequence[int]
    max_steps: int
    allowance: int | None
    observes: bool

    def __call__(self, problem: Problem) -> tuple[Score | None, list[np.ndarray]]:
        """No score, if they would take more steps than the allowance."""
        kinds = {type(policy) for policy in self.policies}
        cls = kinds.pop() if len(kinds) == 1 else Policy
        seen: list[list[np.ndarray]] = [[] for _ in self.seeds] if self.observes else []
        is_serial = not (problem.lockstep or problem.dynamics or problem.batched)
        chooser = cls.in_turn if is_serial else cls.together
        choose = self._watched(chooser(self.policies, self.owners), seen)
        try:
            score = play_seeded(choose, problem, "train", self.numbers, self.seeds, self.max_steps)
        except BudgetSpentError:
            return None, []
        return score, [np.array(episode) for episode in seen]

    def _watched(self, choose: Chooser, seen: list[list[np.ndarray]]) -> Chooser:
        left, ages = self.allowance, np.zeros(len(self.seeds), int)
        strides = np.ones(len(self.seeds), int)

        def watch(features: np.ndarray, rows: np.ndarray) -> np.ndarray:
            nonlocal left
            if left is not None and (left := left - len(rows)) < 0:
                raise BudgetSpentError
            if seen:
                for row, own in zip(rows, features, strict=True):
                    if not ages[row] % strides[row]:
                        seen[row].append(np.r_[ages[row], own])
                    if len(seen[row]) > _MOST_STEPS_SEEN:  # Thinned, so that memory stays bounded.
                        seen[row] = seen[row][::2]
                        strides[row] *= 2
                    ages[row] += 1
            return choose(features, rows)

        return watch if left is not None or seen else choose
