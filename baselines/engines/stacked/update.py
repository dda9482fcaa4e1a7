"""One gradient step, for every head of every seed."""

from __future__ import annotations

import dataclasses

import torch
from torch import Tensor

from baselines.engines.base import check_target, keeps_default, shortfall
from baselines.engines.stacked.adam import CompiledAdam, make_adam
from baselines.engines.stacked.descent import Descent
from baselines.engines.stacked.lookahead import LookAhead
from baselines.engines.stacked.minibatch import Minibatch
from baselines.engines.stacked.networks import Networks
from baselines.engines.stacked.passes import DensePass, WidePass
from baselines.learners import Batch, Learner, Table
from baselines.settings.hyperparameters import Hyperparameters

_WIDE_FROM = 64


class _Leaves:
    """The `QValues` that `predict` gets. Autograd starts from the two things that it can read."""

    def __init__(self, values: DensePass | WidePass, action: Tensor) -> None:
        self._values = values
        self._action = action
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
    """Set the minibatch's rows, then call. The rule sees values; the passes are written out."""

    def __init__(
        self, learner: Learner, networks: Networks, minibatch: Minibatch, settings: Hyperparameters
    ) -> None:
        self._learner = learner
        self._networks = networks
        self._settings = settings
        self._minibatch = minibatch
        layout = networks.layout
        flat = networks.online.flat
        self.wide = (
            layout.n_heads == 1 and layout.outputs[0] >= _WIDE_FROM and not learner.shared_batch
        )
        self._current = current = (
            WidePass(networks.online, minibatch.inputs)
            if self.wide
            else DensePass(networks.online.layers, minibatch.inputs)
        )
        visible = layout.visible()
        mask = torch.from_numpy(visible[None, ..., None].repeat(layout.hidden[0], -1)).to(flat)
        current.bind_gradients(networks.gradient.layers, None if visible.all() else mask)
        self._adam = adam = make_adam(networks, current, settings.weight_decay)
        self._ahead = LookAhead(learner, networks, minibatch, current, settings.gamma != 0)

        features = slice(layout.n_features)
        self._seen = torch.from_numpy(visible[0, features]).to(flat)
        self._states = minibatch.inputs[..., features], minibatch.next_inputs[..., features]
        self._batch = Batch(
            reward=minibatch.reward,
            discount=minibatch.discount,
            next_online=self._ahead.values[0],
            next_target=self._ahead.values[1],
            state=self._states[0],
            next_state=self._states[1],
            mixer=networks.online.mixer,
            target_mixer=networks.target.mixer,
        )

        self._target = flat.new_zeros((*minibatch.actions.shape, 1))
        self._whole = self._descent = None
        fits_chosen = keeps_default(learner, "predict") and not self._batch.mixer
        if fits_chosen and isinstance(current, DensePass) and isinstance(adam, CompiledAdam):
            descent = Descent(networks, minibatch, current, adam, settings)
            if keeps_default(learner, "target") and learner.lookahead == "next-step":
                self._whole = descent.by_default_rule(self._ahead)
            else:
                self._descent = descent.towards(self._target)

    def __call__(self, lr: float, number: int) -> None:
        """Adam's `number`-th step."""
        self._minibatch.fetch()
        self._adam.schedule(lr, number)
        (self._whole or self._by_the_rule)()
        self._networks.regularise(self._settings, lr)

    def _by_the_rule(self) -> None:
        if self._networks.layout.hidden_features and self._batch.mixer:
            for state in self._states:
                state.mul_(self._seen)
        self._ahead()
        target = self._learner.target(self._batch)
        if self._descent and target.shape == self._target.shape[:3]:
            self._target[..., 0] = target.detach()
            self._descent()
        else:
            self._current.forward()
            self._differentiate(self._minibatch.actions.long(), target)
            self._adam()

    def _differentiate(self, action: Tensor, target: Tensor) -> None:
        batch = self._batch
        q = _Leaves(self._current, action)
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
