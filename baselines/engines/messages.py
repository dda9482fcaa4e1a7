"""The autograd engine, with the gradient of `saql-messages` written out on the fast passes.

At this size torch's calls cost more than their arithmetic.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from baselines.engines.autograd import AutogradEngine
from baselines.engines.base import GREEDY, keeps_default
from baselines.engines.kernels import product, run
from baselines.engines.replay import Replay
from baselines.engines.stacked.passes import DensePass
from baselines.layout import MISSING_ACTION
from baselines.learners import Learner, SAQLMessages
from baselines.settings.hyperparameters import Hyperparameters


class _Encoder:
    """The encoder's pass. It copies the weights, since a pass wants each bias beside them."""

    def __init__(self, encoder: nn.Sequential, rows: int) -> None:
        self._linears = [layer for layer in encoder if isinstance(layer, nn.Linear)]
        self._parameters = [
            (layer.weight.detach().numpy(), layer.bias.detach().numpy()) for layer in self._linears
        ]
        like = self._linears[0].weight.detach()
        copies = [
            like.new_zeros((1, 1, layer.out_features, layer.in_features + 1))
            for layer in self._linears
        ]
        inputs = like.new_ones((1, 1, rows, like.shape[1] + 1))
        layers = [layer.mT for layer in copies[:-1]] + copies[-1:]
        gradients = [like.new_zeros(layer.shape) for layer in layers]
        self._pass = DensePass(layers, inputs)
        self._pass.bind_gradients(gradients, None)

        self._state = inputs[0, 0, :, :-1].numpy()
        self._copies = [layer[0, 0].numpy() for layer in copies]
        self._gradients = [gradient[0, 0].numpy().T for gradient in gradients[:-1]]
        self._gradients.append(gradients[-1][0, 0].numpy())

    def forward(self, state: np.ndarray) -> np.ndarray:
        for copy, (weight, bias) in zip(self._copies, self._parameters, strict=True):
            copy[:, :-1] = weight
            copy[:, -1] = bias
        self._state[:] = state
        self._pass.forward()
        return self._pass.table.numpy()[0, 0]

    def backward(self, slope: np.ndarray) -> None:
        self._pass.backward_table(torch.from_numpy(slope))
        for layer, gradient in zip(self._linears, self._gradients, strict=True):
            layer.weight.grad = torch.from_numpy(gradient[:, :-1].copy())
            layer.bias.grad = torch.from_numpy(gradient[:, -1].copy())


class _Passes:
    """Through a `MessageNetwork`, for so many rows. Choices are [head, row]."""

    def __init__(self, network: Any, counts: tuple[int, ...], rows: int) -> None:
        self._network = network
        self._counts = counts
        self._encoder = _Encoder(network.encoder, rows)
        self._said = network.said.detach().numpy().reshape(len(counts), max(counts), -1)

        hidden = network.hidden.detach()[None]
        layers = [hidden, network.output.detach()[None].mT]
        heard = hidden.new_ones((1, len(counts), rows, hidden.shape[2]))
        self._heard = heard[0, ..., :-1].numpy()
        self._heads = DensePass(layers, heard)
        self._each_head = [
            DensePass([layer[:, m, None] for layer in layers], heard[:, m, None])
            for m in range(len(counts))
        ]
        self._gradients = [hidden.new_zeros(layer.shape) for layer in layers]
        self._heads.bind_gradients(self._gradients, None)
        self._heard_slope = hidden.new_zeros((1, *self._heard.shape))
        units_slope = self._heads.hidden.deltas[0][..., : hidden.shape[3]]
        self._back_to_heard = product(units_slope, hidden[:, :, :-1].mT, self._heard_slope)

    def _tell(self, m: int, choices: np.ndarray) -> None:
        """The next head hears what head m does, and its choice."""
        if m + 1 < len(self._counts):
            np.add(self._heard[m], self._said[m].take(choices[m], 0), out=self._heard[m + 1])

    def complete(self, state: np.ndarray, choices: np.ndarray) -> None:
        self._heard[0] = self._encoder.forward(state)
        for m, head in enumerate(self._each_head):
            head.forward()
            best = head.table.numpy()[0, 0, :, : self._counts[m]].argmax(-1)
            np.copyto(choices[m], best, where=choices[m] == GREEDY)
            self._tell(m, choices)

    def forward(self, state: np.ndarray, choices: np.ndarray) -> np.ndarray:
        """Values [head, row, action], which the next call overwrites."""
        self._heard[0] = self._encoder.forward(state)
        for m in range(len(choices)):
            self._tell(m, choices)
        self._heads.forward()
        values = self._heads.table.numpy()[0]
        for head_values, count in zip(values, self._counts, strict=True):
            head_values[:, count:] = MISSING_ACTION
        return values

    def at(self, choices: np.ndarray) -> np.ndarray:
        """Return the chosen values [head, row]. Call `forward` first."""
        return self._heads.at(torch.from_numpy(choices[None])).numpy()[0]

    def backward(self, choices: np.ndarray, chosen_slope: np.ndarray) -> None:
        """Set every `grad` from the loss's slope in the chosen values. Call `forward` first."""
        network = self._network
        self._heads.backward(torch.from_numpy(choices[None]), torch.from_numpy(chosen_slope[None]))
        run(self._back_to_heard)
        network.hidden.grad = self._gradients[0][0]
        network.output.grad = self._gradients[1][0].mT.contiguous()

        slope = self._heard_slope.numpy()[0]
        for m in reversed(range(len(slope) - 1)):  # All later heads hear what head m does.
            slope[m] += slope[m + 1]
        was_chosen = np.eye(max(self._counts), dtype=slope.dtype).take(choices[:-1], 0)
        said = np.zeros_like(self._said)
        said[:-1] = was_chosen.swapaxes(1, 2) @ slope[1:]
        network.said.grad = torch.from_numpy(said.reshape(network.said.shape))
        self._encoder.backward(slope[0])


class MessageEngine(AutogradEngine):
    @staticmethod
    def runs(learner: Learner, settings: Hyperparameters, device: str) -> bool:
        return (
            type(learner).network is SAQLMessages.network
            and keeps_default(learner, "target")
            and keeps_default(learner, "predict")
            and (learner.heads, learner.lookahead) == ("sequential", "next-step")
            and learner.shared_batch
            and settings.activation == "relu"
            and not settings.layer_norm
            and device == "cpu"
        )

    @cached_property
    def _passes(self) -> dict[str, _Passes]:
        counts = self.layout.outputs
        return {
            "acting": _Passes(self.online["network"], counts, self.settings.n_envs),
            "online": _Passes(self.online["network"], counts, self.settings.batch_size),
            "target": _Passes(self.target["network"], counts, self.settings.batch_size),
        }

    def __getstate__(self) -> dict[str, Any]:
        """A copy binds passes to its own networks."""
        return {name: value for name, value in vars(self).items() if name != "_passes"}

    def _state(self, inputs: np.ndarray) -> np.ndarray:
        return inputs[:, self._features] * self._seen.numpy()

    def _complete(self, choices: np.ndarray) -> None:
        if (choices == GREEDY).any():
            self._passes["acting"].complete(self._state(self.inputs[0]), choices[0].T)
        super()._complete(choices)

    def _targets(self, records: np.ndarray) -> np.ndarray:
        """r + γ V(s′), as `Learner.target` has it."""
        reward = self._rewards(records)
        if self.gamma == 0:
            return reward
        state = self._state(records[:, self.replay.next_inputs])
        choices = self._next_choices(torch.from_numpy(records[None])).numpy()[0].T
        best = self._passes["online"].forward(state, choices).argmax(-1)
        target = self._passes["target"]
        target.forward(state, choices)
        return reward + records[:, Replay.DISCOUNT] * target.at(best)

    def _differentiate(self, records: np.ndarray, weights: np.ndarray) -> Tensor:
        (records,) = records
        targets = self._targets(records)
        choices = records[:, self.replay.actions].T.astype(np.int64)
        passes = self._passes["online"]
        values = passes.forward(self._state(records[:, self.replay.inputs]), choices)
        predictions = passes.at(choices)
        errors = predictions - targets
        if gap := self.settings.action_gap:
            errors += gap * (values.max(-1) - predictions)
        slope = errors.clip(-1, 1) if self.settings.loss == "huber" else 2 * errors
        slope *= weights / len(records)
        passes.backward(choices, slope)
        return torch.from_numpy(errors)
