"""The stacked engine behind the engines' protocol."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from baselines.engines.base import Engine, learning_rate
from baselines.engines.compiled.program import Operation, Program, takes
from baselines.engines.kernels import Kernel, fused, host_reader, mirror, run
from baselines.engines.stacked.minibatch import Minibatch
from baselines.engines.stacked.networks import Networks
from baselines.engines.stacked.passes import DensePass, WidePass
from baselines.engines.stacked.update import Update
from baselines.learners.networks import Shape, is_standard
from baselines.policies.mlp import QPolicy
from baselines.problems.problem import Problem
from baselines.settings.hyperparameters import Hyperparameters

# The settings that this engine implements, itself or through the loop and the base class.
_IMPLEMENTED = {
    *("lr", "lr_schedule", "batch_size", "gamma", "n_step", "target_update_freq", "tau"),
    *("start_e", "end_e", "exploration_fraction", "exploration"),
    *("learning_starts", "replay_size", "update_every", "n_envs"),
    *("standardise", "squash", "hide_previous_action"),
    *("reward_shift", "reward_scale", "squash_rewards"),
    *("width", "depth", "loss", "weight_decay", "input_sparsity", "action_gap"),
    "priority_correction",  # It has no effect without prioritised_replay, which is refused.
}


def unsupported_settings(settings: Hyperparameters) -> list[str]:
    """Return the settings that are not at their default, and that this engine would ignore."""
    return list(settings.model_dump(exclude=_IMPLEMENTED, exclude_defaults=True))


class StackedEngine(Engine):
    name = "stacked"
    stacks_seeds = True

    @staticmethod
    def lacks(network: nn.Module, shape: Shape, settings: Hyperparameters) -> list[str]:
        """What it would need, and has not, to run this network under these settings."""
        own = [] if is_standard(network, shape) else ["a network of one's own"]
        return unsupported_settings(settings) + own

    def _build(self) -> None:
        layout = self.layout
        count = len(self.seeds)
        self.networks = Networks(layout, self.mixer_layers, count, self.device, self.dtype)
        for index, seed in enumerate(self.seeds):
            start = {k: v.numpy() for k, v in self._initial_networks(seed).state_dict().items()}
            self.networks.online.load(index, start)
        self.networks.target.flat.copy_(self.networks.online.flat)
        minibatch = Minibatch(self.replay, self.scale, self.settings, self.groups, self.device)
        self.update = Update(self.learner, self.networks, minibatch, self.settings)
        self._rows = minibatch.rows.reshape(count, -1)
        self._first_rows = np.arange(count)[:, None] * self.settings.replay_size

        inputs, upload = mirror(self.inputs, self.device)
        groups: dict[int | None, slice] = {None: slice(None)}
        if layout.heads == "sequential":
            groups = {head: slice(head, head + 1) for head in range(layout.n_heads)}
        self._acting = {}
        for key, heads in groups.items():
            layers = [layer[:, heads] for layer in self.networks.online.layers]
            acting = DensePass(layers, inputs[:, None])
            self._acting[key] = upload + acting.kernels, host_reader(acting.table)
        self._choosing = self._wide = None
        if takes(inputs) and self.update.wide and layout.heads == "joint":
            self._wide = WidePass(self.networks.online, inputs[:, None])
        elif takes(inputs) and (layout.heads != "joint" or len(layout.counts) == 1):
            self._made = np.zeros((*inputs.shape[:2], layout.n_heads), np.int64)
            self._choosing = self._bind_choosing(inputs[:, None])

    def _bind_choosing(self, inputs: Tensor) -> list[Kernel]:
        """Calls that complete `_made`, head by head."""
        layout = self.layout
        kernels: list[Kernel] = []
        made, *scale = (
            torch.from_numpy(array)[:, None]
            for array in (self._made, self.scale.centre, self.scale.gain)
        )
        for head, count in enumerate(layout.outputs):
            values = DensePass([w[:, head, None] for w in self.networks.online.layers], inputs)
            operands = [values.table[..., :count], made[..., head, None]]
            if head < layout.n_prefix:
                operands += [t[..., layout.n_features + head, None] for t in (inputs, *scale)]
            kernels += [*values.kernels, Program.of(Operation.CHOOSE, *operands)]
        return fused(kernels)

    def _complete(self, choices: np.ndarray) -> None:
        if self._choosing is None:
            super()._complete(choices)
        else:
            self._made[:] = choices
            run(self._choosing)
            choices[:] = self._made

    def _values(self, heads: int | None, choices: np.ndarray) -> np.ndarray:
        kernels, values = self._acting[heads]
        run(kernels)
        return values()

    def _best(self, choices: np.ndarray) -> np.ndarray:
        if self._wide is None:
            return super()._best(choices)
        self._wide.forward()
        return self._wide.best().numpy()

    def _update(self, draws: np.ndarray, progress: float) -> None:
        self._rows[:] = draws * len(self.replay)
        if len(self.seeds) > 1:
            self._rows += self._first_rows
        self.update(learning_rate(self.settings, progress), self.updates + 1)

    def _move_target(self) -> None:
        self.networks.target.flat.lerp_(self.networks.online.flat, self.settings.tau)
        self.networks.target.changed()

    def policy(self, index: int, problem: Problem, origin: dict[str, Any]) -> QPolicy:
        layers = [layer[index].cpu().numpy() for layer in self.networks.online.layers]
        return self._mlp_policy(index, layers, problem, origin)

    def diverged(self) -> list[bool]:
        # Overflow shows in the second moment even while the weights are still finite.
        totals = self.networks.second_moment.flat.sum(1) + self.networks.online.flat.amax(1)
        return (~totals.isfinite()).tolist()

    def _export_networks(self, index: int) -> dict[str, np.ndarray]:
        arrays: dict[str, np.ndarray] = {}
        for prefix, weights in self.networks.saved().items():
            named = weights.named(index)
            arrays |= {prefix + name: array for name, array in named.items()}
        count = np.array([self.updates], np.float32)
        return arrays | {f"optimiser.step.{name}": count for name in named}

    def _restore_networks(self, index: int, arrays: Mapping[str, np.ndarray]) -> None:
        self.networks.restore(index, arrays)
