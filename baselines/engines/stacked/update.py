"""One gradient step, for every head of every seed."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from baselines.engines.base import check_target, shortfall
from baselines.engines.compiled.program import Operation, Program
from baselines.engines.kernels import fused, mirror, run
from baselines.engines.replay import Replay
from baselines.engines.scale import Scale
from baselines.engines.stacked.adam import TorchAdam, make_adam
from baselines.engines.stacked.networks import Networks
from baselines.engines.stacked.passes import DensePass, WidePass
from baselines.learners import Batch, Learner, QValues, Table
from baselines.settings.config import Hyperparameters

_WIDE_FROM = 64


def _keeps(learner: Learner, method: str) -> bool:
    return getattr(getattr(learner, method), "__func__", None) is getattr(Learner, method)


class _Leaves:
    """The `QValues` that `predict` gets. Autograd starts from the two things that it can read."""

    def __init__(self, values: DensePass | WidePass, action: Tensor) -> None:
        self._values, self._action = values, action
        self.chosen = values.at(action).requires_grad_()
        self.whole: Tensor | None = None

    @property
    def table(self) -> Tensor:
        if self.whole is None:
            self.whole = self._values.table.detach().requires_grad_()
        return self.whole

    def best(self) -> Tensor:
        return self._values.best()

    def at(self, action: Tensor) -> Tensor:
        return self.chosen if action is self._action else Table(self.table).at(action)


class Update:
    """Set `rows`, then call. The learner's rule sees values; the passes are written out."""

    def __init__(
        self,
        learner: Learner,
        networks: Networks,
        replay: Replay,
        scale: Scale,
        settings: Hyperparameters,
    ) -> None:
        self._learner, self._networks, self._settings = learner, networks, settings
        layout, flat = networks.layout, networks.online.flat
        shape = (len(flat), 1 if learner.shared_batch else layout.n_heads, settings.batch_size)
        self.rows = np.zeros(shape, np.int64)
        """[seed, head or 1, batch]: places in the stack's replay, counted over all seeds."""
        self._source = replay.records.reshape(-1, replay.records.shape[2])
        self._sample = np.zeros((*shape, self._source.shape[1]), self._source.dtype)
        records, self._upload = mirror(self._sample, flat.device)
        self._inputs, self._next_inputs = (
            records[..., replay.inputs],
            records[..., replay.next_inputs],
        )
        actions = records[..., replay.actions]
        self._actions = (
            actions[:, 0] if learner.shared_batch else actions.diagonal(dim1=1, dim2=3)
        ).mT
        self._scale, self._rescales = (
            scale,
            settings.reward_shift != 0 or settings.reward_scale != 1,
        )
        self._return, self._span = self._sample[..., Replay.RETURN], self._sample[..., Replay.SPAN]

        self.wide = wide = (
            layout.n_heads == 1 and layout.outputs[0] >= _WIDE_FROM and not learner.shared_batch
        )
        self._current: WidePass | DensePass = (
            WidePass(networks.online, self._inputs)
            if wide
            else DensePass(networks.online.layers, self._inputs)
        )
        visible = layout.visible()
        mask = torch.from_numpy(visible[None, ..., None].repeat(layout.hidden[0], -1)).to(flat)
        self._current.bind_gradients(networks.gradient.layers, None if visible.all() else mask)

        self._rotates = learner.lookahead == "next-head" and layout.n_heads > 1
        ahead = self._next_inputs
        if self._rotates:
            ahead = flat.new_zeros((len(flat), layout.n_heads, *ahead.shape[2:]))
        self._ahead = ahead
        heads = slice(1) if learner.lookahead == "first-head" else slice(None)
        # A dense pass keeps only its table, and these two are over before the third begins.
        self._next: list[WidePass | DensePass] = [
            WidePass(weights, ahead)
            if wide
            else DensePass([w[:, heads] for w in weights.layers], ahead, self._current.hidden)
            for weights in (networks.online, networks.target)
        ]
        # With γ = 0 the values of s′ count for nothing, and those passes are skipped.
        self._looks_ahead = settings.gamma != 0 or self._rotates
        blank = Table(flat.new_zeros((len(flat), len(range(layout.n_heads)[heads]), shape[2], 1)))
        values: list[QValues] = [*self._next] if self._looks_ahead else [blank, blank]
        features = slice(layout.n_features)
        self._seen = torch.from_numpy(visible[0, features]).to(flat)
        self._states = self._inputs[..., features], self._next_inputs[..., features]
        self._batch = Batch(
            reward=records[..., Replay.RETURN],
            discount=records[..., Replay.DISCOUNT],
            next_online=values[0],
            next_target=values[1],
            state=self._states[0],
            next_state=self._states[1],
            mixer=networks.online.mixer,
            target_mixer=networks.target.mixer,
        )
        self._adam = make_adam(networks, self._current, settings.weight_decay)
        self._next_kernels = fused([kernel for values in self._next for kernel in values.kernels])
        only, *rest = self._next_kernels
        if isinstance(only, Program) and not rest and not wide:
            self._next_kernels = [Program(only.instructions, self._current.hidden.buffers)]
        self._target = flat.new_zeros((len(flat), layout.n_heads, shape[2], 1))
        self._whole = self._descent = None
        if _keeps(learner, "target") and learner.lookahead == "next-step":
            tables = [] if wide else [value.table for value in values]
            rule = [self._batch.reward[..., None], self._batch.discount[..., None], *tables]
            self._whole = self._compile(self._next if self._looks_ahead else [], rule)
        elif not wide:
            self._descent = self._compile([], [self._target, *[torch.zeros_like(self._target)] * 3])

    def _compile(
        self, before: Sequence[DensePass | WidePass], rule: list[Tensor]
    ) -> Program | None:
        """The passes `before` and the gradient step in one call, if `predict` is the default.

        `rule` holds the default target's reward, discount, and online and target values at s′.
        """
        current = self._current
        if not _keeps(self._learner, "predict") or self._batch.mixer:
            return None
        if isinstance(current, WidePass) or isinstance(self._adam, TorchAdam):
            return None
        bound, factor = (1, 1) if self._settings.loss == "huber" else (math.inf, 2)
        slope = Program.of(
            Operation.SLOPE,
            torch.tensor([[[[bound, factor, self._settings.action_gap]]]], dtype=torch.float32),
            *(current.table, self._actions[..., None], *rule, current.slope),
        )
        passes = [*before, current]
        forward = [kernel for values in passes for kernel in values.kernels]
        whole, *rest = fused([*forward, slope, *current.backward_kernels, *self._adam.by_layer])
        if rest or not isinstance(whole, Program):
            return None
        scratch = [*current.hidden.buffers, *current.hidden.deltas, self._networks.gradient.flat]
        return Program(whole.instructions, scratch + [current.slope] + [p.table for p in passes])

    def __call__(self, lr: float, number: int) -> None:
        """Adam's `number`-th step."""
        self._source.take(self.rows, 0, self._sample, "clip")  # Its other modes copy twice.
        if self._rescales:
            self._return += self._span * self._scale.reward_shift
            self._return *= self._scale.reward_gain
        self._adam.schedule(lr, number)
        (self._whole or self._by_the_rule)()
        self._networks.regularise(self._settings, lr)

    def _by_the_rule(self) -> None:
        run(self._upload)
        if self._networks.layout.hidden_features and self._batch.mixer:
            for state in self._states:
                state.mul_(self._seen)
        if self._looks_ahead:
            self._look_ahead()
        target = self._learner.target(self._batch)
        if self._descent and target.shape == self._target.shape[:3]:
            self._target[..., 0] = target.detach()
            self._descent()
        else:
            self._current.forward()
            self._differentiate(self._actions.long(), target)
            self._adam()

    def _look_ahead(self) -> None:
        if self._rotates:
            # Network m + 1 values head m's minibatch; network 1 values the last head's at s′.
            shared = self._learner.shared_batch
            self._ahead[:, 1:] = self._inputs if shared else self._inputs[:, :-1]
            self._ahead[:, 0] = self._next_inputs[:, -1]
        run(self._next_kernels)
        for values in self._next if self._rotates else ():
            values.table.copy_(values.table.roll(-1, dims=1))

    def _differentiate(self, action: Tensor, target: Tensor) -> None:
        batch, q = self._batch, _Leaves(self._current, action)
        if batch.mixer:
            mixer = {name: layer.detach().requires_grad_() for name, layer in batch.mixer.items()}
            batch = dataclasses.replace(batch, mixer=mixer)
        prediction = self._learner.predict(q, action, batch)
        check_target(self._learner, prediction, target)
        if gap := self._settings.action_gap:
            values = Table(self._current.table)
            target = target - gap * shortfall(self._learner, values, prediction, batch)
        # The derivative of the loss's mean over the batch.
        slope = prediction.detach() - target
        huber = self._settings.loss == "huber"
        (slope.clamp_(-1, 1) if huber else slope).mul_((1 if huber else 2) / slope.shape[-1])
        if prediction is q.chosen:
            self._current.backward(action, slope)
            return
        leaves = [*batch.mixer.values(), q.chosen, *([] if q.whole is None else [q.whole])]
        slopes = list(torch.autograd.grad(prediction, leaves, slope, materialize_grads=True))
        for out in self._networks.gradient.mixer.values():
            out.copy_(slopes.pop(0))
        if q.whole is None:
            self._current.backward(action, slopes[0])
        else:
            chosen, whole = slopes
            self._current.backward_table(
                whole.scatter_add(-1, action[..., None], chosen[..., None])
            )
