"""What both engines share: exploring, remembering, and the schedule of updates."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from torch import nn

from baselines.engines.replay import Replay
from baselines.engines.scale import Scale
from baselines.layout import Layout
from baselines.learners import Batch, Learner, QValues
from baselines.learners.networks import Shape, build_network, uniform
from baselines.policies.base import Policy
from baselines.policies.mlp import QPolicy
from baselines.problems.problem import Problem
from baselines.problems.randomness import Uniforms
from baselines.settings.hyperparameters import Hyperparameters

GREEDY = -1
"""The placeholder for a choice that the network is still to make."""


def epsilon(settings: Hyperparameters, progress: float) -> float:
    """The line from `start_e` at the first step to `end_e`, which applies after the warm-up."""
    share = min(1.0, progress / settings.exploration_fraction)
    return settings.start_e + share * (settings.end_e - settings.start_e)


def learning_rate(settings: Hyperparameters, progress: float) -> float:
    return settings.lr * (1 - progress if settings.lr_schedule == "linear" else 1)


def keeps_default(learner: Learner, method: str) -> bool:
    return getattr(getattr(learner, method), "__func__", None) is getattr(Learner, method)


def check_target(learner: Learner, prediction: torch.Tensor, target: torch.Tensor) -> None:
    if target.shape != prediction.shape:
        raise ValueError(
            f"{type(learner).__name__}.target has the shape {tuple(target.shape)}; "
            f"it must have that of predict, {tuple(prediction.shape)}"
        )


@torch.no_grad()
def shortfall(learner: Learner, q: QValues, prediction: torch.Tensor, batch: Batch) -> torch.Tensor:
    """How far a prediction is below the greedy action's. A target loses `action_gap` times that.

    This is advantage learning (Bellemare et al., 2016), with the online network's values.
    """
    return learner.predict(q, q.best(), batch) - prediction


class Engine(ABC):
    """Learning agents, one a seed, that step together: `act`, then `learn`.

    Arrays are [seed, env, ...]; `progress` is the share of the run that is over.
    """

    name: ClassVar[str]
    stacks_seeds: ClassVar[bool]

    def __init__(
        self,
        learner: Learner,
        layout: Layout,
        settings: Hyperparameters,
        seeds: Sequence[int],
        device: str = "cpu",
        dtype: torch.dtype = torch.float32,
    ) -> None:
        self.learner = learner
        self.layout = layout
        self.settings = settings
        self.seeds = seeds
        self.device = torch.device(device)
        self.dtype = dtype
        self.gamma = float(settings.gamma)
        shape = (len(seeds), settings.n_envs)
        precision = torch.ones(0, dtype=dtype).numpy().dtype
        self.replay = Replay(layout, shape, settings.replay_size, settings.n_step, precision)
        self.scale = Scale(layout, settings, len(seeds), precision)
        self.inputs = np.ones((*shape, layout.n_inputs), precision)
        """The rows that the heads act on: the state, the choices so far, and a 1."""
        self.updates = self.ticks = 0
        """`ticks` counts the calls of `learn`. The counters are all the random state there is."""
        self.mixer_layers = learner.mixer_layers(layout.n_features, layout.n_heads)
        self.groups = 1 if learner.shared_batch else layout.n_heads
        """The minibatches of an update."""
        self._counts = np.array(layout.counts)
        self._unmade = np.full((*shape, len(self._counts)), GREEDY, np.int64)
        self._places = np.argsort(layout.order)
        self._exploration = Uniforms(seeds, "exploration", 2 * len(self._counts) * settings.n_envs)
        self._sampling = Uniforms(seeds, "replay", self.groups * settings.batch_size)
        self._ended = np.zeros(len(seeds), np.int64)
        self._features = slice(layout.n_features)
        self._prefix = slice(layout.n_features, layout.n_features + layout.n_prefix)
        self._needs_next_choices = (
            layout.n_prefix > 0 and learner.lookahead == "next-step" and self.gamma > 0
        )
        self._build()

    @abstractmethod
    def _build(self) -> None:
        """Make the networks and their optimiser."""

    @abstractmethod
    def _values(self, heads: int | None, choices: np.ndarray) -> np.ndarray:
        """[seed, head, env, action] on `inputs`: of one head, after `choices`; or of all."""

    @abstractmethod
    def _update(self, draws: np.ndarray, progress: float) -> None:
        """One gradient step on the records that uniform `draws` [seed, group · batch] pick."""

    @abstractmethod
    def _move_target(self) -> None: ...

    @abstractmethod
    def _export_networks(self, index: int) -> dict[str, np.ndarray]:
        """`online.…`, `target.…` and `optimiser.…`, named as in the autograd engine."""

    @abstractmethod
    def _restore_networks(self, index: int, arrays: Mapping[str, np.ndarray]) -> None: ...

    @abstractmethod
    def policy(self, index: int, problem: Problem, origin: dict[str, Any]) -> Policy:
        """One seed's greedy policy. It may share the weights; `precise()` copies them."""

    @abstractmethod
    def diverged(self) -> list[bool]: ...

    def _calibrated(self) -> None:  # noqa: B027
        """Called when `scale` has changed."""

    @property
    def steps(self) -> int:
        return self.replay.count

    def _initial_networks(self, seed: int) -> nn.ModuleDict:
        """The `network`, and the `mixer`'s layers [inputs + 1, outputs], as a seed begins."""
        shape = Shape.of(self.layout, self.settings.activation, self.settings.layer_norm, seed)
        network = build_network(self.learner, shape, seed)
        mixer = nn.ParameterDict()
        for name, (inputs, outputs) in self.mixer_layers.items():
            values = uniform(shape.rng, (inputs + 1, outputs), inputs)
            mixer[name] = nn.Parameter(torch.from_numpy(values).float())
        return nn.ModuleDict({"network": network, "mixer": mixer})

    def _mlp_policy(
        self, index: int, layers: Sequence[np.ndarray], problem: Problem, origin: dict[str, Any]
    ) -> QPolicy:
        scale = self.scale.centre[index, 0].copy(), self.scale.gain[index, 0].copy()
        spaces = problem.observation_space, problem.action_space
        return QPolicy(self.layout, layers, *scale, *spaces, origin, self.settings.squash)

    def act(self, observation: np.ndarray, progress: float) -> np.ndarray:
        """Exploring actions [seed, env, dimension], in the env's order."""
        settings = self.settings
        n = len(self._counts)
        draws = self._exploration[self.ticks].reshape(len(self.seeds), -1, 2 * n)
        if self.steps < settings.learning_starts:
            explore = draws[..., :n] < 1
        elif settings.exploration == "joint":
            explore = draws[..., :1] < epsilon(settings, progress)
        else:
            explore = draws[..., :n] < epsilon(settings, progress) / 2
        self.inputs[..., self._features] = self.scale.features(observation)
        self._choices = self._unmade.copy()
        if np.count_nonzero(explore):
            np.copyto(self._choices, draws[..., n:] * self._counts, "unsafe", explore)
        self._complete(self._choices)
        self._acted_on = self.inputs.copy()
        return self._choices.take(self._places, axis=-1)

    def _complete(self, choices: np.ndarray) -> None:
        """Fill in the `GREEDY` ones of choices [seed, env, dimension], in the order of choosing.

        `inputs` then shows them to the later heads.
        """
        layout = self.layout
        prefix = self._prefix
        unmade = choices == GREEDY
        if not unmade.any():
            self.inputs[..., prefix] = self.scale.choices(prefix, choices[..., : layout.n_prefix])
        elif layout.heads == "sequential":
            made = choices * ~unmade
            for head, count in enumerate(layout.outputs):
                best = self._values(head, made)[:, 0, :, :count].argmax(-1)
                np.copyto(made[..., head], best, where=unmade[..., head])
                if (column := prefix.start + head) < prefix.stop:
                    self.inputs[..., column] = self.scale.choices(column, made[..., head])
            choices[:] = made
        else:
            best = self._best(choices * ~unmade)
            if layout.heads == "joint" and len(self._counts) > 1:
                best = layout.split_joint(best[:, 0])
            else:  # A diverged network can prefer an action that only pads its head.
                best = np.minimum(best.swapaxes(1, 2), self._counts - 1)
            np.copyto(choices, best, where=unmade)

    def _best(self, choices: np.ndarray) -> np.ndarray:
        """[seed, head, env]: the greedy action of each head, all at once."""
        return self._values(None, choices).argmax(-1)

    def learn(
        self,
        reward: np.ndarray,
        next_observation: np.ndarray,
        bootstraps: np.ndarray,
        ended: np.ndarray,
        progress: float,
        moved: np.ndarray | None = None,
    ) -> None:
        """Store the outcome of the latest `act`, and make the updates that are due."""
        settings = self.settings
        before = self.steps
        self.inputs[..., self._features] = self.scale.features(next_observation)
        if self._needs_next_choices and np.count_nonzero(bootstraps):
            # SAQL's a′ is the greedy action at the time of storing, as in the authors' runs.
            self._complete(self._unmade.copy())
        actions: Any = self._choices
        if self.layout.heads == "joint" and len(self._counts) > 1:
            actions = np.ravel_multi_index(tuple(actions.T), self._counts).T[..., None]
        reward = self.scale.reward(reward)
        discount = self.gamma * bootstraps
        self.replay.add(self._acted_on, actions, reward, discount, self.inputs, ended, moved)
        self.ticks += 1
        if before < settings.learning_starts:
            self._ended += ended.sum(1)
        for step in range(max(before + 1, settings.learning_starts), self.steps + 1):
            if step == settings.learning_starts:
                self.scale.calibrate(self.replay, self._ended)
                self._calibrated()
            if step % settings.update_every == 0:
                self._update(self._sampling[self.updates], progress)
                self.updates += 1
            if step % settings.target_update_freq == 0:
                self._move_target()

    def export(self, index: int) -> dict[str, np.ndarray]:
        """One seed's whole state, in named arrays that either engine can take up."""
        return {
            **self._export_networks(index),
            **self.replay.export(index),
            **self.scale.export(index),
            "counters": np.array([self.steps, self.updates, self.ticks, self._ended[index]]),
        }

    def restore(self, index: int, arrays: Mapping[str, np.ndarray]) -> None:
        """All seeds of a stack must come from the same step."""
        steps, self.updates, self.ticks, self._ended[index] = arrays["counters"].tolist()
        self.replay.restore(index, arrays, steps)
        self.scale.restore(index, arrays, steps)
        self._restore_networks(index, arrays)
        self._calibrated()
