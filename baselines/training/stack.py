"""A stack of learning agents, one a seed, that step together: act, then learn."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from baselines.config import Hyperparameters
from baselines.learners import Learner
from baselines.training.actor import Actor
from baselines.training.layout import Layout
from baselines.training.networks import Networks
from baselines.training.policy import Policy
from baselines.training.problem import Problem
from baselines.training.randomness import Uniforms
from baselines.training.replay import Replay
from baselines.training.update import Update


def epsilon(settings: Hyperparameters, progress: float) -> float:
    """The line from `start_e` at the first step to `end_e`, which applies after the warm-up."""
    share = min(1.0, progress / settings.exploration_fraction)
    return settings.start_e + share * (settings.end_e - settings.start_e)


class Stack:
    """Arrays are [seed, ...]; `progress` is the share of the run that is over."""

    def __init__(
        self,
        learner: Learner,
        layout: Layout,
        settings: Hyperparameters,
        seeds: Sequence[int],
        device: str = "cpu",
        dtype: torch.dtype = torch.float32,
    ) -> None:
        self.layout, self.settings = layout, settings
        where = torch.device(device)
        mixer = learner.mixer_layers(layout.n_features, layout.n_heads)
        self.networks = Networks(layout, mixer, seeds, where, dtype)
        self.replay = Replay(
            layout, len(seeds), settings.replay_size, settings.n_step, where, dtype
        )
        self.actor = Actor(self.networks)
        self.update = Update(learner, self.networks, self.replay, settings)
        if settings.reward_shift != "auto":
            self.update.reward_shift.fill_(settings.reward_shift)
        self._counts = np.array(layout.counts)
        self._places = np.argsort(layout.order)
        self._exploration = Uniforms(seeds, "exploration", 2 * len(self._counts))
        self._sampling = Uniforms(seeds, "replay", self.update.rows[0].size)
        self._rows = self.update.rows.reshape(len(seeds), -1)
        self._first_rows = np.arange(len(seeds))[:, None] * settings.replay_size
        self._needs_next_choices = (
            layout.n_prefix > 0 and learner.lookahead == "next-step" and settings.gamma > 0
        )
        self._joint = layout.heads == "joint"

    @property
    def steps(self) -> int:
        return self.replay.count

    def act(self, observation: np.ndarray, progress: float) -> np.ndarray:
        """Exploring actions [seed, dimension], in the env's order."""
        settings, n = self.settings, len(self._counts)
        draws = self._exploration[self.steps]
        if self.steps < settings.learning_starts:
            explore = draws[:, :n] < 1
        elif settings.exploration == "joint":
            explore = (draws[:, :1] < epsilon(settings, progress)).repeat(n, axis=1)
        else:
            explore = draws[:, :n] < epsilon(settings, progress) / 2
        self.actor.observe(observation)
        if explore.any():
            random = (draws[:, n:] * self._counts).astype(np.int64)
            self._choices = self.actor.choose(explore, random)
        else:
            self._choices = self.actor.choose(None, None)
        self._inputs = self.actor.inputs.copy()
        return self._choices.take(self._places, axis=1)

    def learn(
        self,
        reward: np.ndarray,
        next_observation: np.ndarray,
        bootstraps: np.ndarray,
        ended: np.ndarray,
        progress: float,
    ) -> None:
        """Store the outcome of the latest `act`, and make the updates that are due."""
        settings = self.settings
        self.actor.observe(next_observation)
        if self._needs_next_choices and bootstraps.any():
            # SAQL's a′ is the greedy action at the time of storing, as in the authors' runs.
            self.actor.choose(None, None)
        actions = self._choices
        if self._joint:
            actions = np.ravel_multi_index(tuple(actions.T), self._counts)[:, None]
        discount = settings.gamma * bootstraps
        self.replay.add(self._inputs, actions, reward, discount, self.actor.inputs, ended)
        steps = self.steps
        if steps < settings.learning_starts:
            return
        if steps == settings.learning_starts:
            self._calibrate()
        if steps % settings.update_every == 0:
            self._rows[:] = self._sampling[self.networks.updates] * len(self.replay)
            self._rows += self._first_rows
            self.update(settings.lr * (1 - progress if settings.lr_schedule == "linear" else 1))
        if steps % settings.target_update_freq == 0:
            self.networks.move_target(settings.tau)

    def _calibrate(self) -> None:
        """Fix the input scale and the reward shift from each seed's random warm-up."""
        actor, replay = self.actor, self.replay
        for seed, stored in enumerate(replay.records[:, : len(replay)]):
            records = stored.cpu().numpy().astype(float)
            if self.settings.standardise:
                inputs = records[:, replay.inputs][:, :-1]
                spread = inputs.std(0)
                actor.centre[seed, :-1] = inputs.mean(0)
                actor.gain[seed, :-1] = 1 / np.where(np.ptp(inputs, axis=0) > 0, spread, 1)
            if self.settings.reward_shift == "auto":
                self.update.reward_shift[seed] = -abs(np.median(records[:, Replay.REWARD])) / 5
        if self.settings.standardise:
            replay.rescale_inputs(actor.centre, actor.gain)
            actor.rescales = True

    def policy(self, index: int, problem: Problem, origin: dict[str, Any]) -> Policy:
        return Policy(
            self.layout,
            [layer[index].cpu().numpy() for layer in self.networks.online.layers],
            self.actor.centre[index].copy(),
            self.actor.gain[index].copy(),
            problem.observation_space,
            problem.action_space,
            origin,
        )

    def diverged(self) -> list[bool]:
        # Overflow shows in the second moment even while the weights are still finite.
        totals = self.networks.second_moment.sum(1) + self.networks.online.flat.amax(1)
        return (~totals.isfinite()).tolist()

    def _buffers(self) -> dict[str, torch.Tensor]:
        host = {
            "recent": self.replay.recent,
            "growing": self.replay.growing,
            "centre": self.actor.centre,
            "gain": self.actor.gain,
        }
        return {
            **self.networks.buffers(),
            **{name: torch.from_numpy(array) for name, array in host.items()},
            "replay": self.replay.records,
            "reward_shift": self.update.reward_shift,
        }

    def export(self, index: int) -> dict[str, np.ndarray]:
        """One seed's whole state. The two counters are also its random state."""
        arrays = {name: buffer[index].cpu().numpy() for name, buffer in self._buffers().items()}
        return {**arrays, "counters": np.array([self.steps, self.networks.updates])}

    def restore(self, index: int, arrays: dict[str, np.ndarray]) -> None:
        for name, buffer in self._buffers().items():
            buffer[index] = torch.from_numpy(arrays[name])
        self.replay.count, self.networks.updates = arrays["counters"].tolist()
        settings = self.settings
        self.actor.rescales = settings.standardise and self.steps >= settings.learning_starts
