"""Playing the training envs with the policy so far, and exploring around it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from baselines.formats.versions import Arrays
from baselines.methods.episodes import Episodes
from baselines.methods.fpi.transitions import Transitions
from baselines.policies.messages import Inputs, Layers, with_steps
from baselines.problems.envs import training_envs
from baselines.problems.parameters import Parameter
from baselines.problems.randomness import stream

TICKS_A_BLOCK = 64
"""A tick is one step of every env. A run can be saved after each block."""
_NEIGHBOUR_SHARE = 0.6
_HELD_OUT_SHARE = 0.2
_INSTANCES_TO_HOLD_OUT = 10
_STEPS_A_STRETCH = 200


class Exploration:
    """A block's random departures from the policy. Most go to a neighbour, if there is an order."""

    def __init__(
        self, dimensions: Sequence[Parameter], n_envs: int, rate: float, rng: np.random.Generator
    ) -> None:
        counts = np.array([each.count for each in dimensions])[:, None]
        has_order = np.array([each.kind != "unordered" for each in dimensions])[:, None]
        departs, is_near, side, anywhere = rng.random((4, TICKS_A_BLOCK, len(counts), n_envs))
        departs = departs < rate
        is_near = has_order & (is_near < _NEIGHBOUR_SHARE)
        self.uniform = (anywhere * counts).astype(np.int64)
        """[tick, head, env]"""
        self._jumps = departs & ~is_near
        self._shifts = np.where(departs & is_near, np.where(side < 0.5, 0, 2), 1)
        # At either end, a step outwards is turned round.
        self._neighbours = [np.pad(np.arange(count), 1, "reflect") for (count,) in counts]
        self.greedy = np.full_like(self.uniform, -1)

    def amend(self, tick: int, head: int, best: np.ndarray) -> np.ndarray:
        self.greedy[tick, head] = best
        near = self._neighbours[head][best + self._shifts[tick, head]]
        return np.where(self._jumps[tick, head], self.uniform[tick, head], near)


class Behaviour:
    """One seed's training envs. Use it inside `borrowed_generators`."""

    def __init__(self, episodes: Episodes, n_envs: int) -> None:
        settings = episodes.settings
        self._episodes = episodes
        self.envs = training_envs(episodes.problem, [episodes.seed], settings, n_envs)
        self._ages = np.zeros(n_envs, np.int64)
        self._bootstraps = settings.bootstrap_truncated
        if self._bootstraps is None:
            self._bootstraps = episodes.problem.bootstrap_truncated
        self._lots = stream(episodes.seed, "held out").permutation(100) < 100 * _HELD_OUT_SHARE

    def play(
        self,
        policy: tuple[Inputs, Layers] | None,
        rate: float,
        until: int,
        rng: np.random.Generator,
    ) -> Transitions:
        """Play a block, or until the budget's clock shows `until`. No policy means random play."""
        episodes = self._episodes
        envs = self.envs
        n_envs = len(self._ages)
        exploration = Exploration(episodes.problem.actions.dimensions, n_envs, rate, rng)
        ticks = []
        counted = np.zeros((TICKS_A_BLOCK, n_envs), bool)
        for tick in range(TICKS_A_BLOCK):
            state = with_steps(envs.observation[0], self._ages)
            action = exploration.uniform[tick].T
            if policy:
                inputs, layers = policy
                seen = inputs(state).astype(np.float32)
                action = layers.choose(seen, partial(exploration.amend, tick))
            number = envs.episodes[0].copy()
            most = until - episodes.steps if episodes.settings.steps else n_envs
            *outcome, moved = envs.step(action[None], most)
            after, reward, terminated, truncated = (array[0] for array in outcome)
            ticks.append((state, action, reward, after.copy(), terminated, truncated, number))

            counted[tick, slice(None) if moved is None else moved] = True
            is_over = (terminated | truncated) & counted[tick]
            self._ages = np.where(is_over, 0, self._ages + counted[tick])
            episodes.charge(int(counted[tick].sum()), int(is_over.sum()))
            if episodes.clock >= until:
                break
        counted = counted[: len(ticks)]
        state, action, reward, after, terminated, truncated, number = (
            np.array(column)[counted] for column in zip(*ticks, strict=True)
        )
        greedy = exploration.greedy[: len(ticks)].swapaxes(1, 2)[counted]
        return Transitions(
            state.astype(np.float32),
            action.astype(np.int32),
            reward.astype(float),
            with_steps(after, state[:, 0] + 1).astype(np.float32),
            terminated if self._bootstraps else terminated | truncated,
            (action != greedy).any(1),
            self._is_held_out(number * n_envs + counted.nonzero()[1], state[:, 0]),
        )

    def _is_held_out(self, episode: np.ndarray, step: np.ndarray) -> np.ndarray:
        """Hold out whole instances if there are enough, and otherwise stretches of episodes."""
        instances = len(self._episodes.problem.splits["train"])
        if instances >= _INSTANCES_TO_HOLD_OUT:
            return self._lots[episode % instances % len(self._lots)]
        stretch = step.astype(np.int64) // _STEPS_A_STRETCH
        return self._lots[(episode + 37 * stretch) % len(self._lots)]

    def export(self) -> Arrays:
        return {**self.envs.export(0), "behaviour.ages": self._ages}

    def restore(self, arrays: Arrays) -> None:
        self.envs.restore(0, arrays)
        self._ages = arrays["behaviour.ages"]
