"""One gradient step for every head of every seed."""

from __future__ import annotations

import dataclasses
from functools import partial

import numpy as np
import torch
from torch import Tensor

from baselines.config import Hyperparameters
from baselines.learners import Batch, Learner, QValues, Table
from baselines.training.kernels import mirror, run
from baselines.training.networks import Networks
from baselines.training.passes import DensePass, WidePass
from baselines.training.replay import Replay

_WIDE_FROM = 64


class Update:
    """Set `rows`, then call. The learner's rule sees values; the passes are written out."""

    def __init__(
        self, learner: Learner, networks: Networks, replay: Replay, settings: Hyperparameters
    ) -> None:
        self._learner, self._networks, self._settings = learner, networks, settings
        layout, flat = networks.layout, networks.online.flat
        shape = (len(flat), 1 if learner.shared_batch else layout.n_heads, settings.batch_size)
        self.rows = np.zeros(shape, np.int64)
        """[seed, head or 1, batch]: places in the stack's replay, counted over all seeds."""
        self._rows, self._upload = mirror(self.rows.reshape(-1), flat.device)
        self._source = replay.records.flatten(0, 1)
        self._sample = flat.new_zeros((self.rows.size, self._source.shape[1]))
        records = self._sample.unflatten(0, shape)
        self._inputs, self._next_inputs = (
            records[..., replay.inputs],
            records[..., replay.next_inputs],
        )
        actions = records[..., replay.actions]
        self._actions = (
            actions[:, 0] if learner.shared_batch else actions.diagonal(dim1=1, dim2=3)
        ).mT
        self._return, self._span = records[..., Replay.RETURN], records[..., Replay.SPAN]
        self.reward_shift = flat.new_zeros((len(flat), 1, 1))

        self._mixes = type(learner).predict is not Learner.predict
        wide = layout.n_heads == 1 and layout.outputs[0] >= _WIDE_FROM and not self._mixes
        self._current = (WidePass if wide else DensePass)(networks.online.layers, self._inputs)
        self._current.bind_gradients(networks.gradient.layers)
        visible = layout.visible()
        self._visible = None if visible.all() else torch.from_numpy(visible[..., None]).to(flat)

        self._rotates = learner.lookahead == "next-head" and layout.n_heads > 1
        ahead = self._next_inputs
        if self._rotates:
            ahead = flat.new_zeros((len(flat), layout.n_heads, *ahead.shape[2:]))
        self._ahead = ahead
        heads = slice(1) if learner.lookahead == "first-head" else slice(None)
        if learner.lookahead == "first-head" and not learner.shared_batch:
            raise ValueError("a learner with lookahead 'first-head' needs shared_batch = True")
        # A dense pass keeps only its table, and these two are over before the third begins.
        make_pass = WidePass if wide else partial(DensePass, lender=self._current.hidden)
        self._next = [
            make_pass([layer[:, heads] for layer in weights.layers], ahead)
            for weights in (networks.online, networks.target)
        ]
        # With γ = 0 the values of s′ count for nothing, and those passes are skipped.
        self._looks_ahead = settings.gamma > 0 or self._rotates
        blank = Table(flat.new_zeros((len(flat), len(range(layout.n_heads)[heads]), shape[2], 1)))
        values: list[QValues] = [*self._next] if self._looks_ahead else [blank, blank]
        features = slice(layout.n_features)
        self._seen = torch.from_numpy(visible[0, features]).to(flat)
        self._states = self._inputs[..., features], self._next_inputs[..., features]
        self._batch = Batch(
            reward=self._return,
            discount=records[..., Replay.DISCOUNT],
            next_online=values[0],
            next_target=values[1],
            state=self._states[0],
            next_state=self._states[1],
            mixer=networks.online.mixer,
            target_mixer=networks.target.mixer,
        )

    def __call__(self, lr: float) -> None:
        run(self._upload)
        torch.index_select(self._source, 0, self._rows, out=self._sample)
        if self._settings.reward_shift != 0 or self._settings.reward_scale != 1:
            self._return.add_(self._span * self.reward_shift).mul_(self._settings.reward_scale)
        if self._networks.layout.hidden_features and self._batch.mixer:
            for state in self._states:
                state.mul_(self._seen)
        if self._looks_ahead:
            self._look_ahead()
        target = self._learner.target(self._batch)
        action = self._actions.long()
        self._current.forward()
        if self._mixes:
            self._differentiate_mixture(action, target)
        else:
            self._current.backward(action, self._slope(self._current.at(action), target))
        if self._visible is not None:
            self._networks.gradient.layers[0].mul_(self._visible)
        self._networks.adam_step(lr)

    def _look_ahead(self) -> None:
        if self._rotates:
            # Network m + 1 values head m's minibatch; network 1 values the last head's at s′.
            shared = self._learner.shared_batch
            self._ahead[:, 1:] = self._inputs if shared else self._inputs[:, :-1]
            self._ahead[:, 0] = self._next_inputs[:, -1]
        for values in self._next:
            values.forward()
            if self._rotates:
                values.table.copy_(values.table.roll(-1, dims=1))

    def _slope(self, prediction: Tensor, target: Tensor) -> Tensor:
        """The derivative of the mean squared error over the batch."""
        if target.shape != prediction.shape:
            raise ValueError(
                f"{type(self._learner).__name__}.target has the shape {tuple(target.shape)}; "
                f"it must have that of predict, {tuple(prediction.shape)}"
            )
        return (prediction - target).mul_(2 / prediction.shape[-1])

    def _differentiate_mixture(self, action: Tensor, target: Tensor) -> None:
        assert isinstance(self._current, DensePass)
        table = self._current.table.detach().requires_grad_()
        mixer = {name: layer.detach().requires_grad_() for name, layer in self._batch.mixer.items()}
        batch = dataclasses.replace(self._batch, mixer=mixer)
        with torch.enable_grad():
            prediction = self._learner.predict(Table(table), action, batch)
        slope = self._slope(prediction.detach(), target)
        table_slope, *layer_slopes = torch.autograd.grad(
            prediction, [table, *mixer.values()], slope
        )
        self._current.backward_table(table_slope)
        for out, value in zip(self._networks.gradient.mixer.values(), layer_slopes, strict=True):
            out.copy_(value)
