"""The engine for any torch module. It defines what an update is; the stacked engine equals it."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from baselines.engines.base import Engine, check_target, learning_rate, shortfall
from baselines.engines.optimisers import OPTIMISERS
from baselines.engines.priorities import Priorities
from baselines.engines.replay import Replay
from baselines.layout import MISSING_ACTION
from baselines.learners import Batch, Table
from baselines.learners.networks import (
    Shape,
    head_values,
    input_layers,
    is_standard,
    load_arrays,
    scale_choices,
    torch_seeded,
)
from baselines.learners.registry import learner_name
from baselines.policies.base import Policy
from baselines.policies.module import ModulePolicy
from baselines.problems.problem import Problem
from baselines.problems.randomness import env_seed
from baselines.settings.own_settings import own_values

_Array = TypeVar("_Array", np.ndarray, Tensor)


class AutogradEngine(Engine):
    """One seed. In shapes, a *group* is a minibatch: one for each head, or one for all."""

    name = "autograd"
    stacks_seeds = False

    def _build(self) -> None:
        (seed,) = self.seeds
        settings = self.settings
        layout = self.layout
        self.online = self._initial_networks(seed).to(self.device, self.dtype).eval()
        self.target = copy.deepcopy(self.online).requires_grad_(False)
        self._modules = list(self.online.modules())
        self._has_own_train = any(type(m).train is not nn.Module.train for m in self._modules)
        self._parameters = {k: p for k, p in self.online.named_parameters() if p.requires_grad}
        self.optimiser = OPTIMISERS[settings.optimiser](self._parameters)
        self._priorities = (
            Priorities(settings, self.groups) if settings.prioritised_replay else None
        )
        self._shape = Shape.of(layout, settings.activation, settings.layer_norm)
        self._sparse = (
            input_layers(self.online["network"], self._shape) if settings.input_sparsity else []
        )
        self._seen = self._tensor(layout.visible()[0, self._features])
        padding = np.arange(max(layout.outputs)) >= np.array(layout.outputs)[:, None]
        self._padding = torch.from_numpy(padding[:, None]).to(self.device)
        self._noise = env_seed(seed, "torch", 1) << 31

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device, self.dtype)

    def _table(self, networks: nn.ModuleDict, state: Tensor, choices: Tensor) -> Tensor:
        """Values [head, batch, action], from [group, batch, ·]."""
        network = networks["network"]
        if len(state) == 1:
            values = network(state[0], choices[0]).transpose(0, 1)
        else:
            heads = range(len(state))
            values = torch.stack([head_values(network, m, state[m], choices[m]) for m in heads])
        if len(set(self.layout.outputs)) == 1:
            return values
        return values.masked_fill(self._padding, MISSING_ACTION)

    @torch.no_grad()
    def _values(self, heads: int | None, choices: np.ndarray) -> np.ndarray:
        state = self._tensor(self.inputs[..., self._features]) * self._seen
        made = torch.from_numpy(choices[..., : self.layout.n_heads]).to(self.device)
        with torch_seeded(self._noise + 2 * self.ticks):
            if heads is None:
                values = self._table(self.online, state, made)
            else:
                values = head_values(self.online["network"], heads, state[0], made[0])[None]
        return values[None].cpu().numpy()

    def _update(self, draws: np.ndarray, progress: float) -> None:
        settings = self.settings
        draws = draws.reshape(self.groups, -1)
        if self._priorities:
            rows, weights = self._priorities.sample(draws, self.steps, progress)
        else:
            rows = (draws * len(self.replay)).astype(np.int64)
            weights = np.ones(draws.shape)
        errors = self._differentiate(self.replay.records[0, rows], weights)
        if settings.max_grad_norm:
            nn.utils.clip_grad_norm_(self._parameters.values(), settings.max_grad_norm)
        self._step(learning_rate(settings, progress))
        if self._priorities:
            sizes = errors.abs().reshape(self.groups, -1, rows.shape[1]).mean(1)
            self._priorities.tell(rows, sizes.cpu().numpy())

    def _differentiate(self, records: np.ndarray, weights: np.ndarray) -> Tensor:
        """Sets the parameters' gradients for the weighted loss, and returns the errors."""
        with torch_seeded(self._noise + 2 * self.updates + 1):
            errors = self._errors(self._tensor(records))
        if self.settings.loss == "huber":
            losses = nn.functional.huber_loss(errors, torch.zeros_like(errors), reduction="none")
        else:
            losses = errors**2
        (losses * self._tensor(weights)).mean(-1).sum().backward()
        return errors.detach()

    def _rewards(self, records: _Array) -> _Array:
        """Return the rewards, shifted once for each step of a record's span and then scaled."""
        shift = records[..., Replay.SPAN] * self.scale.reward_shift.item()
        return (records[..., Replay.RETURN] + shift) * self.scale.reward_gain.item()

    def _errors(self, records: Tensor) -> Tensor:
        """The learner's prediction minus its target, on records [group, batch, ·]."""
        replay = self.replay
        state = records[..., replay.inputs][..., self._features] * self._seen
        next_state = records[..., replay.next_inputs][..., self._features] * self._seen
        choices = records[..., replay.actions].long()
        with torch.no_grad():
            ahead = self._look_ahead(state, choices, next_state, records)
            batch = Batch(
                reward=self._rewards(records)[None],
                discount=records[None, ..., Replay.DISCOUNT],
                next_online=Table(ahead[0][None]),
                next_target=Table(ahead[1][None]),
                state=state[None],
                next_state=next_state[None],
                mixer=_mixer(self.online),
                target_mixer=_mixer(self.target),
            )
            target = self.learner.target(batch)
        batch.mixer = _mixer(self.online)
        self._set_training(True)
        q = Table(self._table(self.online, state, choices)[None])
        self._set_training(False)
        taken = choices[0].T if self.groups == 1 else choices.diagonal(dim1=0, dim2=2).T
        prediction = self.learner.predict(q, taken[None], batch)
        check_target(self.learner, prediction, target)
        if gap := self.settings.action_gap:
            target = target - gap * shortfall(self.learner, q, prediction, batch)
        return (prediction - target)[0]

    def _set_training(self, mode: bool) -> None:
        """`Module.train`, which takes a tenth of an update, unless a module has its own."""
        if self._has_own_train:
            self.online.train(mode)
        else:
            for module in self._modules:
                vars(module)["training"] = mode

    def _next_choices(self, records: Tensor) -> Tensor:
        """The greedy choices at s′, which a record holds as inputs. No head reads the last."""
        centre, gain = (
            self._tensor(a[0, :, self._prefix]) for a in (self.scale.centre, self.scale.gain)
        )
        earlier = (records[..., self.replay.next_inputs][..., self._prefix] / gain + centre).round()
        return nn.functional.pad(earlier.long(), (0, self.layout.n_heads - self.layout.n_prefix))

    def _look_ahead(
        self, state: Tensor, choices: Tensor, next_state: Tensor, records: Tensor
    ) -> list[Tensor]:
        """The online and the target network's values where the learner's `lookahead` says."""
        both = (self.online, self.target)
        n = self.layout.n_heads
        if self.learner.lookahead == "next-head" and n > 1:
            # Head m + 1 values head m's minibatch at s; the first head the last one's at s′.
            def turned(now: Tensor, then: Tensor) -> Tensor:
                return torch.cat([then[-1:], now.expand(n, -1, -1)[:-1]])

            inputs = turned(state, next_state), turned(choices, self._next_choices(records))
            return [self._table(networks, *inputs).roll(-1, dims=0) for networks in both]
        heads = 1 if self.learner.lookahead == "first-head" else n
        if self.gamma == 0:  # The values of s′ count for nothing.
            return [state.new_zeros((heads, state.shape[1], 1))] * 2
        next_choices = self._next_choices(records)
        return [self._table(networks, next_state, next_choices)[:heads] for networks in both]

    @torch.no_grad()
    def _step(self, lr: float) -> None:
        settings = self.settings
        if settings.weight_decay:
            for parameter in self._parameters.values():
                parameter.mul_(1 - lr * settings.weight_decay)
        self.optimiser.step(lr)
        for layer in self._sparse:  # A group lasso: each input's weights shrink together.
            norms = layer.weight.norm(dim=0).clamp_min(1e-30)
            layer.weight.mul_((1 - lr * settings.input_sparsity / norms).clamp_min(0))

    @torch.no_grad()
    def _move_target(self) -> None:
        pairs = zip(
            self.target.state_dict().values(), self.online.state_dict().values(), strict=True
        )
        for old, new in pairs:
            old.lerp_(new, self.settings.tau) if old.is_floating_point() else old.copy_(new)

    def _calibrated(self) -> None:
        units = self.scale.centre[0, 0, self._prefix], self.scale.gain[0, 0, self._prefix]
        for networks in (self.online, self.target):
            scale_choices(networks, *units)

    def policy(self, index: int, problem: Problem, origin: dict[str, Any]) -> Policy:
        network = self.online["network"]
        settings = self.settings
        standard = is_standard(network, self._shape)
        if standard and settings.activation == "relu" and not settings.layer_norm:
            layers = self.layout.join(_arrays(network), MISSING_ACTION)
            return self._mlp_policy(0, layers, problem, origin)
        recipe = {
            "learner": learner_name(type(self.learner)),
            "settings": own_values(self.learner),
            "standard": standard,
            **settings.model_dump(include={"activation", "layer_norm"}),
        }
        scale = self.scale.centre[0, 0].copy(), self.scale.gain[0, 0].copy()
        spaces = problem.observation_space, problem.action_space
        return ModulePolicy(self.layout, network, *scale, *spaces, origin, settings.squash, recipe)

    def diverged(self) -> list[bool]:
        # Overflow shows in the optimiser's moments even while the weights are still finite.
        moments = self.optimiser.state.values()
        return [not all(t.isfinite().all() for t in (*self._parameters.values(), *moments))]

    def _export_networks(self, index: int) -> dict[str, np.ndarray]:
        arrays = _arrays(self.online, "online.") | _arrays(self.target, "target.")
        for (kind, name), value in self.optimiser.state.items():
            arrays[f"optimiser.{kind}.{name}"] = np.atleast_1d(value.cpu().numpy())
        return arrays | (self._priorities.export() if self._priorities else {})

    def _restore_networks(self, index: int, arrays: Mapping[str, np.ndarray]) -> None:
        try:
            load_arrays(self.online, arrays, "online.")
            load_arrays(self.target, arrays, "target.")
        except ValueError as error:
            raise ValueError(
                f"the checkpoint is of another network ({error}); after editing a learner, use "
                "a new folder"
            ) from None
        for (kind, name), value in self.optimiser.state.items():
            # Earlier releases saved nothing for a parameter that had had no step.
            saved = arrays.get(f"optimiser.{kind}.{name}", np.zeros(value.shape))
            value.copy_(torch.tensor(saved).reshape(value.shape))
        if self._priorities:
            self._priorities.restore(arrays["priorities"], arrays["priorities.state"])


def _mixer(networks: Any) -> dict[str, Tensor]:
    return {name: layer[None] for name, layer in networks["mixer"].items()}


def _arrays(module: nn.Module, prefix: str = "") -> dict[str, np.ndarray]:
    return {prefix + name: value.cpu().numpy() for name, value in module.state_dict().items()}
